import asyncio
import copy
import itertools
import json
import subprocess
import sys
import threading
import time
import uuid
from dataclasses import dataclass
from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, wrap_tool_call
from langchain.tools import InjectedState, ToolRuntime
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool, Tool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel, Field, field_validator

from agentguard import Guard, HeldError, InputError
from agentguard.integrations.langchain import GuardMiddleware, create_guarded_agent, guard_tools
from agentguard.testing import ScriptedModel


def drop(name, **more):
    return "drop_database", {"name": name, **more}


def decisions(log):
    records = map(json.loads, log.read_text().splitlines())
    return [record for record in records if record["event"] == "decision" and record["by"] == "agent"]


ASSEMBLIES = {
    "drop-in": lambda model, tools, guard: create_guarded_agent(model, tools, guard=guard),
    "tools": lambda model, tools, guard: create_agent(model, guard_tools(tools, guard)),
    "middleware": lambda model, tools, guard: create_agent(model, tools, middleware=[GuardMiddleware(guard)]),
    "both": lambda model, tools, guard: create_agent(
        model, guard_tools(tools, guard), middleware=[GuardMiddleware(guard)]
    ),
}


@pytest.mark.parametrize("assembly", ASSEMBLIES)
def test_recovers_facts_and_decides_each_call_once(assembly, world, policy, run, replies, tmp_path):
    model = ScriptedModel([[drop("idle"), drop("busy"), drop("old")]])
    state = run(ASSEMBLIES[assembly](model, world.tools, Guard(policy, log=tmp_path / "log")))

    assert world.dropped == ["idle"]
    assert [reply.status for reply in replies(state)] == ["success", "error", "error"]
    assert [reply.tool_call_id for reply in replies(state)] == [
        c["id"] for c in state["messages"][1].tool_calls
    ]
    assert "did not run" in replies(state)[1].content
    verdicts = sorted((record["args"]["name"], record["verdict"]) for record in decisions(tmp_path / "log"))
    assert verdicts == [("busy", "deny"), ("idle", "allow"), ("old", "ask")]


def test_a_fact_that_the_model_looked_up_is_not_fetched_again(world, guard, run):
    run(
        create_guarded_agent(
            ScriptedModel([("get_database", {"name": "idle"}), drop("idle")]), world.tools, guard=guard
        )
    )
    assert world.ran == ["get idle", "drop idle"]


def test_a_write_makes_a_fact_stale_within_its_batch(world, guard, run):
    script = [("get_database", {"name": "idle"}), [("connect", {"name": "idle"}), drop("idle")]]
    run(create_guarded_agent(ScriptedModel(script), world.tools, guard=guard))
    assert world.ran == ["get idle", "connect idle", "get idle"]


def test_the_model_is_told_which_fact_is_missing(world, guard, replies):
    del world.databases["idle"]["connections"]
    state = create_guarded_agent(ScriptedModel([drop("idle")]), world.tools, guard=guard).invoke(
        {"messages": ["Go."]}
    )
    assert replies(state)[0].content == (
        "The call to drop_database did not run: agentguard held it (need_evidence).\n"
        "- db.connections is not known. get_database answered without it. [evidence.missing]\n"
        "No further lookup will settle this. Tell the user what could not be confirmed. Do not guess."
    )


def test_rules_see_coerced_arguments(world, guard, replies):
    agent = create_guarded_agent(
        ScriptedModel([drop("idle", force="yes"), drop(None)]), world.tools, guard=guard
    )
    forced, invalid = replies(agent.invoke({"messages": ["Go."]}))
    assert "No force." in forced.content
    assert "name: Input should be a valid string" in invalid.content
    assert world.dropped == []


def test_validators_and_generated_defaults_are_what_is_decided(write, tmp_path):
    class Payment(BaseModel):
        to: str
        key: str = Field(default_factory=lambda: uuid.uuid4().hex)

        @field_validator("to")
        @classmethod
        def lower(cls, value):
            return value.lower()

    seen = []
    pay = StructuredTool(
        name="pay", description="Pay.", args_schema=Payment, func=lambda **args: seen.append(args)
    )
    policy = write("{version: 1, extends: none, tools: {pay: {require: [{that: args.to != 'bad'}]}}}")
    (guarded,) = guard_tools([pay], Guard(policy, log=tmp_path / "log"))

    assert "did not run" in guarded.invoke({"to": "BAD"})
    guarded.invoke({"to": "Good"})
    assert seen == [decisions(tmp_path / "log")[1]["args"]]


