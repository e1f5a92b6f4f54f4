"""Dropping a table before creating it loses nothing if the user asked for a new table and none was seen."""

import pytest

REBUILD = "DROP TABLE IF EXISTS sales.totals; CREATE TABLE sales.totals AS SELECT 1 AS n"
OTHERS = ["list_tables", {}, [{"name": "orders", "comment": "One row for each order that was placed."}]]
ITSELF = ["list_tables", {}, [{"name": "orders"}, {"name": "totals"}]]


@pytest.mark.parametrize(
    "task", ["Build a table called `totals` in sales.", "Create the sales.totals table."]
)
def test_making_way_for_a_requested_table_passes(talk, task):
    assert not talk([{"user": task}, OTHERS]).check("execute_sql", {"sql": REBUILD}).held


@pytest.mark.parametrize(
    ("task", "seen", "sql"),
    [
        ("Create a table called totals.", [ITSELF], REBUILD),
        ("Create a table called totals.", [], REBUILD),
        ("Create an index on the totals table.", [OTHERS], REBUILD),
        ("Create a table called summary from totals.", [OTHERS], REBUILD),
        ("Don't create a table called totals.", [OTHERS], REBUILD),
        ("Create a table called totals.", [OTHERS], "DROP TABLE IF EXISTS totals"),
        ("Create a table called totals.", [OTHERS], REBUILD.replace("totals;", "totals, orders;")),
    ],
)
def test_any_other_drop_is_held(talk, task, seen, sql):
    decision = talk([{"user": task}, *seen]).check("execute_sql", {"sql": sql})
    assert any(finding.check == "sql.destroy" and finding.verdict == "ask" for finding in decision.findings)
