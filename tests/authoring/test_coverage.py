"""`agentguard doctor --agent`."""

import json
import sys
import types

import agents
import pydantic_ai
import pytest
from deepagents import create_deep_agent
from langchain.agents import create_agent

from agentguard import Guard
from agentguard.integrations.langchain import (
    GuardMiddleware,
    create_guarded_agent,
    create_guarded_deep_agent,
    guard_tools,
)
from agentguard.integrations.openai_agents import guard_agent
from agentguard.integrations.pydantic_ai import GuardCapability
from agentguard.testing import ScriptedModel


def create_refund(amount: int) -> str:
    """Refund an amount."""
    return "ok"


def handing_off():
    return agents.Agent("front", handoffs=[agents.Agent("back", tools=[agents.function_tool(create_refund)])])


MODEL, TOOLS = ScriptedModel([]), [create_refund]
GUARDED = {
    "drop-in": lambda guard: create_guarded_agent(MODEL, TOOLS, guard=guard),
    "middleware": lambda guard: create_agent(MODEL, TOOLS, middleware=[GuardMiddleware(guard)]),
    "tools": lambda guard: guard_tools(TOOLS, guard),
    "deep": lambda guard: create_guarded_deep_agent(MODEL, TOOLS, guard=guard),
    "openai": lambda guard: guard_agent(handing_off(), guard),
    "pydantic": lambda guard: pydantic_ai.Agent("test", tools=TOOLS, capabilities=[GuardCapability(guard)]),
}
UNGUARDED = {
    "langchain": lambda: create_agent(MODEL, TOOLS),
    "subagent": lambda: create_deep_agent(MODEL, TOOLS, middleware=[GuardMiddleware()]),
    "openai": handing_off,
    "pydantic": lambda: pydantic_ai.Agent("test", tools=TOOLS),
}


@pytest.fixture
def doctor(cli, monkeypatch):
    def doctor(agent, *options):
        monkeypatch.setitem(sys.modules, "doctored", types.SimpleNamespace(agent=agent, __spec__=None))
        return cli("doctor", "--agent", "doctored:agent", *options)[:2]

    return doctor


@pytest.fixture
def guard(write):
    return lambda key: Guard(
        write(f"tools: {{'{key}': {{require: [{{that: args.amount < 5}}]}}, idle: {{}}}}")
    )


@pytest.mark.parametrize("build", GUARDED.values(), ids=GUARDED)
def test_a_guarded_agent_passes_until_a_rule_guards_nothing(build, doctor, guard):
    status, out = doctor(build(guard("create_*")), "--format", "json")
    tool = next(tool for tool in json.loads(out)["tools"] if tool["name"] == "create_refund")
    assert (status, tool["effect"], tool["rules"], tool["guarded"]) == (0, "send", ["args.amount < 5"], True)
    status, out = doctor(build(guard("create_refnd")))
    assert status == 1
    assert "tools.create_refnd matches no tool, and guards nothing. Did you mean `create_refund`?" in out
    assert doctor(build(guard("github_*")))[0] == 1


@pytest.mark.parametrize("build", UNGUARDED.values(), ids=UNGUARDED)
def test_an_unguarded_tool_is_a_gap(build, doctor):
    status, out = doctor(build)
    assert status == 1
    assert any(line.startswith("UNGUARDED") and line.endswith("create_refund") for line in out.splitlines())


def test_what_is_no_agent_is_bad_input(doctor, cli):
    assert doctor(3)[0] == doctor([3])[0] == cli("doctor", "--agent", "absent:agent")[0] == 2
