"""What we use of the Agents SDK that it does not promise to keep. `test_compat.py` fails if an upgrade removes it."""

from typing import Any

from agents import FunctionTool, Handoff
from agents.tool import (
    _DEFAULT_FAILURE_HANDLED_ATTR,
    get_function_tool_origin,
    invoke_function_tool,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

__all__ = [
    "agent_behind_handoff",
    "agent_behind_tool",
    "get_function_tool_origin",
    "invoke_function_tool",
    "mark_as_failure",
    "maybe_invoke_function_tool_failure_error_function",
    "set_function_tool_failure_error_function",
]


def agent_behind_handoff(handoff: Handoff[Any, Any]) -> object:
    """The agent that a handoff starts, or None if it was built by hand."""
    return handoff._agent_ref and handoff._agent_ref()


def agent_behind_tool(tool: FunctionTool) -> object:
    """The agent that `as_tool` made this tool of, or None."""
    return tool._agent_instance


def mark_as_failure(ctx: ToolContext[Any]) -> None:
    """Say that the call's output is an error message, which need not fit the tool's output schema."""
    setattr(ctx, _DEFAULT_FAILURE_HANDLED_ATTR, True)
