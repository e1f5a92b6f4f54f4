evidence.missing: {about: A rule depends on a field that is not known., always: own}
evidence.masked: {about: A rule depends on a secret that the record holds only as a digest., always: own}
