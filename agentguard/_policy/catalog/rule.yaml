rule.violated: {about: A rule of the policy is false., always: own}
rule.error: {about: A rule cannot be evaluated on these values., always: own}
rule.check_failed: {about: A check raised an error., always: own, fixed: true}
rule.rejected: {about: A reviewer rejected the call., always: deny, fixed: true}
rule.limit: {about: The call would pass a limit on calls or on a summed amount., always: deny, fixed: true}
rule.shared_limit: {about: Other workers or conversations have used up a limit or an approval., always: deny, fixed: true}
rule.unrecorded: {about: The call's record could not be written., always: deny, fixed: true}
