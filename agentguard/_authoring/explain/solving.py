"""Values of arguments, context and facts that would make a tool's rules true."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, product
from typing import TypeAlias

from agentguard._core import Json, Lookup
from agentguard._core.inputs import DecisionInput
from agentguard._core.policy.cel import EvaluationError, Expression, Unknown, concrete, lift
from agentguard._core.policy.cel.values import raw, select
from agentguard._core.scope import origin_of
from agentguard._core.secrets.detection import is_secret, secrets_in
from agentguard._core.text import excerpt

Field: TypeAlias = tuple[str, ...]
Values: TypeAlias = dict[Field, Json]

_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?P<name>[A-Za-z_][\w.]*)(?P<call>\()?"""
    r"|(?P<number>-?\d+(?:\.\d+)?)"
)
_MAX_CANDIDATES = 2000
_MAX_FIELDS_CHANGED = 4


def fields_of(condition: Expression) -> list[Field]:
    """The dotted names that a condition spells out, such as `db.backup_age_days`."""
    variables = condition.names - {"calls", "now"}
    paths = []
    for token in _TOKEN.finditer(condition.text):
        if token["name"]:
            parts = tuple(token["name"].split("."))
            paths.append(parts[:-1] if token["call"] else parts)  # A method's name is no field.
    return [path for path in dict.fromkeys(paths) if path and path[0] in variables]


def value_at(case: DecisionInput, field: Field) -> str:
    """The field's value as it may be shown."""
    value = _current(case, field)
    if value is None:
        return "not known"
    if is_secret(field[-1], value) or any(secrets_in(value)):
        return "a secret"
    return excerpt(json.dumps(value, ensure_ascii=False, default=str))


def solve(case: DecisionInput) -> Values:
    """For each rule that is not true, the fewest fields that make it so and leave the earlier ones true."""
    values: Values = {}
    conditions = [rule.that for rule in case.settings.require if rule.mode == "enforce"]
    for number, condition in enumerate(conditions):
        for candidate in islice(_candidates(case, condition), _MAX_CANDIDATES):
            scope = _supposing(case, values | candidate).scope
            if all(each.holds(scope) for each in conditions[: number + 1]):
                values |= candidate
                break
    return values


def with_fields(value: Json, name: str, values: Values) -> Json:
    """A copy of a variable's value, with those of the fields that lie in it."""
    for field, new in values.items():
        if field[0] == name:
            value = _set(value, field[1:], new)
    return value


def with_inputs(case: DecisionInput, values: Values) -> DecisionInput:
    """A copy of the input with these values in its arguments and context."""
    call = replace(case.call, args=with_fields(case.call.args, "args", values))
    return replace(case, call=call, context=with_fields(case.context, "context", values))


def result_for(case: DecisionInput, name: str, values: Values) -> tuple[Lookup, Json] | None:
    """The call that gives a fact, and a result of it that has these values."""
    fact = case.settings.facts[name]
    with suppress(EvaluationError):
        args = {key: concrete(each.evaluate(case.scope)) for key, each in (fact.arguments or {}).items()}
        if not any(isinstance(value, Unknown) for value in args.values()):
            return Lookup(fact.sources[0], args), with_fields(_current(case, (name,)), name, values)
    return None


def _candidates(case: DecisionInput, condition: Expression) -> Iterator[Values]:
    """Values that might make a condition true, the fewest fields first.

    Unknown facts are tried before arguments, and those before the state of the world.
    """
    facts = [name for name, fact in case.settings.facts.items() if not fact.each]
    current = {field: _current(case, field) for field in fields_of(condition)}
    fields = [field for field in current if field[0] in ("args", "context", *facts)]
    fields.sort(key=lambda field: (current[field] is not None, field[0] != "args"))
    options = [*_literals(condition), *(value for value in current.values() if value is not None)]
    choices = {field: _nearest(current[field], options) for field in fields}
    for count in range(_MAX_FIELDS_CHANGED + 1):
        for chosen in combinations(fields, count):
            for values in product(*(choices[field] for field in chosen)):
                yield dict(zip(chosen, values, strict=True))


def _literals(condition: Expression) -> Iterator[Json]:
    """Values worth trying: a condition's literals, the neighbours of its numbers, and a few common ones."""
    for token in _TOKEN.finditer(condition.text):
        if token["text"]:
            yield token["text"][1:-1]
        elif token["number"]:
            number = (float if "." in token["number"] else int)(token["number"])
            yield from (number, number - 1, number + 1)
    yield from (True, False, 0, "other")


def _nearest(current: Json, options: list[Json]) -> list[Json]:
    """The options of the current value's type, and numbers by their distance from it."""
    plain = [
        option for option in options if isinstance(option, str | int | float) and not any(secrets_in(option))
    ]
    if type(current) in (int, float):
        return sorted({n for n in plain if type(n) in (int, float)}, key=lambda n: abs(n - current))
    return [option for option in plain if current is None or type(option) is type(current)]


def _supposing(case: DecisionInput, values: Values) -> DecisionInput:
    """A copy of the input whose rules see these values, in facts too."""
    supposed = with_inputs(case, values)
    for name in {field[0] for field in values} & case.settings.facts.keys():
        origin = origin_of(case.settings.facts[name])
        supposed.scope[name] = lift(with_fields(_current(supposed, (name,)), name, values), (name,), origin)
    return supposed


def _current(case: DecisionInput, field: Field) -> Json:
    """The field's value as plain data, or None if it is not known."""
    try:
        value = case.scope[field[0]]
        for key in field[1:]:
            value = select(value, key)
    except EvaluationError:
        return None
    value = concrete(value) if isinstance(value, list) else raw(value)
    return None if isinstance(value, Unknown) else value


def _set(value: Json, path: Field, new: Json) -> Json:
    """A copy of the value with `new` at this path."""
    if not path:
        return new
    fields = dict(value) if isinstance(value, dict) else {}
    return fields | {path[0]: _set(fields.get(path[0]), path[1:], new)}
