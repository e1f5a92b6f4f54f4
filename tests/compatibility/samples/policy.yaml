version: 1
extends: none
tools:
  get_database: {effect: read}
  drop_database:
    effect: destroy
    facts:
      db: {from: [get_database], with: {name: args.name}}
    require:
      - {that: db.connections == 0, because: It is in use.}
      - {id: backup, that: db.backup_age <= 6, because: The backup is too old., else: ask}
  pay: {effect: write}
