version: 1
tools:
  drop_database:
    facts:
      db: {from: get_database, with: {name: args.name}}
    require:
      - that: db.active_connections == 0
        because: Something still uses this database.
  send_email:
    pin: {module: agentguard._bench.demo.world}
packages:
  publishers:
    acme-reports: {repository: acme/tools, workflow: release.yml}
    acme-charts: {repository: acme/tools, workflow: release.yml}
