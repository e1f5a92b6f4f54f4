"""Each framework still has the private names that its `_compat.py` relies on."""

import inspect

import agents
import pydantic_ai
import pytest
from deepagents import create_deep_agent
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.types import Command, interrupt
from pydantic_ai.models.test import TestModel as AnyModel
from pydantic_ai.usage import RunUsage

from agentguard.integrations.langchain import _compat as langchain
from agentguard.integrations.pydantic_ai import _compat as pydantic
from agentguard.testing import ScriptedModel

GONE = "{} is gone from this release of the framework. Mend its adapter's _compat.py."


@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        ("_parse_input", ["self", "tool_input", "tool_call_id"]),
        ("_to_args_and_kwargs", ["self", "tool_input", "tool_call_id"]),
        ("_filter_injected_args", ["self", "tool_input"]),
    ],
)
def test_langchains_tool_methods(method, parameters):
    assert hasattr(StructuredTool, method), GONE.format(f"StructuredTool.{method}")
    assert list(inspect.signature(getattr(StructuredTool, method)).parameters) == parameters


@pytest.mark.parametrize("name", ["_injected_args_keys", langchain.SYNC_BODY, langchain.ASYNC_BODY])
def test_langchains_tool_attributes(name):
    assert hasattr(BaseTool, name), GONE.format(f"BaseTool.{name}")


def test_the_closures_of_an_agents_model_node_and_of_deepagents_task_tool():
    agent = create_deep_agent(ScriptedModel([]), [{"type": "web_search"}])
    assert langchain.hosted_tools(agent.nodes["model"].bound), GONE.format("default_tools")
    task = agent.nodes["tools"].bound.tools_by_name["task"]
    before = langchain.subagents_behind(task).get("general-purpose")
    assert before and langchain.rebuild_subagents(task, dict), GONE.format("A variable of the task tool")
    assert langchain.subagents_behind(task)["general-purpose"] is not before


def test_langgraphs_config_keys_and_interrupt_channel():
    seen = []

    def node(state):
        seen.append(langchain.current_config()["configurable"])
        return {"answer": interrupt("question")}

    saver, thread = InMemorySaver(), {"configurable": {"thread_id": "1"}}
    graph = StateGraph(dict).add_node(node).set_entry_point("node").compile(saver)
    graph.invoke({}, thread)
    channels = [channel for _, channel, _ in saver.get_tuple(thread).pending_writes]
    assert langchain.INTERRUPT_CHANNEL in channels, GONE.format(langchain.INTERRUPT_CHANNEL)
    graph.invoke(Command(resume="yes"), thread)
    for key in (langchain.RUNTIME, langchain.CHECKPOINTER, langchain.SEND, langchain.RESUMING):
        assert seen[-1].get(key), GONE.format(key)
    first, second = (langchain.memory_of(each[langchain.RUNTIME]) for each in seen)
    assert first is not second, GONE.format("A stream writer for each run")


def test_the_agents_sdks_names():
    try:
        from agentguard.integrations.openai_agents import _compat as sdk
    except ImportError as error:
        pytest.fail(GONE.format(error))
    helper = agents.Agent("helper")
    handoff, tool = agents.handoff(helper), helper.as_tool("helper", "Helps.")
    assert hasattr(handoff, "_agent_ref"), GONE.format("Handoff._agent_ref")
    assert hasattr(tool, "_agent_instance"), GONE.format("FunctionTool._agent_instance")
    assert sdk.agent_behind_handoff(handoff) is helper and sdk.agent_behind_tool(tool) is helper


@pytest.mark.anyio
async def test_pydantic_ais_way_to_a_tools_function():
    def ping() -> str:
        return "pong"

    toolset = pydantic_ai.CombinedToolset([pydantic_ai.FunctionToolset([ping])])
    tools = await toolset.get_tools(pydantic_ai.RunContext(deps=None, model=AnyModel(), usage=RunUsage()))
    assert pydantic.function_of(tools["ping"]) is ping, GONE.format("`source_tool` or `call_func`")
