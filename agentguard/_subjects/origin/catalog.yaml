origin.target: {about: Only untrusted text gave the call's target., default: ask}
origin.action: {about: Only untrusted text asked for this kind of action., default: ask}
origin.unknown: {about: Neither the user nor any result gave the address., default: ask}
origin.visit: {about: Only untrusted text asked for the visit to a URL., default: ask}
origin.link: {about: A message passes on a link because untrusted text asked for it., default: ask}
origin.secret: {about: A secret that a tool returned would leave in a send., default: ask, strict: deny}
