"""The tools of an agent."""

from collections.abc import Iterator
from typing import Any

from pydantic_ai import Agent, FunctionToolset

from agentguard._core import ToolSpec
from agentguard._guard.guard import engine_of
from agentguard.integrations._inventory import AgentTool
from agentguard.integrations.pydantic_ai._capability import GuardCapability, hosted_names


def tools_of(agent: Agent[Any, Any]) -> Iterator[AgentTool]:
    """Each tool that can be listed without a run. A wrapper, for one, may rename or hide what it wraps."""
    capabilities: list[Any] = []
    agent.root_capability.apply(capabilities.append)
    guards = (each.guard for each in capabilities if isinstance(each, GuardCapability))
    engine = next(map(engine_of, guards), None)
    for toolset in agent.toolsets:
        if isinstance(toolset, FunctionToolset):
            for name, tool in toolset.tools.items():
                schema = tool.tool_def.parameters_json_schema
                yield AgentTool(ToolSpec(name, tool.description or "", schema), engine)
        else:
            yield AgentTool(ToolSpec(f"the tools of {toolset.label}"), engine, opaque=True)
    for name in hosted_names(agent.root_capability.get_native_tools()):
        yield AgentTool(ToolSpec(name), None, hosted=True)
