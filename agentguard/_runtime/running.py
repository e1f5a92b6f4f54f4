"""What is running in the current thread or task, for the code beneath it."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Generic, TypeVar

from agentguard._core import Decision
from agentguard._core.policy import Policy
from agentguard._runtime.queue import Ticket
from agentguard._runtime.turns import Turn

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Running:
    """A call that the guard allowed and that has not yet returned."""

    decision: Decision
    policy: Policy
    ticket: Ticket | None
    turn: Turn | None


RUNNING: ContextVar[Running | None] = ContextVar("agentguard_running", default=None)


def current_decision() -> Decision | None:
    """The decision under which the calling tool runs, if it runs under a guard."""
    running = RUNNING.get()
    return running.decision if running else None


def current_policy() -> Policy | None:
    """The policy that allowed the calling tool, if it runs under a guard."""
    running = RUNNING.get()
    return running.policy if running else None


class setting(Generic[T]):
    """Gives a context variable a value within a `with` block."""

    def __init__(self, variable: ContextVar[T], value: T) -> None:
        self._variable, self._value = variable, value

    def __enter__(self) -> None:
        self._token = self._variable.set(self._value)

    def __exit__(self, *error: object) -> None:
        self._variable.reset(self._token)
