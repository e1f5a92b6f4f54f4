import pytest

from agentguard import Guard, HeldError

POLICY = """
version: 1
extends: none
tools:
  get_database: {effect: read}
  drop_database:
    effect: destroy
    facts:
      db: {from: [get_database], with: {name: args.name}}
    require:
      - {that: db.active_connections == 0, because: Something still uses this database.}
"""


@pytest.fixture
def session(write):
    return Guard(write(POLICY)).session()


def test_check_names_the_missing_field(session):
    decision = session.check("drop_database", {"name": "orders"})
    assert (decision.verdict, decision.missing) == ("need_evidence", ["db.active_connections"])


def test_run_recovers_the_fact_and_then_judges_the_rule(session):
    tools = {
        "get_database": lambda name: {"active_connections": {"orders": 0, "users": 3}[name]},
        "drop_database": lambda name: f"dropped {name}",
    }
    assert session.run("drop_database", {"name": "orders"}, tools) == "dropped orders"
    with pytest.raises(HeldError, match="Something still uses"):
        session.run("drop_database", {"name": "users"}, tools)
