"""The variables that rules see. Each is worked out when a rule first reads it."""

import importlib
from contextlib import closing
from typing import TYPE_CHECKING, Any

from agentguard._evidence import Execution
from agentguard._model import Json, Lookup
from agentguard._model.data import Bare
from agentguard._policy.cel import Fault, Gap, Source, Unknown, View, concrete, elements, lift
from agentguard._policy.cel.compiler import CALLS_OF
from agentguard._policy.cel.values import Value, unknown_among
from agentguard._policy.tools import Fact

if TYPE_CHECKING:
    from agentguard._checks._case import Case

ARGS = Source(complete=True, note="Give it as an argument")
_CONTEXT = Source(complete=True, note="Only the deployment can supply it")
_CALLS = Source(complete=True, note="An earlier call did not have it")
_USER = Source(note="The guard has seen no message from the user")
_PAYLOAD = Source(note="The call holds no such text that can be read")
_PAYLOAD_CHECKS = {"shell": "shell", "sql": "sql", "python": "code"}


class Scope(dict[str, Value]):
    def __init__(self, case: "Case") -> None:
        self._case = case

    def __missing__(self, name: str) -> Value:
        self[name] = value = self._resolve(name)
        return value

    def _resolve(self, name: str) -> Value:
        case = self._case
        if fact := case.settings.facts.get(name):
            if fact.arguments is None:
                return self._observed(name, fact)
            return self._each(name, fact) if fact.each else self._looked_up(name, fact, self)
        match name:
            case "args":
                return View(case.call.args, (name,), ARGS)
            case "now":
                return case.now
            case "context":
                return View(case.context, (name,), _CONTEXT)
            case "user":
                return View({"last_message": case.evidence.last_user_message}, (name,), _USER)
            case "calls":
                return View(case.evidence.calls, (name,), _CALLS)
            case "shell" | "sql" | "python":
                reader = importlib.import_module(f"agentguard._checks.{_PAYLOAD_CHECKS[name]}")
                return lift(reader.for_rules(case), (name,), _PAYLOAD)
            case _ if name.startswith(CALLS_OF):
                calls = case.evidence.calls_by_tool.get(name.removeprefix(CALLS_OF), [])
                return View(calls, ("calls",), _CALLS)
        raise Fault(f"this call has no `{name}`")

    def _each(self, name: str, fact: Fact) -> Value:
        assert fact.each
        collection = fact.each.evaluate(self)
        if type(collection) is Unknown:
            return Unknown(Gap((name,), Source()), collection.gaps)
        items, limit = elements(collection), self._case.policy.recovery.max_each
        if len(items) > limit:
            note = f"It takes {len(items)} lookups, and `recovery.max_each` allows {limit}"
            return Unknown(Gap((name,), Source(note=note)))
        return [self._looked_up(name, fact, _WithItem(self, item)) for item in items]

    def _looked_up(self, name: str, fact: Fact, variables: dict[str, Value]) -> Value:
        args = {key: _argument(value.evaluate(variables)) for key, value in (fact.arguments or {}).items()}
        if unknown := unknown_among(*args.values()):
            return Unknown(Gap((name,), Source()), unknown.gaps)
        since = self._case.time - fact.lifetime
        results = [self._case.evidence.facts.result(tool, args, since) for tool in fact.sources]
        lookups = tuple(
            Lookup(tool, args) for tool, run in zip(fact.sources, results, strict=True) if not run
        )
        answered = [run for run in results if run]
        note = f"{' and '.join(run.call.tool for run in answered)} answered without it" if answered else ""
        source = Source(optional=fact.optional_paths, lookups=lookups, note=note)
        return lift(_merged(answered), (name,), source)

    def _observed(self, name: str, fact: Fact) -> Value:
        tools, value = " or ".join(fact.sources), None
        for tool in fact.sources:
            results: Any = self._case.evidence.facts.results(tool, self._case.time - fact.lifetime)
            with closing(results):
                for run in results:
                    if _conflict(value, run.value):
                        return Unknown(Gap((name,), Source(note=f"The results of {tools} conflict")))
                    value = _merge(value, run.value)
        return lift(
            value, (name,), Source(optional=fact.optional_paths, note=f"Only a result of {tools} gives it")
        )


class _WithItem(dict[str, Value]):
    def __init__(self, scope: Scope, item: Value) -> None:
        super().__init__(item=item)
        self._scope = scope

    def __missing__(self, name: str) -> Value:
        return self._scope[name]


def _argument(value: Value) -> Value:
    plain = concrete(value)
    if hasattr(plain, "isoformat"):
        return plain.isoformat()
    return str(plain) if type(plain) is Bare else plain


def _merged(runs: list[Execution]) -> Json:
    value = None
    for run in sorted(runs, key=lambda run: run.tick):
        # A write often answers "done", and a failed source with a sentence. Neither erases a record.
        if isinstance(run.value, dict) or not isinstance(value, dict):
            value = _merge(value, run.value)
    return value


def _merge(older: Json, newer: Json) -> Json:
    if isinstance(older, dict) and isinstance(newer, dict):
        return older | {key: _merge(older.get(key), value) for key, value in newer.items()}
    return older if newer is None else newer


def _conflict(a: Json, b: Json) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        return any(_conflict(a[key], b[key]) for key in a.keys() & b.keys())
    return a is not None and b is not None and bool(a != b)
