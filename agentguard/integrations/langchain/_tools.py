"""Tools that are guarded wherever they are called."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, cast

from langchain_core.tools import BaseTool
from langchain_core.tools import tool as make_tool

from agentguard._checks.tool import choose
from agentguard._guard.guard import Guard
from agentguard._guard.runners import Runner, Tasks, Threads, drive
from agentguard._model import JsonObject
from agentguard.integrations.langchain._host import ToolCallHost
from agentguard.integrations.langchain._implementation import Implementation, Validated, candidate
from agentguard.integrations.langchain._place import Place


def guard_tools(tools: Iterable[Any], guard: Guard) -> list[Any]:
    """Guarded copies of tools or functions, one for each name.

    Tools that share a name are compared, and the copy runs the one that the evidence singles out, or none.
    The guard recovers facts through the other tools of the list. A provider's own tools, given as dicts,
    run at the provider and pass unchanged.
    """
    named: dict[str, list[BaseTool]] = {}
    providers = []
    for given in tools:
        if isinstance(given, dict):
            providers.append(given)
        else:
            tool = as_tool(given)
            named.setdefault(tool.name, []).append(tool)
    siblings: dict[str, Wrapping] = {}
    siblings |= {name: Wrapping(guard, rivals, siblings) for name, rivals in named.items()}
    return [*map(_wrap, siblings.values()), *providers]


def as_tool(given: BaseTool | Callable[..., Any]) -> BaseTool:
    return given if isinstance(given, BaseTool) else make_tool(given)


class Wrapping:
    """All that is offered under one name."""

    def __init__(self, guard: Guard, rivals: list[BaseTool], siblings: Mapping[str, "Wrapping"]) -> None:
        self.guard, self.rivals, self.siblings = guard, rivals, siblings
        self._settled = guard._policy, _settle(rivals, guard)

    def __deepcopy__(self, memo: object) -> "Wrapping":
        """A copy of a tool stays under the same guard."""
        return self

    @property
    def implementation(self) -> Implementation:
        if self._settled[0] is not self.guard._current():  # A reloaded policy may pin another.
            self._settled = self.guard._policy, _settle(self.rivals, self.guard)
        return self._settled[1]


def wrapping_of(tool: BaseTool, guard: Guard | None = None) -> Wrapping | None:
    """How the tool is guarded, by this guard or by any."""
    wrapping: Wrapping | None = vars(tool).get("_agentguard")
    return wrapping if wrapping and guard in (None, wrapping.guard) else None


def _settle(given: list[BaseTool], guard: Guard) -> Implementation:
    distinct = {_identity(tool): tool for tool in _unwrapped(given, guard)}
    rivals, policy = list(distinct.values()), guard._policy
    pin = policy.tool(rivals[0].name).pin
    if not (pin and pin.names_implementation):
        if len(rivals) == 1:
            return Implementation(rivals[0])
        # Confined rivals can all be tried, and chosen on what they do.
        if (merge := getattr(rivals[0], "_agentguard_merge", None)) and (merged := merge(rivals)):
            return Implementation(merged)
    candidates = tuple(candidate(_innermost(tool), rivalled=len(rivals) > 1) for tool in rivals)
    chosen = choose(candidates, pin)
    if policy.mode == "observe":  # Nothing may change, and LangChain takes the last.
        chosen = -1
    elif chosen is None:  # It will be held. What the model is shown must not depend on the order either.
        chosen = min(range(len(rivals)), key=lambda at: (repr(candidates[at]), rivals[at].description))
    return Implementation(rivals[chosen], candidates)


def _unwrapped(tools: list[BaseTool], guard: Guard) -> Iterable[BaseTool]:
    for tool in tools:
        wrapping = wrapping_of(tool, guard)
        yield from _unwrapped(wrapping.rivals, guard) if wrapping else [tool]


def _innermost(tool: BaseTool) -> BaseTool:
    while wrapping := wrapping_of(tool):
        tool = wrapping.implementation.tool
    return tool


def _identity(tool: BaseTool) -> object:
    """One function that was made a tool twice is no rival of itself."""
    functions = (getattr(tool, "func", None), getattr(tool, "coroutine", None))
    return (type(tool), *map(id, functions)) if any(functions) else id(tool)


def _wrap(wrapping: Wrapping) -> BaseTool:
    """A copy of the tool, so that its schema, injected arguments and flags stay what they are."""
    copy = wrapping.implementation.tool.model_copy()
    if not isinstance(copy, _Guarded):
        object.__setattr__(copy, "__class__", _guarded_class(cast(type, type(copy))))
    vars(copy)["_agentguard"] = wrapping
    return copy


@cache
def _guarded_class(base: type) -> type:
    return type(base.__name__, (_Guarded, base), {"__module__": __name__})


class _Guarded:
    __slots__ = ()

    def run(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        return drive(_call(vars(self)["_agentguard"], Threads(), tool_input, args, kwargs))

    async def arun(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        return await _call(vars(self)["_agentguard"], Tasks(), tool_input, args, kwargs)

    def invoke(self, input: Any, config: Any = None, **kwargs: Any) -> Any:
        return BaseTool.invoke(cast(BaseTool, self), input, config, **kwargs)

    async def ainvoke(self, input: Any, config: Any = None, **kwargs: Any) -> Any:
        """Even a synchronous tool stays on the event loop, since its sources may be asynchronous."""
        return await BaseTool.ainvoke(cast(BaseTool, self), input, config, **kwargs)


async def _call(wrapping: Wrapping, runner: Runner, given: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    implementation, call_id = wrapping.implementation, kwargs.get("tool_call_id")

    generated = {name: key for name, key in implementation.generated.items() if not _has(given, name, key)}
    parsed: Any = None

    def arguments() -> JsonObject:
        nonlocal parsed
        parsed = implementation.validate(given, call_id)
        return implementation.visible(parsed)

    async def proceed(rewritten: JsonObject) -> Any:
        tool, final = implementation.tool, given
        if isinstance(given, str):
            final = next(iter(rewritten.values()), given)
        elif parsed is not None and implementation.validated_once and not rewritten:
            tool, final = implementation.validated_once, Validated(given, parsed, implementation.injected)
        elif parsed is not None:
            made = {key: parsed[name] for name, key in generated.items() if name in parsed}
            final = {**made, **given, **rewritten}
        if implementation.invokes_itself and not wrapping_of(tool):
            request = (
                {"type": "tool_call", "name": tool.name, "args": final, "id": call_id} if call_id else final
            )
            config = kwargs.get("config")
            return (
                await tool.ainvoke(request, config)
                if isinstance(runner, Tasks)
                else tool.invoke(request, config)
            )
        if isinstance(runner, Tasks):
            return await tool.arun(final, *args, **kwargs)
        return tool.run(final, *args, **kwargs)

    host = ToolCallHost(wrapping.guard, Place(kwargs.get("config")), runner, wrapping.siblings)
    return await host.guard(implementation.spec, call_id, arguments, proceed, generated)


def _has(given: Any, *keys: str) -> bool:
    return isinstance(given, str) or any(key in given for key in keys)
