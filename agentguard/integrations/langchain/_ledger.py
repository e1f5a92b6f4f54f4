"""A conversation's events in the graph's state, so that evidence outlives summaries and the process.

The ledger maps each event's id to the event, masked and tagged with its caller, beside the keys `version`,
`conversation` and `heard`, which is the id of the last message that a run was started with.
"""

import secrets
from collections.abc import Iterator, Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from agentguard._core import Call, InputError, Json, JsonObject
from agentguard._core.data import MASK_MARK, scalars, to_data
from agentguard._core.evidence import Message
from agentguard._core.evidence.results import parse
from agentguard._core.secrets.detection import secrets_in
from agentguard._runtime.run import HistoryEntry, Recalled, without_user
from agentguard.integrations._content import attachments, provider_results
from agentguard.integrations.langchain._implementation import result_of
from agentguard.integrations.langchain._position import GraphPosition
from agentguard.integrations.langchain._runs import GraphRun

KEY = "agentguard_ledger"
VERSION = 1


def merge(old: JsonObject | None, new: JsonObject | None) -> dict[str, Json]:
    """The reducer of the ledger's channel."""
    return {**(old or {}), **(new or {})}


def opened() -> dict[str, Json]:
    """The ledger of a new conversation."""
    return {"version": VERSION, "conversation": secrets.token_hex(12)}


def restore(run: GraphRun, ledger: JsonObject) -> None:
    """Take in this caller's events that other processes recorded."""
    if ledger.get("version", VERSION) > VERSION:
        raise InputError("this thread was saved by a newer agentguard. Upgrade it to go on.")
    events = [
        event for key, event in ledger.items() if isinstance(event, dict) and key not in run.conversation
    ]
    run.conversation.restore(event for event in events if event["caller"] == run.caller)
    run.lacks_secrets |= any(MASK_MARK in str(event) for event in events)


def recall_secrets(run: GraphRun, messages: Sequence[BaseMessage]) -> None:
    """Learn the thread's secrets from its messages.

    The ledger's are masked, or another caller's, but the model still reads them there.
    """
    run.lacks_secrets, returned = False, set[str]()
    for message, call in _with_calls(messages):
        if isinstance(message, ToolMessage):
            own = set(map(str, scalars(dict(call.args))))
            for shown in result_of(message):
                returned |= set(secrets_in(parse(_data(shown)))) - own
        elif _is_langchains(message):
            returned.update(secrets_in(str(message.text)))
        else:
            run.conversation.masked({"text": str(message.text)})  # So that the log goes on masking them.
    run.conversation.recall_secrets(returned)


def unsaved(run: GraphRun, ledger: JsonObject) -> dict[str, Json]:
    """The events that this ledger lacks, those of lookups, subagents and calls that raised included."""
    events = run.conversation.unsaved(ledger, forget=not run.delegated)
    return {event["id"]: {**event, "caller": run.caller} for event in events}


def save(run: GraphRun, ledger: JsonObject, position: GraphPosition) -> None:
    """Add to this task's own writes, since a `Command` would hide the tool's message from other middleware.

    A call that is tried again adds to the same write, because two would change the shape of streamed updates.
    """
    if events := unsaved(run, ledger):
        if (key := (KEY, position.task)) not in position.memory:
            position.write(KEY, position.memory.setdefault(key, {}))
        position.memory[key].update(events)


def hear(
    run: GraphRun, messages: Sequence[BaseMessage], ledger: JsonObject | None, *, from_user: bool
) -> None:
    """Record the messages that a run was started with.

    If the thread has a ledger, its older messages were heard in their time, perhaps from another caller.
    """
    start = _first_new(messages, ledger.get("heard")) if ledger else 0
    history = [*_unanswered(messages[:start]), *_entries(messages[start:])]
    run.hear(history if from_user else without_user(history))


def _first_new(messages: Sequence[BaseMessage], heard: str | None) -> int:
    """The position after the agent last acted, and after the last message that was heard."""
    for at in reversed(range(len(messages))):
        if isinstance(messages[at], AIMessage | ToolMessage) or (heard and messages[at].id == heard):
            return at + 1
    return 0


def _unanswered(messages: Sequence[BaseMessage]) -> list[Message]:
    """The last thing that the agent said, unless the user has spoken since."""
    for message in reversed(messages):
        if isinstance(message, HumanMessage) and not _is_langchains(message):
            break
        if isinstance(message, AIMessage) and message.text.strip():
            return [Message("assistant", str(message.text))]
    return []


def _entries(messages: Sequence[BaseMessage]) -> Iterator[HistoryEntry]:
    """What was said in these messages, and all else that the model reads in them."""
    for message, call in _with_calls(messages):
        genuine = not _is_langchains(message)
        if isinstance(message, HumanMessage):
            yield Message("user" if genuine else "model", str(message.text))
            yield from attachments(message.content_blocks, from_user=genuine)
        elif isinstance(message, SystemMessage):
            yield Message("system" if genuine else "model", str(message.text))
        elif isinstance(message, AIMessage):
            yield from provider_results(message.content_blocks)
            yield Message("assistant", str(message.text))
        elif isinstance(message, ToolMessage):
            result, beside = result_of(message)
            yield Recalled(call, result, message.status == "error", beside)


def _with_calls(messages: Sequence[BaseMessage]) -> Iterator[tuple[BaseMessage, Call]]:
    """Each message, with the call that it answers if it is a tool's."""
    calls: dict[str | None, Call] = {}
    for message in messages:
        if isinstance(message, AIMessage):
            calls = {
                c["id"]: Call(c["name"], _data(c["args"]) or {}, c["id"] or "") for c in message.tool_calls
            }
        yield message, calls.get(getattr(message, "tool_call_id", "")) or Call(message.name or "", {})


def _data(value: object) -> Json:
    """A value as data, or None if it is past the limits. A held call with such arguments stays in the history."""
    try:
        return to_data(value)
    except InputError:
        return None


def _is_langchains(message: BaseMessage) -> bool:
    """Whether LangChain wrote this in the user's role, as it does a summary."""
    return "lc_source" in message.additional_kwargs
