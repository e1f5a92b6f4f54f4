"""The kind of action that a tool's definition speaks of.

The name, the description and the schemas each give evidence, which is plain or only suggestive:

1. A plain verb of action in the name makes the tool effectful.
2. So does an action that the description states, or a safeguard such as `dry_run`.
3. Otherwise a plain verb of reading in the name, or one in both name and description, makes a read.
4. Otherwise it is a read if something suggests so and nothing suggests an action.
"""

from functools import lru_cache

from agentguard._core import ToolSpec
from agentguard._core.text import word_set
from agentguard._subjects.tools.descriptions import Description, read_description
from agentguard._subjects.tools.names import Name, read_name
from agentguard._subjects.tools.schemas import Schema, read_schema
from agentguard._subjects.tools.verbs import CHANGE, READ, Kind, strictest_kind

__all__ = ["CHANGE", "READ", "kind_of"]

_GRAVE_VERBS = word_set("delete destroy erase wipe purge terminate pay charge refund withdraw")
"""Verbs with which a description sharpens a name that only says `reset` or `create`."""


@lru_cache(maxsize=4096)
def kind_of(spec: ToolSpec) -> Kind | None:
    """What the tool does, or None if it is not understood. A description never outweighs a plain verb of action."""
    name, description = read_name(spec.name), read_description(spec.description)
    if _is_read(name, description, read_schema(spec)):
        return READ
    if description.opening and description.verb in name.candidates:  # `order_refund`: "Refunds an order"
        return description.opening
    if name.kind is CHANGE and description.is_plain and description.verb in _GRAVE_VERBS:
        return description.opening
    if name.kind not in (None, READ):
        return name.kind
    return strictest_kind(kind for kind in (description.opening, description.further) if kind is not READ)


def _is_read(name: Name, description: Description, schema: Schema) -> bool:
    """Whether the evidence shows that the tool only reads."""
    name_acts = name.kind not in (None, READ)
    if (name_acts and name.is_plain) or description.further or schema.has_safeguard:
        return False
    if description.opening not in (None, READ):
        # With `get_order`, "Order details by id" opens with a noun.
        return name.kind is READ and name.is_plain and not description.is_plain
    if name.kind is READ and (name.is_plain or description.opening is READ):
        return True
    if schema.suggests_action:
        return False
    if description.opening is READ:
        return True
    if description.suggests_action:
        return False
    if name_acts:
        return name.is_topic and description.suggests_read
    # In `track_usage`: "Track usage", the repeated word may be a verb that is not known.
    is_topic = name.is_topic and description.verb.removesuffix("s") not in name.candidates
    return name.kind is READ or is_topic or description.suggests_read or schema.suggests_read
