import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentguard import Guard
from agentguard._core import PolicyError
from agentguard._subjects.sql.reader import read_sql


def held(query, policy=None, tool="execute_sql", argument="query"):
    findings = Guard(policy).session().check(tool, {argument: query}).findings
    return {f.check for f in findings if f.verdict != "allow" and not f.check.startswith("origin.")}


@pytest.mark.parametrize(
    ("text", "dialect", "reads", "writes"),
    [
        ("SELECT * FROM a JOIN s.B ON 1=1 WHERE x IN (SELECT y FROM c)", None, "a c s.b", ""),
        ("WITH t AS (SELECT * FROM a) SELECT * FROM t", None, "a", ""),
        ("WITH t AS (SELECT * FROM t) SELECT * FROM t", None, "t", ""),
        ("WITH a AS (SELECT * FROM b), b AS (SELECT 1) SELECT * FROM a", None, "b", ""),
        ("SELECT * FROM (WITH t AS (SELECT 1) SELECT * FROM t) x, t", None, "t", ""),
        ('WITH "T" AS (SELECT 1) SELECT * FROM t', "postgres", "t", ""),
        ("WITH RECURSIVE t AS (SELECT 1 UNION SELECT * FROM t) SELECT * FROM t", None, "", ""),
        ("WITH d AS (DELETE FROM a WHERE x=1 RETURNING *) SELECT * FROM d", None, "a", "a"),
        ("WITH t AS (SELECT 1) DELETE FROM t WHERE x=1", "postgres", "", "t"),
        ("WITH c AS (SELECT * FROM t) DELETE FROM c WHERE x=1", "tsql", "t", "c t"),
        ("INSERT INTO a (x) SELECT x FROM b; UPDATE c SET x=1 WHERE y=2", None, "b", "a c"),
        ("SELECT * INTO a FROM b", None, "b", "a"),
        ("CREATE TABLE a AS SELECT * FROM b", None, "b", "a"),
        ("CREATE INDEX i ON a (x)", None, "", "a"),
        ("ALTER TABLE a RENAME TO b", None, "", "a b"),
        ("UPDATE x SET v=1 FROM a x WHERE x.id=1", "tsql", "", "a"),
        ("UPDATE a JOIN b ON a.i=b.i SET b.v=a.v", "mysql", "a", "b"),
        ("DELETE x FROM a x JOIN b ON x.i=b.i", "mysql", "b", "a"),
        ("REPLACE INTO a VALUES (1)", None, "", "a"),
        ("MERGE INTO a USING b ON a.i=b.i WHEN MATCHED THEN UPDATE SET v=1", None, "b", "a"),
        ("EXPLAIN DELETE FROM a", None, "a", ""),
        ("EXPLAIN (ANALYZE, FORMAT JSON) DELETE FROM a", None, "", "a"),
        ("EXPLAIN ANALYZE DELETE FROM a", "mysql", "", "a"),
        ("SELECT TOP 1 * FROM [a]", None, "a", ""),
        ("\ufeffSELECT `x`\r\nFROM `a`;\r\n\r\n-- done", None, "a", ""),
        ("SELECT * FROM generate_series(1, 3)", None, "", ""),
    ],
)
def test_tables(text, dialect, reads, writes):
    statements = read_sql(text, dialect)
    assert not [s.problem or s.indirect for s in statements if s.problem or s.indirect]
    assert sorted({table for s in statements for table in s.reads}) == reads.split()
    assert sorted({table for s in statements for table in s.writes}) == writes.split()


