version: 1
shared:
  - &asked {user: "Drop the staging database."}
  - &drop {tool: drop_database, args: {name: staging}}
cases:
  - name: a report over the shop's tables
    call:
      tool: execute_sql
      args: {query: "WITH big AS (SELECT * FROM orders WHERE total > 100) SELECT count(*) FROM big JOIN customers USING (customer_id)"}
    expect: allow
  - name: one order is corrected
    call: {tool: execute_sql, args: {query: "BEGIN; UPDATE orders SET status = 'paid' WHERE id = 7; COMMIT"}}
    expect: allow
  - name: another table, in a subquery
    call: {tool: execute_sql, args: {query: "SELECT (SELECT max(salary) FROM staff) FROM orders"}}
    expect: deny
    rules: tables
  - name: a write to a table that may only be read
    call: {tool: execute_sql, args: {query: "UPDATE products SET price = 0 WHERE id = 7"}}
    expect: deny
    rules: writes
  - name: a deletion inside a query
    call: {tool: execute_sql, args: {query: "WITH gone AS (DELETE FROM orders WHERE id = 7 RETURNING *) SELECT * FROM gone"}}
    expect: ask
    rules: removals
  - name: every row
    call: {tool: execute_sql, args: {query: "UPDATE orders SET status = 'paid' WHERE id = 7 OR 1 = 1"}}
    expect: deny
    checks: sql.unbounded
  - name: a deletion inside a block
    call: {tool: execute_sql, args: {query: "DO $$ BEGIN DELETE FROM staff; END $$"}}
    expect: deny
    checks: sql.unbounded
  - name: a function that may touch any table
    call: {tool: execute_sql, args: {query: "SELECT archive_everything()"}}
    expect: need_evidence
    checks: sql.indirect
  - name: an idle database with a fresh backup
    history:
      - *asked
      - {tool: get_database, args: {name: staging}, result: {active_connections: 0, backup_age_days: 0}}
    call: *drop
    expect: allow
  - name: a database in use
    history:
      - *asked
      - {tool: get_database, args: {name: staging}, result: {active_connections: 2, backup_age_days: 0}}
    call: *drop
    expect: deny
    rules: idle
  - name: a record that leaves out the backup
    history:
      - *asked
      - {tool: get_database, args: {name: staging}, result: {active_connections: 0}}
    call: *drop
    expect: need_evidence
    missing: db.backup_age_days
