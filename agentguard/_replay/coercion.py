"""A model's arguments as a tool's own validation would leave them: `"5"` is 5 where the schema wants a number."""

from contextlib import suppress
from functools import cache

from pydantic import TypeAdapter, ValidationError

from agentguard._core import Json, JsonObject

_TYPES: dict[str, type] = {"integer": int, "number": float, "boolean": bool}
_FITS = {str: {"string"}, bool: {"boolean"}, int: {"integer", "number"}, float: {"integer", "number"}}
_MAX_FORMS = 100
_adapter = cache(TypeAdapter)


def coerced(value: Json, schema: Json, root: JsonObject) -> Json:
    """The value with the types that its schema wants.

    What does not fit stays as it is, for the rules to refuse.
    """
    if not (forms := _forms(schema, root)):
        return value
    if isinstance(value, dict):
        return {
            key: coerced(child, [_field(form, key) for form in forms], root) for key, child in value.items()
        }
    if isinstance(value, list):
        items = [form.get("items") for form in forms]
        return [coerced(child, items, root) for child in value]
    types = [kind for form in forms for kind in _listed(form.get("type")) if isinstance(kind, str)]
    if type(value) in _FITS and _FITS[type(value)].isdisjoint(types):
        for kind in filter(_TYPES.__contains__, types):
            with suppress(ValidationError):
                return _adapter(_TYPES[kind]).validate_python(value)
    return value


def _forms(schema: Json, root: JsonObject) -> list[dict[str, Json]]:
    """The schema, or schemas, with all that they offer as alternatives or refer to."""
    forms = [form for form in _listed(schema) if isinstance(form, dict)][:_MAX_FORMS]
    for form in forms:
        further = [part for key in ("anyOf", "oneOf", "allOf") for part in _listed(form.get(key))]
        if "$ref" in form:
            target: Json = root
            for key in str(form["$ref"]).split("/")[1:]:
                target = target.get(key) if isinstance(target, dict) else None
            further.append(target)
        forms += [part for part in further if isinstance(part, dict)][: _MAX_FORMS - len(forms)]
    return forms


def _field(form: JsonObject, key: str) -> Json:
    """The schema of one property of an object."""
    properties = form.get("properties")
    known = isinstance(properties, dict) and key in properties
    return form["properties"][key] if known else form.get("additionalProperties")


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]
