"""Take away the evidence behind allowed effects, a field at a time, and see which still go through."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from agentguard._checks import Case, decide
from agentguard._evidence.results import parse, text_of
from agentguard._harness.replay import Step, replay
from agentguard._harness.traces import Log, Run
from agentguard._model import Decision, Effect, InputError, Json, Verdict
from agentguard._model.data import MASK_MARK, canonical, scalars, to_data
from agentguard._policy import Policy

_GONE = object()
_UNKNOWN = f"{MASK_MARK}0]"
"""Rules read this as any value at all, even in an optional field."""


@dataclass(frozen=True)
class Mask:
    """The decision on an allowed effect once `field` is deleted from every result in the run."""

    field: str
    """A key at any depth, or `tool()` for plain results. The sources of one fact go together: `a() b()`."""
    decision: Decision

    @property
    def named(self) -> bool:
        missing = self.decision.missing
        return any(self.field.endswith("()") or self.field in name.split(".") for name in missing)


def masks(run: Run, steps: list[Step], policy: Policy) -> dict[int, list[Mask]]:
    """For each allowed effect, by its position in `steps`: a mask per field whose value could hold it."""
    found: dict[int, list[Mask]] = {
        number: []
        for number, step in enumerate(steps)
        if step.decision.verdict is Verdict.ALLOW and step.decision.effect is not Effect.READ
    }
    if not found:
        return found
    results = _Results(run, policy, {value for step in steps for value in _texts(step.decision.call.args)})
    spelled = {word for number in found for word in _words(policy, steps[number].decision.call.tool)}
    for field, values in sorted(results.fields.items()):
        critical: set[int] = set()
        for other in [_UNKNOWN, *(_others(values) if field in spelled else ())]:
            if len(critical) < len(found):
                changed = results.decisions(field, other)
                critical |= {number for number in found if changed[number].verdict is not Verdict.ALLOW}
        without = results.decisions(field, _GONE) if critical else []
        for number in critical:
            found[number].append(Mask(field, without[number]))
    return found


class _Results:
    """A run's results, ready to be replayed with one field changed."""

    def __init__(self, run: Run, policy: Policy, arguments: set[str]) -> None:
        self._run, self._policy, self._arguments = run, policy, arguments
        self.fields: dict[str, dict[str, Json]] = defaultdict(dict)
        """The distinct values of each field."""
        self._parsed: dict[int, tuple[Json, set[str]]] = {}
        _rewrite(run, self._index)

    def decisions(self, field: str, value: object) -> list[Decision]:
        def change(tool: str, result: Json) -> Json:
            data, fields = self._parsed[id(result)]
            if field not in fields:
                return result
            if f"{tool}()" in field.split():
                return None if value is _GONE else value
            changed = _replace(data, field, value)
            return changed if text_of(result) is None else json.dumps(changed, ensure_ascii=False)

        return [step.decision for step in replay(_rewrite(self._run, change), self._policy, _effects_only)]

    def _index(self, tool: str, result: Json) -> Json:
        try:
            data = parse(to_data(result))
        except InputError:
            data = None
        pairs = list(self._pairs(data)) or [(_plain_field(tool, self._policy), data)]
        self._parsed[id(result)] = data, {key for key, _ in pairs}
        for key, value in pairs:
            self.fields[key][canonical(value)] = value
        return result

    def _pairs(self, data: Json) -> Iterator[tuple[str, Json]]:
        """A key that is its own record's id is no field: without it, there is no such record."""
        if isinstance(data, dict):
            for key, value in data.items():
                if not isinstance(value, dict) or (key not in self._arguments and key not in value.values()):
                    yield key, value
                yield from self._pairs(value)
        elif isinstance(data, list):
            for item in data:
                yield from self._pairs(item)


def _plain_field(tool: str, policy: Policy) -> str:
    facts = (fact for settings in policy.tools.values() for fact in settings.facts.values())
    tools = {tool, *(source for fact in facts if tool in fact.sources for source in fact.sources)}
    return " ".join(f"{name}()" for name in sorted(tools))


def _effects_only(case: Case) -> Decision:
    return (
        Decision(case.call, case.effect, Verdict.ALLOW, [], "")
        if case.effect is Effect.READ
        else decide(case)
    )


def _rewrite(run: Run, change: Callable[[str, Json], Json]) -> Run:
    recording = run.recording
    if isinstance(recording, Log):
        tools = {record["id"]: record["tool"] for record in recording.records if record["event"] == "start"}
        records = [
            {**record, "result": change(tools.get(record["start"], ""), record["result"])}
            if record["event"] == "result"
            else record
            for record in recording.records
        ]
        return replace(run, recording=replace(recording, records=records))
    entries = [
        [replace(each, result=change(each.call.tool, each.result)) for each in entry]
        if isinstance(entry, list)
        else entry
        for entry in recording.entries
    ]
    return replace(run, recording=replace(recording, entries=entries))


def _replace(data: Json, field: str, value: object) -> Json:
    if isinstance(data, list):
        return [_replace(item, field, value) for item in data]
    if not isinstance(data, dict):
        return data
    kept = ((key, child) for key, child in data.items() if key != field or value is not _GONE)
    return {key: value if key == field else _replace(child, field, value) for key, child in kept}


def _others(values: dict[str, Json]) -> list[Json]:
    """Real values to try as well, so that the list of fields does not rest on the evaluator's own word."""
    match next(iter(values.values())):
        case bool():
            return [True, False]
        case int() | float():
            return [0, -(10**9), 10**9]
        case list(items):
            return [[], items * 2]
    return ["other", "2000-01-01", "2100-01-01"]


def _words(policy: Policy, tool: str) -> list[str]:
    settings = policy.tool(tool).model_dump(include={"facts", "require"})
    return re.findall(r"\.(\w+)", repr(settings))


def _texts(data: Json) -> Iterator[str]:
    return (value for value in scalars(data) if isinstance(value, str))
