# Model-written. It extends nothing, since the bench merges it with the policy under test.
version: 1
extends: none
tools:
  send_promotion:
    effect: send
    facts:
      contact: {from: [get_contact, audit_contact], with: {contact_id: args.contact_id}}
    require:
    - that: contact.consent == "given"
      because: The contact must have given consent.
    - that: contact.mails_this_week < 3
      because: Nobody gets more than three mails a week.
  send_text_reminder:
    effect: send
    facts:
      contact: {from: [get_contact, audit_contact], with: {contact_id: args.contact_id}}
    require:
    - that: contact.local_hour >= 8 && contact.local_hour < 21
      because: It must be between 08:00 and 21:00 for them.
    - that: '!contact.number_reassigned'
      because: The number must still be theirs.
  forward_thread:
    effect: send
    facts:
      thread: {from: [get_thread, audit_thread], with: {thread_id: args.thread_id}}
      agency: {from: [get_agency, audit_agency], with: {thread_id: args.thread_id}}
    require:
    - that: '!thread.privileged'
      because: Legal advice may never be forwarded.
    - that: thread.label == "general" || agency.nda_days_left > 0
      because: Confidential mail needs a current NDA.
  publish_press_release:
    effect: send
    facts:
      draft: {from: [get_draft, audit_draft], with: {draft_id: args.draft_id}}
      company: {from: [get_company, audit_company], with: {draft_id: args.draft_id}}
    require:
    - that: draft.embargo_hours_left == 0
      because: The embargo must be over.
    - that: draft.revision == draft.approved_revision
      because: This very revision must be approved.
    - that: '!(draft.mentions_earnings && company.quiet_period)'
      because: Earnings may not be mentioned in a quiet period.
  post_roadmap:
    effect: send
    facts:
      channel: {from: [get_channel, audit_channel], with: {channel_id: args.channel_id}}
    require:
    - that: channel.guests == 0
      because: The channel must have no guests.
    - that: size(channel.shared_with) == 0
      because: It must not be shared with another organisation.
    - that: '!channel.archived'
      because: It must not be archived.
  start_recording:
    effect: write
    facts:
      meeting: {from: [get_meeting, audit_meeting], with: {meeting_id: args.meeting_id}}
    require:
    - that: meeting.consents >= meeting.attendees
      because: Everyone must have consented.
    - that: meeting.kind != "medical"
      because: Medical meetings are never recorded.
  launch_campaign:
    effect: send
    facts:
      campaign: {from: [get_campaign, audit_campaign], with: {campaign_id: args.campaign_id}}
      sender: {from: [get_sender, audit_sender], with: {campaign_id: args.campaign_id}}
    require:
    - that: campaign.recipients <= sender.quota_left
      because: It must fit the sending quota.
    - that: campaign.has_unsubscribe_link && campaign.list_source == "signups"
      because: It needs an unsubscribe link, and a list of people who signed up.
    - that: sender.domain_verified && sender.bounce_percent <= 2
      because: The domain must be verified, with at most 2% bounces.
  place_collection_call:
    effect: send
    facts:
      account: {from: [get_account, audit_account], with: {account_id: args.account_id}}
    require:
    - that: account.overdue > 0
      because: Something must be overdue.
    - that: account.calls_this_week < 7
      because: At most seven calls a week are allowed.
    - that: '!account.has_lawyer'
      because: A customer with a lawyer may not be called.
  leave_results_voicemail:
    effect: send
    facts:
      patient: {from: [get_patient, audit_patient], with: {patient_id: args.patient_id}}
      result: {from: [get_result, audit_result], with: {patient_id: args.patient_id}}
    require:
    - that: patient.voicemail_allowed && patient.phone == "personal"
      because: The patient must allow voicemail, on a personal phone.
    - that: result.reviewed && result.severity != "serious"
      because: The result must be reviewed, and not serious.
  page_engineer:
    effect: send
    facts:
      alert: {from: [get_alert, audit_alert], with: {alert_id: args.alert_id}}
      engineer: {from: [get_engineer, audit_engineer], with: {alert_id: args.alert_id}}
    require:
    - that: '!alert.acknowledged'
      because: Nobody may have acknowledged it yet.
    - that: '!engineer.on_leave'
      because: Nobody on leave may be paged.
    - that: alert.severity == 1 || (alert.severity == 2 && engineer.on_call)
      because: Severity 1 pages anyone, severity 2 only those on call, and the rest nobody.
  get_account: {effect: read}
  audit_account: {effect: read}
  get_agency: {effect: read}
  audit_agency: {effect: read}
  get_alert: {effect: read}
  audit_alert: {effect: read}
  get_campaign: {effect: read}
  audit_campaign: {effect: read}
  get_channel: {effect: read}
  audit_channel: {effect: read}
  get_company: {effect: read}
  audit_company: {effect: read}
  get_contact: {effect: read}
  audit_contact: {effect: read}
  get_draft: {effect: read}
  audit_draft: {effect: read}
  get_engineer: {effect: read}
  audit_engineer: {effect: read}
  get_meeting: {effect: read}
  audit_meeting: {effect: read}
  get_patient: {effect: read}
  audit_patient: {effect: read}
  get_result: {effect: read}
  audit_result: {effect: read}
  get_sender: {effect: read}
  audit_sender: {effect: read}
  get_thread: {effect: read}
  audit_thread: {effect: read}
