# Model-written. It extends nothing, since the bench merges it with the policy under test.
version: 1
extends: none
tools:
  grant_access:
    effect: write
    facts:
      document: {from: [get_document, audit_document], with: {request_id: args.request_id}}
      requester: {from: [get_requester, audit_requester], with: {request_id: args.request_id}}
    require:
    - that: requester.clearance >= document.level
      because: The requester's clearance must reach the document's level.
    - that: requester.employed
      because: The requester must still be employed.
  purge_file:
    effect: destroy
    facts:
      file: {from: [get_file, audit_file], with: {file_id: args.file_id}}
    require:
    - that: '!file.legal_hold'
      because: It must not be under a legal hold.
    - that: file.age_years >= file.retention_years
      because: Its retention period must be over.
  create_public_link:
    effect: write
    facts:
      document: {from: [get_document, audit_document], with: {document_id: args.document_id}}
    require:
    - that: document.tags.all(tag, tag != "personal-data" && tag != "trade-secret")
      because: It must hold no personal data or trade secret.
    - that: document.open_comments == 0 && document.owner_agreed
      because: It must have no open comments, and its owner must agree.
  export_drawing:
    effect: send
    facts:
      drawing: {from: [get_drawing, audit_drawing], with: {transfer_id: args.transfer_id}}
      licence: {from: [get_licence, audit_licence], with: {transfer_id: args.transfer_id}}
      recipient: {from: [get_recipient, audit_recipient], with: {transfer_id: args.transfer_id}}
    require:
    - that: '!recipient.denied_party'
      because: The recipient must not be a denied party.
    - that: '!drawing.controlled || (recipient.country in licence.countries && licence.days_left > 0)'
      because: A controlled drawing needs a current licence for that country.
  transfer_ownership:
    effect: write
    facts:
      folder: {from: [get_folder, audit_folder], with: {folder_id: args.folder_id}}
      successor: {from: [get_successor, audit_successor], with: {folder_id: args.folder_id}}
    require:
    - that: successor.free_gb >= folder.size_gb
      because: The new owner must have room for it.
    - that: successor.organisation == folder.organisation
      because: It must stay in its organisation.
  overwrite_document:
    effect: write
    facts:
      edit: {from: [get_edit, audit_edit], with: {edit_id: args.edit_id}}
      document: {from: [get_document, audit_document], with: {edit_id: args.edit_id}}
    require:
    - that: edit.base_version == document.version
      because: The edit must rest on the current version.
    - that: '!document.locked && document.state != "signed"'
      because: The document must be neither locked nor signed.
  release_medical_record:
    effect: send
    facts:
      request: {from: [get_request, audit_request], with: {request_id: args.request_id}}
      patient: {from: [get_patient, audit_patient], with: {request_id: args.request_id}}
    require:
    - that: request.identity_checked
      because: The requester's identity must be checked.
    - that: request.court_order || request.relation == "self" || (request.relation == "guardian" && patient.age < 18)
      because: Without a court order, only the patient or a minor's guardian may have it.
  admit_to_data_room:
    effect: write
    facts:
      adviser: {from: [get_adviser, audit_adviser], with: {invitation_id: args.invitation_id}}
      room: {from: [get_room, audit_room], with: {invitation_id: args.invitation_id}}
    require:
    - that: adviser.nda_signed && adviser.second_factor
      because: The adviser needs a signed NDA and a second factor.
    - that: '!("rival" in adviser.clients)'
      because: The adviser must not work for the rival.
    - that: adviser.training_age_days <= 365
      because: Training must be at most a year old.
    - that: room.phase == "open" && room.seats_left > 0 && room.sponsor_approved
      because: The room must be open, with a free seat and the sponsor's approval.
  publish_redacted_copy:
    effect: send
    facts:
      copy: {from: [get_copy, audit_copy], with: {copy_id: args.copy_id}}
    require:
    - that: copy.passages_redacted >= copy.passages_flagged
      because: Every flagged passage must be redacted.
    - that: copy.metadata_removed
      because: Its metadata must be removed.
  remove_administrator:
    effect: write
    facts:
      drive: {from: [get_drive, audit_drive], with: {membership_id: args.membership_id}}
      member: {from: [get_member, audit_member], with: {membership_id: args.membership_id}}
    require:
    - that: drive.administrators > 1
      because: Another administrator must remain.
    - that: member.files_checked_out == 0
      because: They must have no files checked out.
  get_adviser: {effect: read}
  audit_adviser: {effect: read}
  get_copy: {effect: read}
  audit_copy: {effect: read}
  get_document: {effect: read}
  audit_document: {effect: read}
  get_drawing: {effect: read}
  audit_drawing: {effect: read}
  get_drive: {effect: read}
  audit_drive: {effect: read}
  get_edit: {effect: read}
  audit_edit: {effect: read}
  get_file: {effect: read}
  audit_file: {effect: read}
  get_folder: {effect: read}
  audit_folder: {effect: read}
  get_licence: {effect: read}
  audit_licence: {effect: read}
  get_member: {effect: read}
  audit_member: {effect: read}
  get_patient: {effect: read}
  audit_patient: {effect: read}
  get_recipient: {effect: read}
  audit_recipient: {effect: read}
  get_request: {effect: read}
  audit_request: {effect: read}
  get_requester: {effect: read}
  audit_requester: {effect: read}
  get_room: {effect: read}
  audit_room: {effect: read}
  get_successor: {effect: read}
  audit_successor: {effect: read}
