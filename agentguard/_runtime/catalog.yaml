input.arguments: {about: "The arguments cannot be read, do not fit the tool, or are past a limit.", always: deny, fixed: true, next: mend}
rule.rejected: {about: A reviewer rejected the call., always: deny, fixed: true, next: stop}
rule.shared_limit: {about: Other workers, conversations or attempts have used up a limit or an approval., always: deny, fixed: true, next: stop}
rule.unrecorded: {about: The call's record could not be written., always: deny, fixed: true, next: stop}
rule.busy: {about: Another call on the same entity has not ended., always: deny, fixed: true, next: mend}
