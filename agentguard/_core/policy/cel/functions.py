"""The functions that rules may call: a few of our own, and the CEL library's."""

from collections.abc import Callable
from datetime import datetime, timedelta, tzinfo
from enum import Enum
from functools import lru_cache, partial
from typing import Any
from zoneinfo import ZoneInfo

from agentguard._core.data import scalars
from agentguard._core.policy.cel.operators import OPERATORS, unquoted
from agentguard._core.policy.cel.syntax import environment
from agentguard._core.policy.cel.values import (
    EvaluationError,
    Value,
    as_collection,
    concrete,
    elements,
    kind,
    raw,
    unknown_among,
)

_MAX_REPLACED = 10_000_000
_HINTS = {
    "duration": "; its largest unit is the hour, so write 72h for three days",
    "timestamp": "; for a time with no zone, use time(text, zone)",
}


class CelType(Enum):
    """What `type(x)` gives, under the names that expressions use."""

    bool = bool
    bytes = bytes
    double = float
    int = int
    list = list
    map = dict
    null_type = type(None)
    string = str


def _type(value: Value) -> Value:
    try:
        return CelType(type(unquoted(value)))
    except ValueError:
        raise EvaluationError(f"`type` has no name for {kind(value)}") from None


def _size(value: Value) -> Value:
    data = raw(value)
    if not isinstance(data, str | bytes | list | dict | None):
        raise EvaluationError(f"{kind(data)} has no size")
    return len(data or ())


def _sum(values: Value) -> Value:
    total = 0
    for item in elements(values):
        total = OPERATORS["_+_"](total, item)
    return total


def _flatten(lists: Value) -> Value:
    parts = [as_collection(part) for part in elements(lists)]
    return unknown_among(*parts) or [item for part in parts for item in elements(part)]


def _zip(left: Value, right: Value) -> Value:
    try:
        return [list(pair) for pair in zip(elements(left), elements(right), strict=True)]
    except ValueError:
        raise EvaluationError("`zip` needs two lists of one length") from None


def _time(text: str, zone: str) -> datetime:
    """An ISO 8601 date or time. The zone applies only if the text names none."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise EvaluationError(f"{text[:40]!r} is no ISO 8601 date or time") from None
    offset = moment.utcoffset()
    if offset is None:
        offset = moment.replace(tzinfo=time_zone(zone)).utcoffset() or timedelta(0)
    try:
        return (moment.replace(tzinfo=None) - offset).replace(tzinfo=time_zone("+00:00"))
    except OverflowError:
        raise EvaluationError(f"{text!r} is out of range") from None


@lru_cache(maxsize=256)
def time_zone(name: str) -> tzinfo | None:
    """The zone for a name such as Europe/Paris, or for an offset such as -05:00."""
    try:
        return datetime.strptime(name, "%z").tzinfo if name.startswith(("+", "-")) else ZoneInfo(name)
    except (ValueError, KeyError, OSError):
        raise EvaluationError(
            f"{name[:40]!r} is no time zone; write one like Europe/Paris or -05:00"
        ) from None


def _on_text(apply: Callable[[str, str], Value], *values: Value) -> Value:
    """Apply a function to operands that must all be text."""
    texts = [raw(value) for value in values]
    if wrong := [text for text in texts if not isinstance(text, str)]:
        raise EvaluationError(f"expected text, found {kind(wrong[0])}")
    return apply(*texts)


_OWN: dict[str, Callable[..., Value]] = {
    "contains": partial(_on_text, str.__contains__),
    "dyn": lambda value: value,
    "endsWith": partial(_on_text, str.endswith),
    "flatten": _flatten,
    "size": _size,
    "startsWith": partial(_on_text, str.startswith),
    "sum": _sum,
    "time": partial(_on_text, _time),
    "type": _type,
    "zip": _zip,
}


def call(name: str, method: bool, *values: Value) -> Value:
    """Call a named function, ours or the library's. An unknown operand makes the result unknown."""
    if name in ("size", "sum", "flatten", "zip"):
        values = tuple(map(as_collection, values))
    if unknown := unknown_among(*values):
        return unknown
    if name in _OWN:
        return _OWN[name](*values)
    plain = [concrete(value) for value in values]
    return unknown_among(*plain) or _call_library(name, method, plain)


def _call_library(name: str, method: bool, values: list[Value]) -> Value:
    """Have the CEL library evaluate one function on plain values."""
    if any(isinstance(text, str) and "\0" in text for text in scalars(values)):
        # The library would stop at it.
        raise EvaluationError(f"`{name}` cannot read text with a NUL character")
    match name, values:
        case "replace", [str(text), str(old), str(new), *_] if text.count(old) * len(new) > _MAX_REPLACED:
            raise EvaluationError(f"`replace` would write more than {_MAX_REPLACED:,} characters")
    data: dict[str, Value] = {}
    spelled = []
    for position, value in enumerate(values):
        variable = f"a{position}"
        if isinstance(value, datetime):  # The library takes times only as text.
            data[variable], variable = value.isoformat(), f"timestamp({variable})"
        elif isinstance(value, timedelta):
            data[variable], variable = f"{value.total_seconds():f}s", f"duration({variable})"
        else:
            data[variable] = str(value) if isinstance(value, str) else value
        spelled.append(variable)
    text = f"{spelled.pop(0)}.{name}" if method else name
    try:
        result = _program(f"{text}({', '.join(spelled)})", frozenset(data)).eval(data=data)
        answer = result.plain_value()
    except (RuntimeError, ValueError, OverflowError):
        raise EvaluationError(f"`{name}` cannot take {' and '.join(map(kind, values))}") from None
    if result.type().name() == "ERROR":
        raise EvaluationError(
            f"`{name}` failed: {str(answer).partition(': ')[2] or answer}{_HINTS.get(name, '')}"
        )
    return answer


@lru_cache(maxsize=512)
def _program(text: str, names: frozenset[str]) -> Any:
    return environment(names).compile(text)
