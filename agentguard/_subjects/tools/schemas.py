"""What a tool's input and output schemas suggest that it does."""

from collections.abc import Mapping
from dataclasses import dataclass

from agentguard._core import Json, JsonObject, ToolSpec
from agentguard._core.text import word_set, words
from agentguard._subjects.tools.names import read_name
from agentguard._subjects.tools.verbs import READ, Kind

SELECTORS = word_set("action method operation op command mode verb http_method")
"""Parameters that pick one of a tool's actions."""
OUTPUTS = word_set("output_path output_file output_filename output_dir save_to save_path save_as outfile")
"""Parameters that name a file to write."""
_SAFEGUARDS = word_set("confirm confirmed dry_run idempotency_key")
_CHANGES = OUTPUTS | word_set(
    "body content payload message value force overwrite enabled recipient recipients amount destination password"
)
_PAGING = word_set(
    "per_page page_size page_token next_cursor next_page_token has_more max_results num_results top_k sort_by order_by"
)
_NARROWING = word_set(
    "query q keyword keywords filter filters limit offset page cursor sort since until fields"
)


@dataclass(frozen=True, slots=True)
class Schema:
    """The evidence in a tool's schemas."""

    has_safeguard: bool
    """It takes `confirm`, `dry_run` or the like, which a read has no use for."""
    suggests_read: bool
    """It pages or filters results, or all the actions that it offers are reads."""
    suggests_action: bool
    """It takes something to write or send, or offers an action that is no read."""


def read_schema(spec: ToolSpec) -> Schema:
    """The evidence in the names of a tool's parameters and results, and in the choices of its `action`."""
    inputs = _properties(spec.parameters)
    offered = {kind for name in SELECTORS & inputs.keys() for kind in _kinds_offered(inputs[name])}
    pages = not _PAGING.isdisjoint([*inputs, *_properties(spec.output or {})])
    takes_change = any(name in _CHANGES or name.startswith("new_") for name in inputs)
    return Schema(
        has_safeguard=not _SAFEGUARDS.isdisjoint(inputs),
        suggests_read=pages or len(_NARROWING & inputs.keys()) > 1 or offered == {READ},
        suggests_action=takes_change or bool(offered - {READ, None}),
    )


def _properties(schema: JsonObject) -> dict[str, Json]:
    """An object's properties, by their names in snake case."""
    properties = schema.get("properties")
    if not isinstance(properties, Mapping):
        return {}
    return {"_".join(words(str(name))): value for name, value in properties.items()}


def _kinds_offered(selector: Json) -> set[Kind | None]:
    choices = selector.get("enum") if isinstance(selector, Mapping) else None
    return {read_name(str(choice)).kind for choice in choices} if isinstance(choices, list) else set()
