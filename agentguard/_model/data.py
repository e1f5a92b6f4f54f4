"""Python values as JSON data."""

import dataclasses
import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from enum import Enum

from agentguard._model.calls import Json
from agentguard._model.errors import InputError

MAX_DEPTH = 64
MAX_VALUES = 2_000_000
MASK_MARK = "[masked:"
"""How the stand-in for a secret begins, in logs and checkpoints."""

_SCALARS = frozenset({str, int, float, bool, type(None)})


def to_data(value: object) -> Json:
    """A private copy of `value`, made of JSON's types. Raises `InputError` past the limits."""
    if (
        type(value) is dict
        and len(value) < 100
        and all(type(k) is str and type(v) in _SCALARS for k, v in value.items())
    ):
        return value.copy()
    left = MAX_VALUES

    def convert(item: object, depth: int) -> Json:
        nonlocal left
        if type(item) in _SCALARS:
            return item
        if depth >= MAX_DEPTH:
            raise InputError(f"it is nested more than {MAX_DEPTH} levels deep")
        if not isinstance(item, Mapping | list | tuple | set | frozenset):
            return convert(_simplify(item), depth + 1)
        left -= len(item)
        if left < 0:
            raise InputError(f"it has more than {MAX_VALUES:,} values")
        if isinstance(item, Mapping):
            return {str(key): convert(child, depth + 1) for key, child in item.items()}
        return [convert(child, depth + 1) for child in item]

    return convert(value, 0)


def _simplify(item: object) -> object:
    from pydantic import BaseModel
    from pydantic_core import to_jsonable_python

    if isinstance(item, Enum):
        return item.value
    if isinstance(item, Decimal):
        return float(item)
    if isinstance(item, BaseModel):
        return dict(item)
    if dataclasses.is_dataclass(item):
        return {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
    if isinstance(item, bytes):
        return item.decode(errors="replace")
    return to_jsonable_python(item, fallback=_describe)


def _describe(item: object) -> object:
    """An object of no known kind: its plain public attributes, or else its text."""
    attributes = getattr(item, "__dict__", {})
    plain = {k: v for k, v in attributes.items() if type(v) in _SCALARS and not k.startswith("_")}
    return plain or str(item)


def canonical(value: Json) -> str:
    """The same text for equal data."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def scalars(value: Json) -> Iterator[Json]:
    """Every value inside `value` that is no list or object."""
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from scalars(child)
    else:
        yield value


class Bare(str):
    """A whole result such as `42`, whose text does not say if the tool gave a string or a number."""

    __slots__ = ()

    @property
    def parsed(self) -> Json:
        return json.loads(self)
