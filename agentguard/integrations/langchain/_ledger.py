"""A conversation's events in the graph's state, so that evidence outlives summaries and the process.

The ledger maps each event's id to the event, masked and tagged with its caller, beside the keys `version`
and `conversation`.
"""

import secrets
from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage

from agentguard._model import Call, InputError, Json, JsonObject
from agentguard._model.data import to_data
from agentguard.integrations.langchain._implementation import result_of
from agentguard.integrations.langchain._runs import Run

KEY = "agentguard_ledger"
VERSION = 1


def merge(old: JsonObject | None, new: JsonObject | None) -> dict[str, Json]:
    return {**(old or {}), **(new or {})}


def opened() -> dict[str, Json]:
    return {"version": VERSION, "conversation": secrets.token_hex(12)}


def restore(run: Run, ledger: JsonObject) -> None:
    """Take in this caller's events that other processes recorded."""
    if ledger.get("version", VERSION) > VERSION:
        raise InputError("this thread was saved by a newer agentguard. Upgrade it to go on.")
    events = [event for event in ledger.values() if isinstance(event, dict)]
    run.journal.restore(event for event in events if event["caller"] == run.caller)


def unsaved(run: Run, ledger: JsonObject) -> dict[str, Json]:
    """The events that this ledger lacks, those of lookups, subagents and calls that raised included."""
    events = run.journal.unsaved(ledger, forget=run.parent is None)
    return {event["id"]: {**event, "caller": run.caller} for event in events}


def hear(run: Run, messages: Sequence[BaseMessage], *, from_user: bool) -> None:
    """Record the messages that a run was started with."""
    calls: dict[str | None, Call] = {}
    for message in messages:
        # LangChain marks the text that it writes in the user's role, such as a summary.
        genuine = from_user and "lc_source" not in message.additional_kwargs
        if isinstance(message, HumanMessage):
            run.journal.message("user" if genuine else "model", str(message.text))
        elif isinstance(message, SystemMessage):
            run.journal.message("system" if genuine else "model", str(message.text))
        elif isinstance(message, AIMessage):
            calls = {c["id"]: Call(c["name"], to_data(c["args"]), c["id"] or "") for c in message.tool_calls}
        elif isinstance(message, ToolMessage) and message.status != "error":
            call = calls.get(message.tool_call_id) or Call(message.name or "", {})
            run.journal.recall(call, to_data(result_of(message)))


def newest(messages: Sequence[BaseMessage]) -> Sequence[BaseMessage]:
    """Those that came after the agent last acted."""
    acted = (at for at in reversed(range(len(messages))) if isinstance(messages[at], AIMessage | ToolMessage))
    return messages[next(acted, -1) + 1 :]
