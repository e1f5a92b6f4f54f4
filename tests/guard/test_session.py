import asyncio
import itertools

import pytest
import yaml
from langchain_core.tools import tool

from agentguard import Guard, HeldError
from agentguard.integrations.langchain import create_guarded_agent
from agentguard.testing import ScriptedModel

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


def test_a_denial_does_not_send_the_model_after_missing_facts(write):
    session = Guard(write(POLICY + "      - {that: args.name != 'live', because: Never.}")).session()
    with pytest.raises(HeldError, match="Never") as held:
        session.run("drop_database", {"name": "live"}, {"drop_database": lambda name: None})
    assert "Look it up" not in str(held.value)


def test_a_read_inside_a_call_lets_no_write_overtake_it(session):
    order, began = [], asyncio.Event()

    async def drop_database(name):
        await session.arun("get_database", {"name": name}, tools)
        began.set()
        await asyncio.sleep(0.05)
        order.append("drop")

    async def both():
        dropping = asyncio.create_task(session.arun("drop_database", {"name": "orders"}, tools))
        await began.wait()
        await asyncio.gather(dropping, session.arun("connect", {"name": "orders"}, tools))

    tools = {
        "get_database": lambda name: {"active_connections": 0},
        "drop_database": drop_database,
        "connect": lambda name: order.append("connect"),
    }
    asyncio.run(both())
    assert order == ["drop", "connect"]


def test_a_result_that_is_an_iterator_is_not_used_up(session):
    assert next(session.run("get_database", {}, {"get_database": lambda: itertools.count()})) == 0


def test_a_number_too_long_to_print_does_not_block_the_log(tmp_path):
    guard = Guard("none", log=tmp_path / "log")
    guard.session().observe("power", {}, 10**5000)
    assert guard.session().check("power", {}).verdict == "allow"


def test_an_agent_beneath_a_session_is_not_its_subagent(write):
    @tool
    def wipe(name: str) -> str:
        """Wipe a disk."""
        return "wiped"

    rules = {"wipe": {"require": [{"that": "context.role == 'admin'", "because": "Admins only."}]}}
    guard = Guard(write(yaml.safe_dump({"version": 1, "tools": rules})))
    agent = create_guarded_agent(ScriptedModel([("wipe", {"name": "a"})]), [wipe], guard=guard)

    def serve():
        return agent.invoke({"messages": [("user", "Wipe a.")]})["messages"][2]

    assert guard.session({"role": "admin"}).run("serve", {}, {"serve": serve}).status == "error"


def test_watching_calls_a_subclasses_reload(tmp_path):
    class Counting(Guard):
        reloads = 0

        def reload(self):
            self.reloads += 1
            super().reload()

    path = tmp_path / "policy.yaml"
    path.write_text("version: 1\n")
    guard = Counting(path, watch=True)
    path.write_text("version: 1\nmode: observe\n")
    assert not guard.session().check("bash", {"command": "ls"}).enforced
    assert guard.reloads == 1
