"""One of the SDK's function tools as the guard sees it: its definition, its real arguments and its result."""

import copy
import json
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import agents
from agents import FunctionTool, ToolOutputFileContent, ToolOutputImage, ToolOutputText
from agents.function_schema import function_schema
from agents.tool_context import ToolContext
from pydantic import BaseModel, ValidationError

from agentguard._core import Candidate, InputError, Json, JsonObject, ToolSpec
from agentguard._core.definitions import wire_hints
from agentguard._runtime.adapter import Outcome
from agentguard._runtime.running import setting
from agentguard._subjects.tools.candidates import candidate_of
from agentguard.integrations._content import tool_result
from agentguard.integrations.openai_agents._compat import (
    get_function_tool_origin,
    invoke_function_tool,
    set_function_tool_failure_error_function,
)

_MCP_RESULTS: ContextVar[list[Any]] = ContextVar("agentguard_mcp_results")


def spec_of(tool: FunctionTool) -> ToolSpec:
    origin = get_function_tool_origin(tool)
    return ToolSpec(
        tool.qualified_name,
        tool.description,
        tool.params_json_schema,
        tool.output_json_schema,
        wire_hints(dict(tool.mcp_annotations or {})),
        origin.mcp_server_name if origin else None,
    )


def candidate(tool: FunctionTool) -> Candidate:
    if server := spec_of(tool).server:
        return Candidate(server=server)
    return _located(getattr(tool, "__wrapped__", tool.on_invoke_tool))


@lru_cache(maxsize=1024)
def _located(function: Callable[..., Any]) -> Candidate:
    """Where a function comes from. It is cached, since tools are listed on every turn and this reads files."""
    return candidate_of(function)


def parsed(text: str) -> dict[str, Json]:
    """A call's arguments from their JSON text. Raises `InputError`."""
    try:
        given = json.loads(text or "{}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"they are not JSON: {error}.") from None
    if not isinstance(given, dict):
        raise InputError("they must be a JSON object.")
    return given


def arguments(spec: ToolSpec, tool: FunctionTool, text: str) -> JsonObject:
    """What the tool's code will get, after its own validators. Raises `InputError`."""
    if (model := _model_of(tool)) is None:
        return spec.defaults | parsed(text)
    try:
        return dict(model(**parsed(text)))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:10])
        raise InputError("; ".join(problems) + ".") from None


def generated(tool: FunctionTool) -> list[str]:
    """The arguments whose default is made anew on each validation."""
    model = _model_of(tool)
    return [name for name, field in model.model_fields.items() if field.default_factory] if model else []


def _model_of(tool: FunctionTool) -> type[BaseModel] | None:
    function = getattr(tool, "__wrapped__", None)
    return _parameters(function) if function else None


@lru_cache(maxsize=1024)
def _parameters(function: Callable[..., Any]) -> type[BaseModel]:
    schema = function_schema(
        function, name_override="tool", use_docstring_info=False, strict_json_schema=False
    )
    return schema.params_pydantic_model


async def invoke(tool: FunctionTool, ctx: ToolContext[Any], text: str) -> Outcome:
    """Run a tool. It raises where the SDK would make a message of the failure, which would pass for a result."""
    bare = set_function_tool_failure_error_function(copy.copy(tool), None)
    bare.timeout_seconds = None  # The guarded copy has it.
    served: list[Any] = []
    with setting(_MCP_RESULTS, served):
        output = await invoke_function_tool(function_tool=bare, context=ctx, arguments=text)
    result, beside = result_of(output, served[0].structured_content if served else None)
    return Outcome(output, result, bool(served and served[0].is_error), beside)


def watch_results(server: Any) -> None:
    """Have a server report its raw results. The SDK tells only its `custom_data_extractor` which are errors."""
    if getattr(own := server.custom_data_extractor, "agentguard_watches", False):
        return

    def extractor(context: Any) -> Any:
        _MCP_RESULTS.get([]).append(context)
        return own(context) if own else None

    vars(extractor)["agentguard_watches"] = True
    server.custom_data_extractor = extractor


def result_of(output: Any, structured: Json = None) -> tuple[Any, Any]:
    """A tool's output as its result, and what the model is shown beside that."""
    if isinstance(output, list):
        output = [_block(item) or item for item in output]
    elif block := _block(output):
        output = [block]
    return tool_result(output, structured)


def _block(item: Any) -> JsonObject | None:
    """The content block that one of the SDK's forms of output stands for, or None for any other value."""
    if isinstance(item, ToolOutputText | ToolOutputImage | ToolOutputFileContent):
        item = item.model_dump(exclude_none=True)
    if not isinstance(item, dict):
        return None
    if item.get("type") in ("text", "input_text") and set(item) == {"type", "text"}:
        return {**item, "type": "text"}
    is_media = item.get("type") in ("image", "file") and item.keys() & {"image_url", "file_data"}
    return item if is_media else None


def is_hosted(tool: object) -> bool:
    """Whether a tool that is no function runs at the provider, and not on this machine."""
    local = (agents.ComputerTool, agents.CustomTool, agents.ApplyPatchTool, agents.LocalShellTool)
    return not (isinstance(tool, local) or getattr(tool, "executor", None))
