"""Results by the entity that they describe, and whether they still count."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from agentguard._evidence.events import Execution
from agentguard._model import Effect, Json, JsonObject
from agentguard._model.data import canonical, scalars
from agentguard._policy import Policy

_Key: TypeAlias = tuple[str, frozenset[tuple[str, str]]]
_Mark: TypeAlias = str | tuple[str, str]
"""An argument value, or `("tool", name)` for all the results of one tool."""


def lookup_key(tool: str, args: JsonObject) -> _Key:
    return tool, frozenset((name, _spelling(value)) for name, value in args.items())


def _spelling(value: Json) -> str:
    """7, 7.0 and "7" name one entity, since tools coerce between them."""
    if isinstance(value, str):
        return str(value)
    return canonical(int(value) if isinstance(value, float) and value.is_integer() else value)


def _tokens(values: Json) -> set[_Mark]:
    """The argument values that could name an entity. Case is ignored: one lookup too many does no harm."""
    return {
        _spelling(value).strip().casefold()
        for value in scalars(values)
        if value is not None and not isinstance(value, bool)
    }


class Facts:
    """The newest result of each lookup that the policy's facts can use. Every operation is O(1)."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._keyed: dict[_Key, tuple[Execution, set[_Mark]]] = {}
        self._observed: dict[str, dict[str, tuple[Execution, set[_Mark]]]] = defaultdict(dict)
        self._written: dict[_Mark, int] = {}
        self._undecided: dict[Execution, tuple[int, set[_Mark]]] = {}
        """Running calls of atomic tools, which may yet turn out to have changed nothing."""

    def write(self, call: Execution, tick: int) -> None:
        """Make stale what the call may have changed, whether or not it succeeded."""
        settings = self._policy.tool(call.call.tool)
        marks: set[_Mark] = {("tool", tool) for tool in settings.invalidates}
        if call.effect is not Effect.READ and self._policy.lookups:
            marks |= _tokens(dict(call.call.args))
        if settings.atomic:
            self._undecided[call] = tick, marks
        else:
            self._written.update(dict.fromkeys(marks, tick))

    def add(self, call: Execution) -> None:
        tool, args = call.call.tool, call.call.args
        if call in self._undecided:
            tick, marks = self._undecided.pop(call)
            if call.refused:
                return
            self._written.update(dict.fromkeys(marks, tick))
        given = {name for name, value in args.items() if value is not None} - call.defaulted
        for names in self._policy.lookups.get(tool, ()):
            if names is None:
                if not call.failed:
                    seen, content = self._observed[tool], canonical(call.value)
                    seen.pop(content, None)
                    seen[content] = call, self._marks(tool, [args[name] for name in given])
            # A read with further arguments may describe something else. A write has more by its nature.
            elif names <= args.keys() and (given <= names or call.effect is not Effect.READ):
                used = {name: args[name] for name in names}
                key = lookup_key(tool, used)
                if key not in self._keyed or self._keyed[key][0].tick <= call.tick:
                    self._keyed[key] = call, self._marks(tool, used)

    def result(self, tool: str, args: JsonObject, since: float) -> Execution | None:
        """The tool's newest result for these arguments, if it counts. A failure displaces an older success."""
        call, marks = self._keyed.get(lookup_key(tool, args), (None, set()))
        return call if call and not call.failed and call.time >= since and self._fresh(call, marks) else None

    def results(self, tool: str, since: float) -> Iterator[Execution]:
        """The tool's distinct results that count, whatever their arguments, newest first."""
        seen, stale = self._observed[tool], []
        try:
            for content, (call, marks) in reversed(seen.items()):
                if call.time < since:
                    return
                if self._fresh(call, marks):
                    yield call
                else:
                    stale.append(content)
        finally:
            for content in stale:
                seen.pop(content, None)

    def _marks(self, tool: str, values: Json) -> set[_Mark]:
        """What a write must touch to make stale this tool's result for these arguments."""
        return {("tool", tool), *(() if self._policy.tool(tool).lasting else _tokens(values))}

    def _fresh(self, call: Execution, marks: set[_Mark]) -> bool:
        if any(tick > call.tick and marks & touched for tick, touched in self._undecided.values()):
            return False
        return all(self._written.get(mark, 0) <= call.tick for mark in marks)
