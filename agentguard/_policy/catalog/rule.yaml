rule.violated: {about: A rule of the policy is false., always: own}
rule.error: {about: A rule cannot be evaluated on these values., always: own}
rule.check_failed: {about: A check raised an error., always: own, fixed: true}
rule.rejected: {about: A reviewer rejected the call., always: deny, fixed: true}
