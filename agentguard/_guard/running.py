"""What is running in the current thread or task, for the code beneath it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from agentguard._guard.turns import Ticket
from agentguard._model import Decision
from agentguard._policy import Policy

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Running:
    """A call that the guard allowed and that has not yet returned."""

    decision: Decision
    policy: Policy
    ticket: Ticket | None


RUNNING: ContextVar[Running | None] = ContextVar("agentguard_running", default=None)


def current_decision() -> Decision | None:
    """The decision under which the calling tool runs, if it runs under a guard."""
    running = RUNNING.get()
    return running.decision if running else None


def current_policy() -> Policy | None:
    """The policy that allowed the calling tool, if it runs under a guard."""
    running = RUNNING.get()
    return running.policy if running else None


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
