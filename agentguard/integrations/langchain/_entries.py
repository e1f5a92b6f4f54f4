"""How an event is written in a ledger: as JSON text, which any saver can store.

Content that the thread's messages hold is not copied. The entry has its digest under `refs`. `plain` says
whether the event is free of secrets, so that restoring it need not look for any.
"""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from agentguard._core import Json, JsonObject
from agentguard._core.data import MASK_MARK, canonical
from agentguard._core.evidence.events import as_lost
from agentguard._core.evidence.results import as_evidence
from agentguard.integrations._content import attachments, provider_results
from agentguard.integrations.langchain._implementation import result_of

CONTENT = ("text", "result", "beside")
"""The fields of an event that a message may hold."""


def digest(content: Json) -> str:
    """What an entry calls this content."""
    kind, text = ("t", content) if isinstance(content, str) else ("d", canonical(content))
    return kind + hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


class Contents:
    """Finds what messages hold, by digest. Each message is read once."""

    def __init__(self) -> None:
        self._read: dict[int, tuple[BaseMessage, object, dict[str, Json]]] = {}

    def of(self, messages: Sequence[BaseMessage]) -> dict[str, Json]:
        found: dict[str, Json] = {}
        for message in messages:
            if message.content or isinstance(message, ToolMessage):
                known = self._read.get(id(message))
                if known is None or known[1] is not message.content:
                    held = {digest(content): content for content in _contents(message)}
                    known = self._read[id(message)] = message, message.content, held
                found |= known[2]
        return found

    def messages(self) -> list[BaseMessage]:
        """All that have been read."""
        return [message for message, _, _ in self._read.values()]


def _contents(message: BaseMessage) -> Iterator[Json]:
    """Each part of a message that an event may record."""
    if isinstance(message, ToolMessage):
        yield from (as_evidence(part, False)[0] for part in result_of(message) if part is not None)
    elif isinstance(message.content, str):
        yield message.content
    else:
        yield str(message.text)
        blocks = message.content_blocks
        is_reply = isinstance(message, AIMessage)
        for recalled in provider_results(blocks) if is_reply else attachments(blocks, from_user=True):
            yield as_evidence(recalled.result, False)[0]


def encode(event: JsonObject, refs: Mapping[str, str]) -> str:
    """The entry for a masked event, with these digests in place of their fields."""
    kept = {name: value for name, value in event.items() if name not in refs and name != "id"}
    return json.dumps(kept | {"refs": refs} if refs else kept, separators=(",", ":"))


def decode(key: str, entry: str | JsonObject) -> dict[str, Json]:
    """The event in an entry, still with its `refs`. In format 1, an entry is the event itself."""
    if not isinstance(entry, str):
        return {**entry, "plain": False} if MASK_MARK in str(entry) else dict(entry)
    event: dict[str, Json] = json.loads(entry)
    event["id"] = key
    return event


def resolve(event: dict[str, Json], contents: Mapping[str, Json]) -> None:
    """Put back what an event refers to. If the thread no longer holds that, the event is marked `lost`."""
    for name, ref in event.pop("refs", {}).items():
        if ref in contents:
            event[name] = contents[ref]
        else:
            event |= as_lost(event)
            return


def savable(value: Json) -> Json:
    """The value with text in place of each part that a saver would refuse or change."""
    if isinstance(value, dict):
        return {savable(name): savable(child) for name, child in value.items()}
    if isinstance(value, list):
        return [savable(child) for child in value]
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    too_large = isinstance(value, int) and not -(2**63) <= value < 2**64
    return str(value) if too_large or (isinstance(value, float) and not math.isfinite(value)) else value
