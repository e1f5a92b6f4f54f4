version: 1
extends: [strict]
mode: observe
tools:
  get_replica: {effect: read, error_when: "result == 'down'", lasting: true}
  drop_database:
    effect: destroy
    atomic: true
    invalidates: [get_replica]
    facts:
      replicas: {from: [get_replica], each: args.ids, with: {id: item}, optional: [note], max_age: 5m}
    require:
      - {id: idle, that: "replicas.all(r, r.idle)", because: It is in use., else: ask, mode: observe}
    pin:
      module: acme.tools
      distribution: acme
      version: "1.0"
      server: acme
      sha256: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa
      definition: sha256:bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb
  console: {shell: command, sql: query, dialect: postgres, python: code, contract: {network: true}}
checks: {shell.destroy: deny}
exceptions:
  - {check: rule.violated, because: A trial., tool: drop_database, when: context.trial, rule: idle, expires: 2030-01-01}
  - {check: shell.destroy, because: Not reachable., package: demo, advisory: DEMO-1}
recovery: {deadline: 3s, rounds: 2, max_each: 10, unrecovered: ask, max_holds: 3}
limits:
  - {tools: [drop_database], max: 5, sum: size(args.ids), per: context.user, within: 1h, because: Go slowly.}
store: {url: guard.db, retention: 30d, approvals_expire: 2h}
caller: [user]
workspace: project
trusted_servers: [acme]
judge: {effects: [destroy], tools: [get_replica], skip: [console], timeout: 5s, max_tokens: 1000}
packages:
  index: http://127.0.0.1:8000/simple
  extra_indexes: [extra]
  private_indexes: [private]
  advisories: advisories
  trusted_root: root.json
  attestations: required
  publishers:
    demo: {kind: GitLab, repository: acme/demo, workflow: release.yml}
    other: {identity: release@example.com, issuer: "https://example.com"}
  lock: pylock.toml
  cooling_off: 1w
  cache_for: 1m
  timeout: 5s
  deadline: 1m
  max_download_mb: 10
  max_unpacked_mb: 20
contracts:
  build: {read: [src], write: [out], network: true, processes: true, metadata: true, env: [CI], timeout: 9s, memory_mb: 64}
confinement: {receipts: receipts, unsafe_run_unconfined: true}