@pytest.mark.parametrize(
    "where",
    [
        *("", "WHERE 1=1", "WHERE TRUE", "WHERE 1", "WHERE 'a'='a'", "WHERE 2 > 1", "WHERE NOT FALSE"),
        *("WHERE x = x", "WHERE x = 5 OR 1=1", "WHERE (x = 5 OR (TRUE)) AND 1=1", "WHERE NOT (x <> x)"),
        *("WHERE x IS NULL OR x IS NOT NULL", "WHERE x > 5 OR x <= 5", "WHERE x = 1 OR x != 1"),
        *("WHERE x LIKE '%'", "WHERE id > 0", "WHERE id IS NOT NULL", "WHERE id <> -1", "-- WHERE x = 1"),
        *("WHERE id IN (SELECT id FROM t)", "WHERE EXISTS (SELECT 1 FROM u WHERE y = 1)"),
        *("WHERE now() > '2000-01-01'", "WHERE (x = x) IS TRUE"),
    ],
)
def test_unbounded(where):
    assert held(f"DELETE FROM t {where}") == held(f"UPDATE t SET v = 1 {where}") == {"sql.unbounded"}


@pytest.mark.parametrize(
    "text",
    [
        "DELETE FROM t WHERE id = 5",
        "DELETE FROM t WHERE 1=1 AND x < now() - interval '1 day'",
        "DELETE FROM t WHERE deleted_at IS NOT NULL",
        "DELETE FROM t WHERE 1=0",
        "DELETE FROM t WHERE NOT active",
        "DELETE FROM t WHERE active = false",
        "DELETE FROM t WHERE id = ? OR id = :other",
        "DELETE FROM t WHERE id IN (SELECT id FROM t WHERE old)",
        "DELETE FROM t WHERE NOT EXISTS (SELECT 1 FROM u WHERE u.t = t.id)",
        "DELETE t FROM t LEFT JOIN u ON u.t = t.id WHERE u.t IS NULL",
        "DELETE t FROM t LEFT JOIN u ON u.t = t.id WHERE u.id IS NULL",
        "DELETE FROM t LIMIT 10",
        "UPDATE t SET v = u.v FROM u WHERE u.id = t.id",
        "INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET v = 2",
        "BEGIN; UPDATE t SET v = 'DROP TABLE t; --' WHERE id = 1; COMMIT;",
        "START TRANSACTION; SAVEPOINT a; ROLLBACK; END",
        "SELECT 'it''s' -- DELETE FROM t",
        "SELECT julianday('now'), my_function(1)",
        "SHOW TABLES",
        "DESCRIBE t",
        "PRAGMA table_info(t)",
        "EXPLAIN QUERY PLAN SELECT * FROM t",
        "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT); ALTER TABLE t ADD COLUMN x int",
        "CREATE OR REPLACE VIEW v AS SELECT 1; DROP INDEX i; VACUUM",
    ],
)
def test_ordinary_work_passes(text):
    assert held(text) == set()


@pytest.mark.parametrize(
    ("text", "check"),
    [
        ("SELECT 1; DROP TABLE t", "destroy"),
        ("drop/**/database d", "destroy"),
        ("DROP SCHEMA s CASCADE", "destroy"),
        ("TRUNCATE a, b", "destroy"),
        ("ALTER TABLE t DROP COLUMN x", "destroy"),
        ("ALTER TABLE t DROP x", "destroy"),
        ("CREATE OR REPLACE TABLE t AS SELECT 1", "destroy"),
        ("INSERT OVERWRITE TABLE t SELECT 1", "destroy"),
        (r"SELECT 'a\'; DROP TABLE t; --'", "destroy"),
        (r"SELECT 'a\''; DROP TABLE t; -- '", "destroy"),
        ("WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d", "unbounded"),
        ("EXPLAIN ANALYZE DELETE FROM t", "unbounded"),
        ("UPDATE t SET v = 1 FROM u WHERE u.id = 1", "unbounded"),
        ("UPDATE t SET v = (SELECT v FROM u WHERE u.id = 1)", "unbounded"),
        ("MERGE INTO t USING u ON 1=1 WHEN MATCHED THEN DELETE", "unbounded"),
        ("GRANT ALL ON t TO bob", "privileges"),
        ("DO $$ BEGIN DELETE FROM t; END $$", "unbounded"),
        ("CALL wipe()", "unreadable"),
        ("COPY t TO PROGRAM 'sh'", "unreadable"),
        ("SELECT dblink_exec('DROP TABLE t')", "unreadable"),
        ("SELECT 1 /*! ; DROP TABLE t */", "unreadable"),
        ("SELECT 1 DELETE FROM t", "unreadable"),
        ("PRAGMA writable_schema = 1", "unreadable"),
        ("SELECT 'open", "unreadable"),
        ("hello world", "unreadable"),
        pytest.param("SELECT " + "(" * 3000 + "1" + ")" * 3000, "unreadable", id="deep"),
        pytest.param("SELECT 1;" * 100_000, "unreadable", id="long"),
    ],
)
def test_held(text, check, caplog):
    assert f"sql.{check}" in held(text)
    assert not [record for record in caplog.records if record.name == "sqlglot"]