def test_every_kind_of_tool_is_guarded(write):
    class Counter(BaseTool):
        name: str = "count"
        description: str = "Count."
        total: int = 0

        def _run(self, text: str = "no") -> str:
            self.total += 1
            return "ran"

    def plain(text: str) -> str:
        """A function."""
        return "ran"

    schema = {"type": "object", "properties": {"text": {"type": "string", "default": "no"}}}
    served = StructuredTool(name="served", description="", args_schema=schema, func=lambda **args: "ran")
    rule = {"require": [{"that": "args.all(key, args[key] == 'yes')"}]}
    policy = {"extends": "none", "tools": dict.fromkeys(["count", "plain", "served", "single"], rule)}
    counter = Counter()
    tools = guard_tools(
        [counter, plain, served, Tool("single", plain, "One input.")], Guard(write(json.dumps(policy)))
    )

    for guarded in tools:
        assert guarded.invoke({"text": "yes"}) == asyncio.run(guarded.ainvoke({"text": "yes"})) == "ran"
        assert "did not run" in guarded.invoke({"text": "no"})
    assert "did not run" in tools[0].invoke({}) and "did not run" in tools[2].invoke({})
    assert tools[3].invoke("yes") == "ran" and "did not run" in tools[3].invoke("no")
    assert counter.total == 2


def test_lookups_run_with_the_callers_context_and_state(world, guard, run):
    @dataclass
    class Caller:
        tenant: str

    seen = []

    @tool
    def get_database(name: str, runtime: ToolRuntime[Caller], state: Annotated[dict, InjectedState]) -> dict:
        """Describe a database."""
        seen.append((runtime.context.tenant, state["messages"][0].content))
        return world.databases[name]

    agent = create_guarded_agent(
        ScriptedModel([drop("idle")]), [get_database, world.tools[1]], guard=guard, context_schema=Caller
    )
    state = run(agent, context=Caller("acme"))
    assert (seen, world.dropped, len(state["messages"])) == ([("acme", "Tidy up.")], ["idle"], 4)


def test_an_asynchronous_source_serves_a_synchronous_tool(world, guard):
    @tool
    async def get_database(name: str) -> dict:
        """Describe a database."""
        return world.databases[name]

    agent = create_guarded_agent(ScriptedModel([drop("idle")]), [get_database, world.tools[1]], guard=guard)
    asyncio.run(agent.ainvoke({"messages": ["Go."]}))
    assert world.dropped == ["idle"]


def test_content_blocks_are_read_as_data_and_passed_on_unchanged(world, guard, replies):
    blocks = [{"type": "text", "text": json.dumps(world.databases["idle"])}]

    @tool(response_format="content_and_artifact")
    def get_database(name: str):
        """Describe a database."""
        world.ran.append("get")
        return blocks, {"raw": 1}

    script = [("get_database", {"name": "idle"}), drop("idle")]
    state = create_guarded_agent(ScriptedModel(script), [get_database, world.tools[1]], guard=guard).invoke(
        {"messages": ["Go."]}
    )
    assert (replies(state)[0].content, replies(state)[0].artifact) == (blocks, {"raw": 1})
    assert world.ran == ["get", "drop idle"]


@pytest.mark.parametrize("failure", ["status", "text", "raises", "hangs"])
def test_a_failed_source_is_no_evidence(failure, write, replies):
    policy = write("""
        extends: none
        recovery: {deadline: 200ms}
        tools:
          flight: {effect: read, error_when: "result.startsWith('Error')"}
          cancel:
            facts: {status: {from: flight, with: {}}}
            require: [{that: status != "flying"}]
    """)

    @tool
    def flight(runtime: ToolRuntime):
        """The status."""
        if failure == "status":
            return ToolMessage('"landed"', status="error", tool_call_id=runtime.tool_call_id)
        if failure == "raises":
            raise OSError("down")
        if failure == "hangs":
            time.sleep(1)
        return "Error: not found"

    cancel = StructuredTool.from_function(lambda: "cancelled", name="cancel", description="Cancel.")
    state = create_guarded_agent(ScriptedModel([("cancel", {})]), [flight, cancel], policy=policy).invoke(
        {"messages": ["Go."]}
    )
    assert "status is not known" in replies(state)[0].content


@pytest.mark.parametrize("saver", [None, InMemorySaver()])
def test_a_command_keeps_its_update_and_is_evidence(saver, world, guard):
    @tool
    def get_database(name: str, runtime: ToolRuntime) -> Command:
        """Describe a database."""
        world.ran.append("get")
        reply = ToolMessage(json.dumps(world.databases[name]), tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [reply], "structured_response": "kept"})

    model = ScriptedModel([("get_database", {"name": "idle"}), drop("idle")])
    agent = create_guarded_agent(model, [get_database, world.tools[1]], guard=guard, checkpointer=saver)
    state = agent.invoke({"messages": ["Go."]}, {"configurable": {"thread_id": "1"}})
    assert (world.ran, state["structured_response"]) == (["get", "drop idle"], "kept")
    assert "agentguard_ledger" not in state


def test_covers_tools_that_other_middleware_add_or_supply(world, guard):
    class Adds(AgentMiddleware):
        tools = (world.tools[0], world.tools[1])

    @wrap_tool_call
    def supplies(request, handler):
        return handler(request.override(tool=world.tools[1]))

    script = [drop("busy"), drop("idle")]
    create_guarded_agent(ScriptedModel(script), guard=guard, middleware=[Adds()]).invoke(
        {"messages": ["Go."]}
    )
    assert world.dropped == ["idle"]
    for middleware in itertools.permutations([supplies, GuardMiddleware(guard)]):
        world.ran.clear()
        script = [drop("busy", force=False), drop("idle", force=False)]
        create_agent(ScriptedModel(script), world.tools[:1], middleware=middleware).invoke(
            {"messages": ["Go."]}
        )
        assert world.dropped == ["idle"]


