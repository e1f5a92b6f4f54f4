"""The tools of an agent, and of the agents that it can start."""

from collections.abc import Iterator
from typing import Any

from agents import Agent, FunctionTool

from agentguard._core import ToolSpec
from agentguard._runtime.engine import Engine
from agentguard.integrations._inventory import AgentTool
from agentguard.integrations.openai_agents import _tools
from agentguard.integrations.openai_agents._agent import engine_over, reachable


def tools_of(
    agent: Agent[Any], inherited: Engine | None = None, above: tuple[Agent[Any], ...] = ()
) -> Iterator[AgentTool]:
    """Each tool that can be listed without a run. An agent with no guard inherits that of the one before it."""
    engine, chain = engine_over(agent) or inherited, (*above, agent)
    path = tuple(each.name for each in chain[1:])
    for tool in agent.tools:
        if isinstance(tool, FunctionTool):
            yield AgentTool(_tools.spec_of(tool), engine, path)
        else:
            yield AgentTool(ToolSpec(tool.name), None, path, hosted=_tools.is_hosted(tool))
    for server in agent.mcp_servers:
        yield AgentTool(ToolSpec(f"the tools of {server.name}"), engine, path, opaque=True)
    for other in reachable(agent, agent.tools):
        if not isinstance(other, Agent):
            yield AgentTool(ToolSpec("the tools behind a handoff"), None, path, opaque=True)
        elif not any(other is each for each in chain):
            yield from tools_of(other, engine, chain)
