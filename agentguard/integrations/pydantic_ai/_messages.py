"""Pydantic AI's messages as entries of a history."""

from collections.abc import Iterator
from typing import Any

from pydantic_ai import messages

from agentguard._core import Call, JsonObject
from agentguard._core.evidence import Message
from agentguard._core.evidence.results import as_evidence
from agentguard._runtime.run import HistoryEntry, Recalled, without_user
from agentguard.integrations._content import attachments, other_text, words_of

_OUTPUT_ACCEPTED = "Final result processed."
"""The reply to the call that gives a run's structured output. The next run's prompt is merged into its request."""


def history(given: list[messages.ModelMessage]) -> Iterator[HistoryEntry]:
    """What was said in a message history, and all else that the model reads in it."""
    calls: dict[str, Call] = {}
    for message in given:
        if isinstance(message, messages.ModelResponse):
            for call in message.tool_calls:
                calls[call.tool_call_id] = Call(call.tool_name, call.args_as_dict(), call.tool_call_id)
            yield from provider_results(message)
            yield Message("assistant", message.text or "")
        else:
            yield from _request(message, calls)


def _request(request: messages.ModelRequest, calls: dict[str, Call]) -> Iterator[HistoryEntry]:
    """The entries of one request. A prompt beside a tool's result may be the tool's `content`, so it is untrusted."""
    results = [part.content for part in request.parts if isinstance(part, messages.ToolReturnPart)]
    for part in request.parts:
        if isinstance(part, messages.UserPromptPart):
            if not results:
                yield from prompt(part.content)
            elif results == [_OUTPUT_ACCEPTED]:  # Any tool could say so, so the prompt is not trusted either.
                yield from without_user(prompt(part.content))
            else:
                yield other_text(blocks(part.content))
        elif isinstance(part, messages.ToolReturnPart | messages.RetryPromptPart) and part.tool_name:
            call = calls.get(part.tool_call_id, Call(part.tool_name, {}, part.tool_call_id))
            succeeded = isinstance(part, messages.ToolReturnPart) and part.outcome == "success"
            yield Recalled(call, part.content, error=not succeeded)


def prompt(content: Any) -> list[HistoryEntry]:
    """The user's words, and what they attached."""
    given = blocks(content)
    return [Message("user", words_of(given)), *attachments(given)]


def provider_results(response: messages.ModelResponse) -> Iterator[Recalled]:
    """What the provider's own tools gave within a response, and the sources that it cites."""
    arguments = {}
    for part in response.parts:
        if isinstance(part, messages.NativeToolCallPart):
            arguments[part.tool_call_id] = part.args_as_dict()
        elif isinstance(part, messages.NativeToolReturnPart):
            content, _ = as_evidence(part.content, False)
            yield other_text(content, arguments.get(part.tool_call_id))
        elif isinstance(part, messages.TextPart):
            for citation in part.citations or ():
                for source in citation.sources:
                    url = getattr(source, "url", None)
                    yield other_text([url, source.title, source.excerpts], {"url": url})


def blocks(content: Any) -> list[JsonObject]:
    """A prompt's content as content blocks."""
    parts = [content] if isinstance(content, str) else content
    return [_block(part) for part in parts if not isinstance(part, messages.CachePoint)]


def _block(part: Any) -> JsonObject:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if isinstance(part, messages.TextContent):
        return {"type": "text", "text": part.content}
    if isinstance(part, messages.BinaryContent):
        return {"type": "file", "mime_type": part.media_type, "base64": part.base64}
    return {"type": "file"}  # A URL or an upload, which only the provider reads.
