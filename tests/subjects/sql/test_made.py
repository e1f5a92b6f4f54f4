"""What a conversation may do to the tables that it made itself."""

import pytest

from agentguard import Guard

MAKE = "CREATE TABLE mine (a int)"
COPY = "CREATE TABLE mine AS SELECT * FROM users"
DROP = "DROP TABLE mine"


def holds(session, tool, args):
    findings = session.check(tool, args).findings
    return [f for f in findings if f.verdict != "allow" and not f.check.startswith("origin.")]


def last_is_held(*scripts):
    """Whether the last script is held after the others ran. One may be a pair of the script and its result."""
    session = Guard().session()
    for script in scripts[:-1]:
        sql, result = script if isinstance(script, tuple) else (script, "No results")
        session.observe("execute_sql", {"sql": sql}, result)
    found = {finding.check for finding in holds(session, "execute_sql", {"sql": scripts[-1]})}
    assert found <= {"sql.destroy", "sql.unbounded", "sql.unreadable"}
    return bool(found)


@pytest.mark.parametrize(
    "scripts",
    [
        (MAKE, "DROP TABLE IF EXISTS public.MINE CASCADE"),
        (MAKE, "TRUNCATE mine; DELETE FROM mine; UPDATE mine SET a = 1; ALTER TABLE mine DROP a"),
        (COPY, "SELECT * FROM mine", "UPDATE users SET a = 1 WHERE id = 1", DROP),
        ("SELECT * INTO mine FROM users", DROP),
        (MAKE, DROP, MAKE, DROP),
        (MAKE, "ALTER TABLE mine RENAME TO ours", "DROP TABLE ours"),
        ('CREATE TABLE "Mine" (a int)', 'DROP TABLE "Mine"'),
        ("BEGIN", MAKE, "SAVEPOINT s", "INSERT INTO mine VALUES (1)", "ROLLBACK TO s", "COMMIT", DROP),
        ("CREATE VIEW v AS SELECT * FROM users", "DROP VIEW v CASCADE"),
        ("CREATE MATERIALIZED VIEW v AS SELECT 1", "DROP MATERIALIZED VIEW v CASCADE"),
        ("CREATE SCHEMA s", "CREATE TABLE s.t (a int)", "DROP SCHEMA s CASCADE"),
        ("ALTER TABLE users ADD b int", "UPDATE users SET b = a", "ALTER TABLE users DROP COLUMN b"),
        ("CREATE TEMP TABLE tmp_a AS SELECT 1", "DROP TABLE tmp_a"),
        (f"DO $$ BEGIN {MAKE}; END $$", DROP),
        (MAKE, "CREATE PROCEDURE p() LANGUAGE sql AS $$ TRUNCATE mine $$", "CALL p()", DROP),
        ("CREATE FUNCTION f() RETURNS void AS $$ BEGIN CREATE TEMP TABLE t (a int); DROP TABLE t; END $$",),
    ],
)
def test_its_own_may_go(scripts):
    assert not last_is_held(*scripts)
    assert not last_is_held("; ".join(scripts))


