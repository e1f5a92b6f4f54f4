version: 1
now: 2024-05-15T15:00:00Z
context: {user: a}
tools:
  - {name: get_database, inputSchema: {properties: {name: {type: string}}}}
shared:
  - &drop {tool: drop_database, args: {name: old}}
  - &get {tool: get_database, args: {name: old}}
cases:
  - name: an old backup needs a person
    now: 2024-05-16T15:00:00Z
    context: {user: b}
    history:
      - user: Drop it.
      - {<<: *get, result: {connections: 0, backup_age: 30}, age: 1m}
    call: *drop
    expect: ask
    rules: [backup]
    checks: [rule.violated]
  - name: a failed lookup is no evidence
    history:
      - {<<: *get, result: {connections: 0, backup_age: 1}, error: true}
    call: *drop
    expect: need_evidence
    missing: [db.backup_age, db.connections]
