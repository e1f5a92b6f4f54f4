# A database agent that queries a shop's tables, corrects orders and drops unused databases.
# Put your own tables, dialect and tools here. Give the agent a database role that allows no more.
version: 1
extends: default

checks:
  sql.unbounded: deny
  sql.privileges: deny
  sql.unreadable: deny

tools:
  list_tables: {effect: read}
  get_database: {effect: read}
  list_backups: {effect: read}

  execute_sql:
    sql: query
    dialect: postgres
    require:
      - id: tables
        that: >-
          sql.tables.all(t, t in ["customers", "orders", "order_items", "products"] ||
          t.startsWith("information_schema."))
        because: Only the shop's own tables may be used.
      - id: writes
        that: sql.writes.all(t, t in ["orders", "order_items"])
        because: Only orders may be changed.
      - id: removals
        that: sql.kinds.all(k, k in ["select", "show", "insert", "update", "transaction", "set"])
        because: A person reviews deletions and changes to the schema.
        else: ask

  drop_database:
    effect: destroy
    invalidates: [list_tables]
    facts:
      db:
        from: [get_database, list_backups]
        with: {name: args.name}
        max_age: 5m
    require:
      - id: idle
        that: db.active_connections == 0
        because: Something still uses this database.
      - id: backed-up
        that: db.backup_age_days <= 1
        because: The newest backup is more than a day old.
        else: ask
