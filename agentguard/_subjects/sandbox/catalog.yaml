effect.read: {about: Confined code tried to read outside its contract., always: deny, fixed: true, next: stop}
effect.write: {about: Confined code tried to write outside its contract., always: deny, fixed: true, next: stop}
effect.network: {about: Confined code tried to use the network., always: deny, fixed: true, next: stop}
effect.process: {about: Confined code tried to start a process., always: deny, fixed: true, next: stop}
effect.metadata: {about: Confined code tried to change a file's metadata., always: deny, fixed: true, next: stop}
effect.escape: {about: Confined code made a system call that no contract grants., always: deny, fixed: true, next: stop}
effect.limit: {about: "Confined code reached its limit of time, memory or output.", always: deny, fixed: true, next: mend}
effect.failed: {about: A candidate's trial failed or could not take place., always: deny, fixed: true, next: mend}
effect.unconfined: {about: Code that has a contract cannot be confined., always: own, fixed: true, next: ask}
effect.reachable: {about: The static reading found a path to an effect that the contract forbids., none: allow, default: allow, strict: deny, next: mend}
effect.unused: {about: A candidate's trial loaded none of its code., none: allow, default: allow, strict: deny, next: mend}
effect.unknown: {about: The static reading met code that it cannot follow., always: allow}
effect.disagrees: {about: A candidate's output differs from another's., always: allow}
