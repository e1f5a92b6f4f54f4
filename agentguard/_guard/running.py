"""What is running in the current thread or task, for the code beneath it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from agentguard._guard.turns import Ticket
from agentguard._model import Decision, JsonObject

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Running:
    """A call that the guard allowed and that has not yet returned."""

    decision: Decision
    ticket: Ticket | None


RUNNING: ContextVar[Running | None] = ContextVar("agentguard_running", default=None)
_COLLECTORS: ContextVar[tuple[tuple[object, list[JsonObject]], ...]] = ContextVar(
    "agentguard_events", default=()
)


def current_decision() -> Decision | None:
    """The decision under which the calling tool runs, if it runs under a guard."""
    running = RUNNING.get()
    return running.decision if running else None


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def collecting(journal: object) -> Iterator[list[JsonObject]]:
    """The events that the enclosed code adds to a journal, those of lookups and subagents included."""
    events: list[JsonObject] = []
    with setting(_COLLECTORS, (*_COLLECTORS.get(), (journal, events))):
        yield events


def note_event(journal: object, event: JsonObject) -> None:
    for owner, events in _COLLECTORS.get():
        if owner is journal:
            events.append(event)
