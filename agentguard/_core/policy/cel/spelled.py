"""Numbers and times that are written as text, compared by their value."""

import re
from datetime import datetime, time
from decimal import Decimal

from agentguard._core.policy.cel.values import EvaluationError, Value

_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TIME_OF_DAY = re.compile(r"\d\d:\d\d")
_DIGIT = re.compile(r"\d")


def ordered(a: str, b: str) -> tuple[Value, Value]:
    """Two texts as values that can be ordered. Text with a digit is ordered by its value or not at all."""
    if not (_DIGIT.search(a) or _DIGIT.search(b)):
        return a, b
    first, second = _value(a), _value(b)
    if first is None or type(first) is not type(second):
        raise EvaluationError(
            "text with digits is ordered only if both sides are plain numbers, or both ISO 8601 times; "
            "take out the number and use double(text), or use time(text, zone)"
        )
    _require_like_zones(first, second)
    return first, second


def same(a: str, b: str) -> bool:
    """Whether two texts are equal. Two times are if they are the same moment."""
    if a == b:
        return True
    first = _value(a)
    second = None if first is None else _value(b)
    if second is None or type(first) is not type(second):
        return False
    if not isinstance(first, Decimal):
        _require_like_zones(first, second)
        return bool(first == second)
    if first == second and "." in a + b:  # 1.10 is 1.1 as an amount, and not as a version. 007 is an id.
        raise EvaluationError(
            "two texts spell one number differently; compare double(text) for the value, or bytes(text) for the text"
        )
    return False


def long_number(value: Value) -> Value:
    """Text that spells a fraction too long for a float, as a number. A long `Decimal` is recorded that way."""
    if isinstance(value, str) and "." in value and _NUMBER.fullmatch(value):
        exact = Decimal(value)
        if exact != Decimal(repr(float(exact))):
            return exact
    return value


def _value(text: str) -> Decimal | datetime | time | None:
    if _NUMBER.fullmatch(text):
        return Decimal(text)
    try:
        if _DATE.match(text):
            return datetime.fromisoformat(text)
        return time.fromisoformat(text) if _TIME_OF_DAY.match(text) else None
    except ValueError:
        return None


def _require_like_zones(first: Value, second: Value) -> None:
    if not isinstance(first, Decimal) and (first.tzinfo is None) != (second.tzinfo is None):
        raise EvaluationError("only one of two times has a zone; use time(text, zone)")
