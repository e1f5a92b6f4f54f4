rule.check_failed: {about: A check raised an error., always: own, fixed: true, next: stop}
