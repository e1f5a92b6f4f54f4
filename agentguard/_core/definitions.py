"""Tool definitions in OpenAI's, Anthropic's and MCP's forms."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict
from functools import lru_cache

from agentguard._core import Candidate, Effect, InputError, Json, JsonObject, ToolSpec
from agentguard._core.data import canonical, to_data


def read_definition(definition: Json, server: str | None = None) -> ToolSpec:
    """A definition in any of these forms as a spec. Raises `InputError` if it has no name."""
    if isinstance(definition, Mapping) and isinstance(definition.get("function"), Mapping):
        definition = definition["function"]
    if not isinstance(definition, Mapping) or not isinstance(definition.get("name"), str):
        raise InputError("a tool definition must be an object with a `name`.")
    return ToolSpec(
        name=definition["name"],
        description=str(definition.get("description") or ""),
        parameters=_object(definition, "parameters", "inputSchema", "input_schema") or {},
        output=_object(definition, "outputSchema", "output_schema"),
        hints=wire_hints(_object(definition, "annotations") or {}),
        server=server,
    )


def wire_hints(annotations: JsonObject) -> dict[str, Json]:
    """MCP's hints under their wire names, from either those or the SDK's snake_case ones."""
    names = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
    given = {str(key).replace("_", "").lower(): value for key, value in annotations.items()}
    return {name: given[name.lower()] for name in names if isinstance(given.get(name.lower()), bool)}


def _object(definition: JsonObject, *keys: str) -> JsonObject | None:
    """The first of these keys' values that is an object."""
    return next((definition[key] for key in keys if isinstance(definition.get(key), Mapping)), None)


@lru_cache(maxsize=4096)
def definition_digest(spec: ToolSpec) -> str:
    """What `pin.definition` holds: a digest of all that a model or the guard reads about the tool."""
    parts = to_data([spec.name, spec.description, spec.parameters, spec.output, spec.hints])
    return "sha256:" + hashlib.sha256(canonical(parts).encode()).hexdigest()


def spec_to_json(spec: ToolSpec) -> dict[str, Json]:
    """A spec as the audit log keeps it."""
    return asdict(spec) | {"candidates": [asdict(candidate) for candidate in spec.candidates]}


def spec_from_json(data: JsonObject) -> ToolSpec:
    candidates = tuple(
        Candidate(**{**each, "effects": tuple(each.get("effects", ()))}) for each in data["candidates"]
    )
    return ToolSpec(**{**data, "effect": data["effect"] and Effect(data["effect"]), "candidates": candidates})
