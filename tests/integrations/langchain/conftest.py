import asyncio

import pytest
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool

from agentguard import Guard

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
      - {that: db.connections == 0, because: Something still uses this database.}
      - {that: db.backup_age <= 6, because: The backup is too old., else: ask}
      - {that: "!args.force", because: No force.}
"""


class World:
    """Databases, tools over them, and a list of what really ran."""

    def __init__(self):
        self.ran = []
        self.databases = {
            "idle": {"connections": 0, "backup_age": 1},
            "busy": {"connections": 3, "backup_age": 1},
            "old": {"connections": 0, "backup_age": 30},
            "older": {"connections": 0, "backup_age": 60},
        }

        @tool
        def get_database(name: str) -> dict:
            """Describe a database."""
            self.ran.append(f"get {name}")
            return self.databases[name]

        @tool
        def drop_database(name: str, force: bool = False) -> str:
            """Drop a database."""
            self.ran.append(f"drop {name}")
            return "dropped"

        @tool
        def connect(name: str) -> str:
            """Open a connection."""
            self.ran.append(f"connect {name}")
            self.databases[name]["connections"] += 1
            return "connected"

        self.tools = [get_database, drop_database, connect]

    @property
    def dropped(self):
        return sorted(entry.removeprefix("drop ") for entry in self.ran if entry.startswith("drop "))


@pytest.fixture
def world():
    return World()


@pytest.fixture
def policy(write):
    return write(POLICY)


@pytest.fixture
def guard(policy):
    return Guard(policy)


@pytest.fixture(params=["invoke", "ainvoke", "stream", "astream"])
def run(request):
    """Run an agent to its end or its next pause, in each of the four ways."""

    async def collect(states):
        return [state async for state in states]

    def run(agent, given="Tidy up.", config=None, **options):
        given = {"messages": [("user", given)]} if isinstance(given, str) else given
        match request.param:
            case "invoke":
                return agent.invoke(given, config, **options)
            case "ainvoke":
                return asyncio.run(agent.ainvoke(given, config, **options))
            case "stream":
                parts = list(agent.stream(given, config, stream_mode=["values", "messages"], **options))
            case _:
                parts = asyncio.run(
                    collect(agent.astream(given, config, stream_mode=["values", "messages"], **options))
                )
        states = [part for mode, part in parts if mode == "values"]
        pauses = [pause for state in states for pause in state.get("__interrupt__", ())]
        return states[-1] | ({"__interrupt__": pauses} if pauses else {})

    return run


@pytest.fixture
def replies():
    return lambda state: [message for message in state["messages"] if isinstance(message, ToolMessage)]
