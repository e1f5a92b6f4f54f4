rule.violated: {about: A rule of the policy is false., always: own, next: stop}
rule.error: {about: A rule cannot be evaluated on these values., always: own, next: stop}
rule.limit: {about: The call would pass a limit on calls or on a summed amount., always: deny, fixed: true, next: stop}
evidence.missing: {about: A rule depends on a field that is not known., always: own, next: look_up}
evidence.masked: {about: A rule depends on a secret that the record holds only as a digest., always: own, next: look_up}
