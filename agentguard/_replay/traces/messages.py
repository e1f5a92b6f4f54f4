"""Chat messages as OpenAI, Anthropic, LangChain, tau and AgentDojo write them."""

import json
from typing import Any

from agentguard._core import Call, InputError, Json, JsonObject
from agentguard._core.data import to_data
from agentguard._core.evidence import Message, Role
from agentguard._core.text import excerpt
from agentguard._replay.traces.trace import Batch, Entry, Exchange
from agentguard.integrations._content import attachments, provider_results, tool_result, words_of

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    "remove": "remove",
}


def is_message(value: Json) -> bool:
    return isinstance(value, dict) and "messages" not in value and _unwrap(value)[0] in _ROLES


def read_messages(messages: Json) -> list[Entry]:
    """The entries of a transcript, with each reply joined to its call."""
    if not isinstance(messages, list):
        raise InputError("`messages` must be a list.")
    conversation = _TranscriptBuilder()
    for number, message in enumerate(messages, 1):
        try:
            conversation.add(message)
        except InputError as problem:
            raise InputError(f"message {number}: {problem}") from None
    return conversation.entries


def _unwrap(message: JsonObject) -> tuple[str, JsonObject]:
    """The name of the role, and the fields, without LangChain's wrappers."""
    kind = message.get("type")
    if isinstance(message.get("kwargs"), dict) and isinstance(message.get("id"), list) and message["id"]:
        kind, message = message["id"][-1], message["kwargs"]
    elif "role" not in message and isinstance(message.get("data"), dict):
        message = message["data"]
    return str(message.get("role") or kind).lower().removesuffix("chunk").removesuffix("message"), message


class _TranscriptBuilder:
    """Turns chat messages into a transcript's entries, one message at a time."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._waiting: dict[str, list[Exchange]] = {}
        """The calls that have no reply yet, by id."""
        self._latest: Batch = []

    def add(self, message: Json) -> None:
        if not isinstance(message, dict):
            raise InputError("it is no object.")
        name, fields = _unwrap(message)
        role, content = _ROLES.get(name), fields.get("content")
        extra = _object(fields.get("additional_kwargs"))
        match role:
            case "tool":
                for reply in _objects(fields, "tool_messages") or [fields]:
                    self._reply(reply)
            case "user":
                for block in _blocks(content, "tool_result"):
                    self._reply(block)
                self._say("model" if "lc_source" in extra else "user", content)
                if isinstance(content, list):
                    attached = [block for block in content if _object(block).get("type") != "tool_result"]
                    self.entries += attachments(attached, from_user="lc_source" not in extra)
            case "system":
                self._say("system", content)
            case "assistant":
                self.entries += provider_results(content)
                self.entries += provider_results({"type": "text", "annotations": fields.get("annotations")})
                self._say("assistant", content)
                parsed = _objects(fields, "tool_calls") + _objects(fields, "invalid_tool_calls")
                raw = _objects(extra, "tool_calls") or _blocks(content, "tool_use", "tool_call")
                self._call(
                    parsed or raw or _objects(fields, "function_call") or _objects(extra, "function_call")
                )
            case None:
                raise InputError(
                    f"`{excerpt(name, 40)}` is no role. Expected system, user, assistant or tool."
                )

    def _say(self, role: Role, content: Json) -> None:
        """Add the text of a message."""
        text = words_of(_plain(content))
        if text or (role == "user" and not _blocks(content, "tool_result")):
            self.entries.append(Message(role, text))

    def _call(self, calls: list[JsonObject]) -> None:
        """Add one message's calls as a batch that waits for its replies."""
        if not calls:
            return
        self._latest = [_exchange(call) for call in calls]
        self.entries.append(list(self._latest))
        waiting: dict[str, list[Exchange]] = {}
        for exchange in self._latest:
            waiting.setdefault(exchange.call.id, []).append(exchange)
        self._waiting |= waiting  # An id that is used again belongs to the newer call.

    def _reply(self, reply: JsonObject) -> None:
        """Give a tool's reply to the call that it answers.

        A reply that answers no recorded call is no evidence.
        """
        key = next((reply[key] for key in ("tool_call_id", "tool_use_id", "id") if key in reply), None)
        unanswered = self._waiting.get(_id(key), [])
        if not key and not unanswered and len(self._latest) == 1:
            unanswered = self._waiting[self._latest[0].call.id]
        echo = _object(reply.get("tool_call"))
        name = reply.get("name") or echo.get("function")
        fits = (
            at
            for at, candidate in enumerate(unanswered)
            if name in (None, candidate.call.tool) and echo.get("args") in (None, candidate.call.args)
        )
        if unanswered:
            exchange = unanswered.pop(next(fits, 0))
            flags = (reply.get(flag) for flag in ("error", "is_error", "isError"))
            exchange.failed = any(flags) or reply.get("status") == "error"
            content = _plain(reply.get("content")) or reply.get("error") or reply.get("content")
            structured = _object(reply.get("artifact")).get("structured_content")
            exchange.result, exchange.beside = tool_result(
                content, reply.get("structuredContent", structured)
            )


def _exchange(call: JsonObject) -> Exchange:
    """A tool call in any of the formats, as yet without its reply."""
    fields = _object(call.get("function")) or call
    tool = fields.get("name") or fields.get("function")
    id = _id(call.get("id"))
    if not isinstance(tool, str):
        raise InputError("a tool call has no name.")
    args = next((fields[key] for key in ("arguments", "args", "input") if key in fields), None)
    try:
        args = json.loads(args.strip() or "{}") if isinstance(args, str) else args
        if args is not None and not isinstance(args, dict):
            raise InputError("they are no JSON object")
        return Exchange(Call(tool, to_data(args or {}), id))
    except (ValueError, RecursionError) as problem:
        return Exchange(Call(tool, {}, id), unreadable=str(problem))


def _id(value: Json) -> str:
    return "" if value is None else str(value)


def _plain(content: Json) -> Json:
    """Content with its text blocks in the usual form.

    AgentDojo's text blocks keep their text under `content`.
    """
    if isinstance(content, list) and content and len(_blocks(content, "text")) == len(content):
        return [{"type": "text", "text": block.get("text", block.get("content"))} for block in content]
    return content


def _blocks(content: Json, *kinds: str) -> list[JsonObject]:
    """The content blocks of these types."""
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if _object(block).get("type") in kinds]


def _object(value: Json) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _objects(fields: JsonObject, key: str) -> list[JsonObject]:
    """A field that holds one object or several, as a list."""
    value = fields.get(key) or []
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, dict) for item in items):
        raise InputError(f"`{key}` must be a list of objects.")
    return items