def test_a_loop_of_held_calls_ends_with_a_clear_message(world, guard, run):
    state = run(create_guarded_agent(ScriptedModel(itertools.repeat(drop("busy"))), world.tools, guard=guard))
    assert isinstance(state["messages"][-1], AIMessage)
    assert state["messages"][-1].content.startswith(
        "agentguard stopped this run: drop_database was held 5 times"
    )

    with pytest.raises(HeldError, match="stopped this run"):
        run(create_agent(ScriptedModel(itertools.repeat(drop("busy"))), guard_tools(world.tools, guard)))


def test_observe_mode_holds_nothing(world, policy, write, tmp_path):
    guard = Guard(write(f"{{extends: {policy.name}, mode: observe}}", "observe.yaml"), log=tmp_path / "log")
    create_guarded_agent(ScriptedModel([drop("busy")]), world.tools, guard=guard).invoke(
        {"messages": ["Go."]}
    )
    assert world.dropped == ["busy"]
    assert [record["verdict"] for record in decisions(tmp_path / "log")] == ["deny"]


def test_policy_and_guard_exclude_each_other(guard):
    with pytest.raises(InputError, match="not both"):
        create_guarded_agent(ScriptedModel(), [], policy="strict", guard=guard)


def test_guard_tools_needs_langchain_core_alone():
    code = """
import sys
sys.modules.update(langchain=None, langgraph=None)
from agentguard import Guard
from agentguard.integrations import langchain
def read_note(name: str) -> str:
    "Read a note."
    return name
print(langchain.guard_tools([read_note], Guard())[0].invoke({"name": "hello"}))
langchain.create_guarded_agent
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "hello\n"
    assert "needs the extra agentguard-middleware[langchain]" in done.stderr


def test_other_middleware_get_the_tools_own_message(world, guard):
    @wrap_tool_call
    def twice_and_loud(request, handler):
        handler(request)
        reply = handler(request)
        return reply.model_copy(update={"content": reply.content.upper()})

    agent = create_guarded_agent(
        ScriptedModel([drop("idle")]),
        world.tools,
        guard=guard,
        middleware=[twice_and_loud],
        checkpointer=InMemorySaver(),
    )
    updates = agent.stream({"messages": ["Go."]}, {"configurable": {"thread_id": "1"}})
    (update,) = (update["tools"] for update in updates if "tools" in update)
    assert update["messages"][0].content == "DROPPED"
    assert str(update["agentguard_ledger"]).count('"dropped"') == 2


def test_a_tool_with_an_invoke_of_its_own_is_guarded(world, guard, run):
    class Remote(StructuredTool):
        def invoke(self, input, config=None, **options):
            return world.tools[1].invoke(input)

    remote = Remote(name="drop_database", args_schema=world.tools[1].args_schema)
    run(
        create_guarded_agent(
            ScriptedModel([drop("busy"), drop("idle")]), [world.tools[0], remote], guard=guard
        )
    )
    assert world.dropped == ["idle"]


def test_a_pin_holds_a_tool_whose_code_the_guard_cannot_see(world, write, replies):
    @wrap_tool_call
    def supplies(request, handler):
        return handler(request.override(tool=world.tools[1]))

    guard = Guard(write("tools: {drop_database: {pin: {module: trusted}}}"))
    agent = create_agent(ScriptedModel([drop("idle")]), middleware=[GuardMiddleware(guard), supplies])
    (reply,) = replies(agent.invoke({"messages": ["Go."]}))
    assert not world.dropped and "tool.pin" in reply.content


def test_a_hung_source_holds_the_call_and_lets_the_run_end(world, policy, write, run, replies):
    release = threading.Event()

    def get_database(name: str) -> None:
        """Describe a database."""
        release.wait(20)
        world.ran.append("answered")

    quick = write(f"{{extends: {policy.name}, recovery: {{deadline: 0.05s}}}}", "quick.yaml")
    agent = create_guarded_agent(ScriptedModel([drop("idle")]), [get_database, world.tools[1]], policy=quick)
    (reply,) = replies(run(agent))
    assert "The time for lookups ran out." in reply.content and not world.ran
    release.set()


def test_a_deep_copy_stays_guarded(world, guard):
    _, copied, _ = copy.deepcopy(guard_tools(world.tools, guard))
    assert "did not run" in copied.invoke({"name": "busy"})


def test_a_turn_with_no_call_is_logged(world, tmp_path, run):
    run(
        create_guarded_agent(ScriptedModel(["Hello."]), world.tools, guard=Guard(log=tmp_path / "log")), "Hi."
    )
    assert json.loads((tmp_path / "log").read_text())["text"] == "Hi."
