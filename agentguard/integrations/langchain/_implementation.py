"""A LangChain tool as the guard sees it: its definition, its real arguments and its result."""

import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool, StructuredTool, Tool
from langchain_core.utils.pydantic import get_fields, model_json_schema
from pydantic import TypeAdapter

from agentguard._actions.definitions import wire_hints
from agentguard._guard.candidates import candidate_of, with_effects
from agentguard._guard.host import Outcome
from agentguard._model import Candidate, InputError, JsonObject, ToolSpec
from agentguard._model.text import excerpt


class Validated(dict[str, Any]):
    """The model's arguments, with what validation made of them."""

    def __init__(self, given: JsonObject, parsed: JsonObject, injected: frozenset[str]) -> None:
        super().__init__(given)
        self.parsed, self.injected = parsed, injected


class _ValidatedOnce(StructuredTool):
    """Runs on the very values that were decided on, and spares the call a second validation."""

    def _to_args_and_kwargs(
        self, tool_input: Any, tool_call_id: str | None
    ) -> tuple[tuple[str, ...], dict[str, Any]]:
        return (), dict(tool_input.parsed)

    def _filter_injected_args(self, tool_input: Any) -> dict[str, Any]:
        return {name: value for name, value in tool_input.items() if name not in tool_input.injected}


@dataclass(eq=False)
class Implementation:
    tool: BaseTool
    candidates: tuple[Candidate, ...] = ()

    @cached_property
    def spec(self) -> ToolSpec:
        tool = self.tool
        served = _mcp(tool, "tool")
        annotations = {**(tool.metadata or {}), **(served.get("annotations") or {})}
        return ToolSpec(
            tool.name,
            tool.description,
            parameters=_schema(lambda: _parameters(tool)) or {},
            output=served.get("output_schema") or _schema(lambda: _output(tool)),
            hints=getattr(tool, "_agentguard_hints", None) or wire_hints(annotations),
            server=_mcp(tool, "server").get("name"),
            effect=getattr(type(tool), "_agentguard_effect", None),
            candidates=self.candidates,
        )

    @cached_property
    def runnable(self) -> Runnable[Any, Any]:
        """Runs a tool call of the guard's own inside a graph, with its state, store and runtime injected."""
        from langgraph.prebuilt import ToolNode

        return ToolNode([self.tool], name="agentguard", handle_tool_errors=False)

    @cached_property
    def injected(self) -> frozenset[str]:
        """The arguments that the framework supplies and the model does not."""
        fields = {*self._fields, *self.tool._injected_args_keys}
        return frozenset(fields - self.tool._filter_injected_args(dict.fromkeys(fields)).keys())

    @cached_property
    def generated(self) -> dict[str, str]:
        """The arguments whose default is made anew on each validation, and the keys by which they are given."""
        return {name: field.alias or name for name, field in self._fields.items() if field.default_factory}

    @cached_property
    def _fields(self) -> Mapping[str, Any]:
        schema = self.tool.args_schema
        return get_fields(schema) if isinstance(schema, type) else {}

    @cached_property
    def validated_once(self) -> BaseTool | None:
        """A copy that takes `Validated` input. Other kinds of tool may have state, so they run themselves."""
        if type(self.tool) is not StructuredTool or not self._fields:
            return None
        copy = self.tool.model_copy()
        object.__setattr__(copy, "__class__", _ValidatedOnce)
        return copy

    @cached_property
    def invokes_itself(self) -> bool:
        """Whether its class has an `invoke` or `ainvoke` of its own, which need not go through `run`."""
        return bool(_own_methods(self.tool, "invoke", "ainvoke"))

    @cached_property
    def synchronous(self) -> bool:
        """Whether LangChain would run it in a thread under `ainvoke`."""
        return not (
            getattr(self.tool, "coroutine", None) or _own_methods(self.tool, "_arun", "arun", "ainvoke")
        )

    def validate(self, given: str | JsonObject, call_id: str | None) -> str | dict[str, Any]:
        """What the tool's code will get, after its own validators. Raises `InputError`."""
        try:
            return self.tool._parse_input(given if isinstance(given, str) else dict(given), call_id)
        except Exception as error:
            raise InputError(_problems(error)) from None

    def visible(self, parsed: str | JsonObject) -> dict[str, Any]:
        """Validated input as rules see it."""
        if isinstance(parsed, str):
            return {**self.spec.defaults, next(iter(self.tool.args), "input"): parsed}
        visible = {name: value for name, value in parsed.items() if name not in self.injected}
        return visible if self._fields else self.spec.defaults | visible

    def lookup_arguments(self, given: JsonObject) -> dict[str, Any]:
        """As rules see them, before anything is injected."""
        if not self.injected:
            return self.visible(self.validate(given, None))
        schema: Any = self.tool.tool_call_schema
        return self.spec.defaults | dict(given) if isinstance(schema, dict) else dict(schema(**given))


def candidate(tool: BaseTool, *, rivalled: bool) -> Candidate:
    if server := _mcp(tool, "server").get("name"):
        return Candidate(server=server)
    own = _own_methods(tool, "_run", "_arun", "run", "arun", "invoke", "ainvoke")
    functions = [function for name in ("func", "coroutine") if (function := getattr(tool, name, None))]
    found = candidate_of(*functions, *own)
    return with_effects(found, [*functions, *own][0]) if rivalled and found.module else found


def outcome_of(output: Any) -> Outcome:
    """A tool may give a message, a `Command` that carries one, several of those, or a plain value."""
    parts = output if isinstance(output, list) else [output]
    for part in parts:
        update = getattr(part, "update", None) if hasattr(part, "goto") else [part]
        for message in update.get("messages", ()) if isinstance(update, dict) else update or ():
            if isinstance(message, ToolMessage):
                return Outcome(output, result_of(message), message.status == "error")
    return Outcome(output, None if hasattr(output, "goto") else output)


def result_of(message: ToolMessage) -> Any:
    structured = message.artifact.get("structured_content") if isinstance(message.artifact, dict) else None
    # MCP servers wrap a result that is no object as {"result": ...}.
    return structured if isinstance(structured, dict) and set(structured) - {"result"} else message.content


def _own_methods(tool: BaseTool, *names: str) -> list[Any]:
    """Those that LangChain's own classes do not define. Tracing libraries patch those, so the class decides."""
    owners = {name: next(cls for cls in type(tool).__mro__ if name in vars(cls)) for name in names}
    return [vars(cls)[name] for name, cls in owners.items() if cls not in (BaseTool, StructuredTool, Tool)]


def _mcp(tool: BaseTool, key: str) -> JsonObject:
    served = (tool.metadata or {}).get("mcp")
    return (served.get(key) if isinstance(served, dict) else None) or {}


def _parameters(tool: BaseTool) -> JsonObject:
    if isinstance(tool, Tool) and tool.args_schema is None:
        return {"type": "object", "properties": tool.args}
    schema = tool.tool_call_schema
    return schema if isinstance(schema, dict) else model_json_schema(schema)


def _output(tool: BaseTool) -> JsonObject | None:
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
    schema = TypeAdapter(typing.get_type_hints(function)["return"]).json_schema(mode="serialization")
    return schema if tool.response_format == "content" and schema.keys() & {"properties", "$defs"} else None


def _schema(make: Callable[[], JsonObject | None]) -> JsonObject | None:
    try:
        return make()
    except Exception:  # Any annotation is legal on a tool, and many have no JSON Schema.
        return None


def _problems(error: Any) -> str:
    """Without the values, which may include the graph's whole state."""
    if not callable(getattr(error, "errors", None)):
        return excerpt(str(error), 300)
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:10]) + "."
