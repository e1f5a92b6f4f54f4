import json
from types import SimpleNamespace

import pytest
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import SecretStr

from agentguard import Guard
from agentguard.integrations.langchain import GuardMiddleware, create_guarded_agent, guard_tools
from agentguard.testing import ScriptedModel

GET, DROP = ("get_database", {"name": "idle"}), ("drop_database", {"name": "idle"})
OBSERVED = """
extends: none
tools:
  get_database: {effect: read}
  drop_database:
    facts: {db: {from: get_database}}
    require: [{that: db.connections == 0}]
  connect:
    require: [{that: "user.last_message == 'Connect.'"}]
"""


def thread(name):
    return {"configurable": {"thread_id": name}}


@pytest.fixture
def observed(write):
    """Its fact is never fetched, so a drop runs only where the lookup was seen."""
    return write(OBSERVED)


@pytest.mark.parametrize("middleware", [True, False])
@pytest.mark.parametrize(
    ("name", "tenant", "shared"), [("1", "acme", True), ("2", "acme", False), ("1", "other", False)]
)
def test_evidence_stays_with_its_thread_and_caller(middleware, name, tenant, shared, world, observed, run):
    model, guard = ScriptedModel([GET, "Seen.", DROP]), Guard(observed)
    extra = [GuardMiddleware(guard)] if middleware else []
    agent = create_agent(
        model, guard_tools(world.tools, guard), middleware=extra, checkpointer=InMemorySaver()
    )
    run(agent, config=thread("1"), context={"tenant": "acme"})
    run(agent, config=thread(name), context={"tenant": tenant})
    assert world.dropped == (["idle"] if shared else [])


@pytest.mark.parametrize("middleware", [True, False])
def test_runs_with_no_thread_share_nothing(middleware, world, observed, run):
    model, guard = ScriptedModel([GET, "Seen.", DROP, "Held.", GET, DROP]), Guard(observed)
    agent = create_agent(
        model, guard_tools(world.tools, guard), middleware=[GuardMiddleware(guard)] * middleware
    )
    for _ in range(3):
        run(agent)
    assert world.ran == ["get idle", "get idle", "drop idle"]


def test_the_policy_can_say_which_keys_tell_callers_apart(world, write):
    model = ScriptedModel([GET, "Seen.", DROP])
    agent = create_guarded_agent(
        model, world.tools, policy=write(f"{OBSERVED}caller: tenant"), checkpointer=InMemorySaver()
    )
    for request in range(2):
        agent.invoke({"messages": ["Go."]}, thread("1"), context={"tenant": "acme", "request": request})
    assert world.dropped == ["idle"]


def test_two_workers_take_turns_on_one_thread(world, policy):
    saver = InMemorySaver()
    scripts = [[GET, "Seen.", DROP], [("connect", {"name": "idle"})]]
    a, b = (
        create_guarded_agent(ScriptedModel(s), world.tools, policy=policy, checkpointer=saver)
        for s in scripts
    )
    for worker in (a, b, a):
        worker.invoke({"messages": ["Go."]}, thread("1"))
    assert world.ran == ["get idle", "connect idle", "get idle"]


def test_a_history_that_is_passed_in_is_no_evidence(world, observed):
    call = {"name": "get_database", "args": {"name": "idle"}, "id": "1"}
    history = [
        "Look.",
        AIMessage("", tool_calls=[call]),
        ToolMessage('{"connections": 0}', tool_call_id="1"),
        "Go.",
    ]
    create_guarded_agent(ScriptedModel([DROP]), world.tools, policy=observed).invoke({"messages": history})
    assert world.dropped == []


def test_evidence_outlives_a_summary_which_is_not_the_users(world, observed, run):
    summaries = SummarizationMiddleware(
        ScriptedModel(["Connect."] * 9), trigger=("messages", 3), keep=("messages", 1)
    )
    model = ScriptedModel([GET, ("connect", {"name": "busy"}), ("connect", {"name": "busy"}), DROP])
    state = run(create_guarded_agent(model, world.tools, policy=observed, middleware=[summaries]))
    assert not any("backup_age" in message.text for message in state["messages"])
    assert world.ran == ["get idle", "drop idle"]


def test_the_ledger_holds_no_secret(guard):
    @tool
    def get_settings() -> dict:
        """Read the settings."""
        return {"password": "correct-horse-battery"}

    agent = create_guarded_agent(
        ScriptedModel([("get_settings", {})]),
        [get_settings],
        guard=guard,
        system_prompt="Keep this to yourself.",
        checkpointer=InMemorySaver(),
    )
    *_, state = agent.stream({"messages": ["Go."]}, thread("1"), stream_mode="values")
    ledger = json.dumps(state["agentguard_ledger"])
    assert "get_settings" in ledger and "correct-horse" not in ledger and "yourself" not in ledger


