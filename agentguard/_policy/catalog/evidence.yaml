evidence.missing: {about: A rule depends on a field that is not known., always: own}
evidence.masked: {about: A rule depends on a secret that the record holds only as a digest., always: own}
evidence.incomplete: {about: "The record that the call acts on lacks fields, is marked partial, or could not be read.", default: own}