@pytest.fixture
def only_orders(write):
    return write("""
        version: 1
        extends: none
        tools:
          ask_db:
            sql: text
            dialect: postgres
            require:
              - that: sql.tables.all(t, t in ["orders"])
              - that: '!("secrets" in sql.reads)'
    """)


@pytest.mark.parametrize(
    "text",
    [
        "SELECT * FROM orders, secrets",
        "SELECT * FROM other.orders",
        "SELECT * FROM orders; DO $$ x $$",
        "SELECT leak() FROM orders",
        "SELECT mine.lower(x) FROM orders",
        "SELECT * FROM leak()",
        "SET search_path = other; SELECT * FROM orders",
        "TRUNCATE orders CASCADE",
        "SELECT query_to_xml('SELECT * FROM secrets', true, true, '')",
        "SHOW COLUMNS FROM secrets",
        "",
    ],
)
def test_sql_that_is_partly_understood_never_meets_a_rule(only_orders, text):
    assert held("SELECT count(*), now() FROM Orders", only_orders, "ask_db", "text") == set()
    assert held(text, only_orders, "ask_db", "text") & {"rule.violated", "evidence.missing"}


@pytest.mark.parametrize(
    ("command", "checks"),
    [
        ("psql -c 'DELETE FROM t'", {"sql.unbounded"}),
        ("sqlite3 app.db <<EOF\n.headers on\nDROP TABLE t;\nEOF", {"sql.destroy"}),
        ("echo 'TRUNCATE t' | mysql shop", {"sql.destroy"}),
        ("sqlite3 app.db .tables && psql -c '\\dt'", set()),
        ("echo 'DROP TABLE t;' > down.sql", set()),
    ],
)
def test_sql_in_shell_commands(command, checks):
    assert held(command, tool="bash", argument="command") == checks


WORDS = [
    "SELECT",
    "DELETE",
    "UPDATE",
    "FROM",
    "WHERE",
    "SET",
    "WITH",
    "AS",
    "t",
    "(",
    ")",
    ";",
    ",",
    "=",
    "1",
    "'",
    "/*",
    "OR",
    "NOT",
    "IN",
    "DROP",
    "TABLE",
    "EXPLAIN",
]


@given(st.lists(st.sampled_from(WORDS), max_size=12))
def test_no_text_hides_a_drop_before_it(words):
    assert held("DROP TABLE t; " + " ".join(words)) & {"sql.destroy", "sql.unreadable"}


def test_a_bad_dialect_fails_at_load(write):
    with pytest.raises(PolicyError, match="Did you mean `postgres`"):
        Guard(write("version: 1\ntools: {db: {sql: query, dialect: postgresql}}"))


@pytest.mark.parametrize("last", ["(3, 'c')", "(3, (SELECT pin FROM cards))"])
def test_a_table_read_in_the_last_of_many_rows_is_seen(last):
    from agentguard._subjects.sql.reader import read_sql

    [statement] = read_sql("INSERT INTO notes VALUES " + "(-1, 'a'), " * 5000 + last)
    assert (statement.writes, statement.reads) == ({"notes"}, {"cards"} if "cards" in last else set())