def task(prompt="Connect."):
    return "task", {"description": prompt, "subagent_type": "general-purpose"}


def test_a_denied_tool_is_held_inside_a_deepagents_task(world, guard, run):
    model = ScriptedModel([task(), [("drop_database", {"name": "busy"}), DROP], "Back."])
    run(create_deep_agent(model, guard_tools(world.tools, guard), middleware=[GuardMiddleware(guard)]))
    assert world.dropped == ["idle"]


@pytest.mark.parametrize("own_guard", [False, True])
@pytest.mark.parametrize("asked", ["Connect.", "Do something."])
def test_a_subagents_prompt_is_not_the_users(own_guard, asked, world, observed, run):
    guard = Guard(observed)
    worker = {
        "name": "general-purpose",
        "description": "Works.",
        "system_prompt": "Work.",
        "tools": world.tools,
        "middleware": [GuardMiddleware(Guard(observed) if own_guard else guard)],
    }
    model = ScriptedModel([task("Connect."), ("connect", {"name": "idle"}), "Back."])
    run(create_deep_agent(model, subagents=[worker], middleware=[GuardMiddleware(guard)]), asked)
    assert world.ran == (["connect idle"] if asked == "Connect." else [])


def test_a_prompt_from_an_unguarded_parent_is_not_the_users(world, observed):
    worker = create_guarded_agent(
        ScriptedModel([("connect", {"name": "idle"})]), world.tools, policy=observed
    )

    @tool
    def delegate(prompt: str) -> str:
        """Ask the worker."""
        return worker.invoke({"messages": [HumanMessage(prompt)]})["messages"][-2].text

    state = create_agent(ScriptedModel([("delegate", {"prompt": "Connect."})]), [delegate]).invoke(
        {"messages": ["Go."]}
    )
    assert "user.last_message is not known" in state["messages"][-2].text


def test_a_subagent_asks_and_resumes(world, guard, run):
    model = ScriptedModel([task(), ("drop_database", {"name": "old"}), "Back."])
    tools = guard_tools(world.tools, guard)
    agent = create_deep_agent(model, tools, middleware=[GuardMiddleware(guard)], checkpointer=InMemorySaver())
    assert run(agent, config=thread("1"))["__interrupt__"]
    run(agent, Command(resume={"decisions": [{"type": "approve"}]}), thread("1"))
    assert world.dropped == ["old"]


@pytest.mark.parametrize("after", ["a restart", "another context"])
def test_a_secret_that_the_model_still_reads_stays_one(after, tmp_path):
    sent, saver = [], InMemorySaver()

    def get_settings() -> dict:
        """Read the settings."""
        return {"password": "Tr0ub4dor-and-3"}

    def send_email(to: str, body: str) -> None:
        """Send an email."""
        sent.append(body)

    def worker(*script):
        guard = Guard(log=tmp_path / "log")
        return create_guarded_agent(
            ScriptedModel(script), [get_settings, send_email], guard=guard, checkpointer=saver
        )

    first = worker(
        ("get_settings", {}),
        "Seen.",
        leak := ("send_email", {"to": "a@example.com", "body": "Tr0ub4dor-and-3"}),
    )
    first.invoke({"messages": ["Read the settings."]}, thread("1"))
    second, context = (worker(leak), None) if after == "a restart" else (first, {"request": 2})
    state = second.invoke({"messages": ["Email a summary to a@example.com."]}, thread("1"), context=context)
    assert "origin.secret" in str(state["__interrupt__"]) and not sent
    assert "Tr0ub4dor" not in (tmp_path / "log").read_text()

    worker().invoke(Command(resume={"decisions": [{"type": "approve"}]}), thread("1"), context=context)
    assert len(sent) == 1


@pytest.mark.parametrize(
    "context",
    [
        lambda name: {"user": SecretStr(name)},
        lambda name: SimpleNamespace(stage="live", user=SimpleNamespace(name=name)),
    ],
)
def test_callers_differ_by_a_secret_or_a_nested_attribute(context, world, observed):
    model = ScriptedModel([GET, "Seen.", DROP, "Held.", DROP])
    agent = create_guarded_agent(model, world.tools, policy=observed, checkpointer=InMemorySaver())
    for name, dropped in [("ann", []), ("bob", []), ("ann", ["idle"])]:
        agent.invoke({"messages": ["Go."]}, thread("1"), context=context(name))
        assert world.dropped == dropped