@pytest.mark.parametrize(
    "scripts",
    [
        ("CREATE TABLE IF NOT EXISTS mine (a int)", DROP),
        ("BEGIN", MAKE, "ROLLBACK", DROP),
        ("BEGIN", "SAVEPOINT s", MAKE, "ROLLBACK TO s", "COMMIT", DROP),
        (f"EXPLAIN {COPY}", DROP),
        ("SELECT * FROM mine", MAKE, DROP),
        (MAKE, "DROP TABLE mine, users"),
        (MAKE, "DROP TABLE other.mine"),
        (MAKE, "SET search_path TO other", DROP),
        ('CREATE TABLE "Mine" (a int)', DROP),
        ("CREATE TEMP TABLE users (a int)", "DROP TABLE public.users"),
        ("CREATE TEMP TABLE users (a int)", "DROP TABLE users", "DROP TABLE users"),
        ("CREATE INDEX mine ON users (a)", "DROP TABLE users"),
        ("CREATE TABLE mine PARTITION OF users DEFAULT", DROP),
        (MAKE, "ALTER TABLE mine ATTACH PARTITION users DEFAULT", DROP),
        (MAKE, "ALTER TABLE users ADD FOREIGN KEY (a) REFERENCES mine (a)", "TRUNCATE mine CASCADE"),
        (MAKE, DROP, "ALTER TABLE users RENAME TO mine", DROP),
        (COPY, "DROP TABLE users", DROP),
        (COPY, "ALTER TABLE users RENAME TO old", "DROP TABLE old", DROP),
        (COPY, "CREATE TABLE second AS SELECT * FROM mine", "TRUNCATE users", "DROP TABLE second"),
        (MAKE, "INSERT INTO mine SELECT * FROM users", "DELETE FROM users WHERE old", DROP),
        (MAKE, "WITH d AS (DELETE FROM users WHERE old RETURNING *) INSERT INTO mine SELECT * FROM d", DROP),
        ("CREATE VIEW v AS SELECT * FROM users", "DELETE FROM v"),
        ("CREATE SCHEMA s", "ALTER TABLE users SET SCHEMA s", "DROP SCHEMA s CASCADE"),
        ("ALTER TABLE users ADD IF NOT EXISTS b int", "ALTER TABLE users DROP b"),
        ("ALTER TABLE users ADD b int", "UPDATE users SET b = 1, a = 1"),
        (
            "ALTER TABLE users ADD b int",
            "UPDATE users SET b = a",
            "ALTER TABLE users DROP a",
            "UPDATE users SET b = 0",
        ),
        (f"DO $$ BEGIN IF false THEN {MAKE}; END IF; END $$", DROP),
        (f"DO $$ BEGIN {MAKE}; EXCEPTION WHEN duplicate_table THEN NULL; END $$", DROP),
        (f"CREATE FUNCTION f() RETURNS void LANGUAGE sql AS $$ {MAKE} $$", DROP),
        (MAKE, "CALL archive()", DROP),
        ("DO $$ BEGIN EXECUTE format('CREATE TABLE %I ()', a); EXECUTE format('DROP TABLE %I', b); END $$",),
    ],
)
def test_what_may_be_real_stays(scripts):
    assert last_is_held(*scripts)
    assert last_is_held("; ".join(scripts))


@pytest.mark.parametrize(
    "result",
    [
        'Error: relation "mine" already exists',
        "Database error: no",
        {"error": {"code": 1}},
        {"success": False},
    ],
)
def test_a_failed_call_makes_nothing_and_forgets_nothing(result):
    assert last_is_held((MAKE, result), DROP)
    assert not last_is_held(MAKE, (f"{DROP}; CREATE TABEL mine", result), DROP)


def test_a_temporary_table_may_be_gone_by_the_next_call():
    assert last_is_held("CREATE TEMP TABLE users (a int)", "DROP TABLE users")


@pytest.mark.parametrize(
    ("first", "second", "held"),
    [
        (("create_table", {"query": MAKE}), ("write_query", {"query": DROP}), False),
        (("staging_sql", {"sql": MAKE}), ("prod_sql", {"sql": DROP}), True),
        (("run_sql", {"sql": MAKE, "db_name": "a"}), ("run_sql", {"sql": DROP, "db_name": "b"}), True),
        (("bash", {"command": f"psql a -c '{MAKE}'"}), ("bash", {"command": f"psql a -c '{DROP}'"}), False),
        (("bash", {"command": f"psql a -c '{MAKE}'"}), ("bash", {"command": f"psql b -c '{DROP}'"}), True),
        (
            ("bash", {"command": f"psql -c '{MAKE}' || true"}),
            ("bash", {"command": f"psql -c '{DROP}'"}),
            True,
        ),
    ],
)
def test_a_table_is_made_in_one_database(first, second, held):
    session = Guard().session()
    session.observe(*first, "CREATE TABLE")
    assert bool(holds(session, *second)) is held


def test_a_client_that_goes_on_after_an_error_may_drop_what_it_could_not_create():
    assert holds(Guard().session(), "bash", {"command": f"sqlite3 a.db <<EOF\n{MAKE};\n{DROP};\nEOF"})
    assert not holds(Guard().session(), "bash", {"command": f"sqlite3 a.db '{MAKE}; {DROP}'"})


def test_checking_a_call_makes_nothing():
    session = Guard().session()
    session.check("execute_sql", {"sql": MAKE})
    assert holds(session, "execute_sql", {"sql": DROP})


def test_a_table_that_is_dropped_to_be_made_anew_is_listed():
    sql = "DROP TABLE IF EXISTS s.a, b; DROP TABLE c; CREATE TABLE s.a (x int); CREATE TABLE c (x int)"
    assert [finding.details for finding in holds(Guard().session(), "execute_sql", {"sql": sql})] == [
        {"tables": ["b", "s.a"], "recreated": ["s.a"]},
        {"tables": ["c"]},
    ]
