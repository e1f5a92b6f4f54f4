"""Which conversation a call belongs to, and what one run of an agent keeps."""

import threading
from collections import defaultdict
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from contextvars import ContextVar

from agentguard._guard.guard import Guard, context_data
from agentguard._guard.holds import Holds
from agentguard._guard.journal import Journal
from agentguard._model import JsonObject
from agentguard.integrations.langchain._place import Place

ENCLOSING: ContextVar[tuple["Run", ...]] = ContextVar("agentguard_runs", default=())
"""The runs whose tool calls the current code is beneath, outermost first."""

_lock = threading.RLock()


class Run:
    """One `invoke` or `stream` of one graph, under one guard."""

    def __init__(self, guard: Guard, place: Place, conversation: str | None) -> None:
        enclosing = ENCLOSING.get()
        self.guard, self.context = guard, context_data(place.context)
        self.parent = enclosing[-1] if enclosing else None
        if self.parent and place.context is None:
            self.context = self.parent.context
        self.caller = guard._caller(self.context)
        self.holds = Holds(guard._policy.recovery.max_holds)
        self.stops_itself = False
        """Whether a middleware will end the run when `holds` says so."""
        self.lacks_secrets = False
        """Whether the thread has seen secrets that this journal has not."""
        self.journal = self._shared(enclosing) or self._own(place, conversation)
        self._arrivals: dict[str, Future[None]] = defaultdict(Future)
        self._step = ""

    def arrival(self, step: str, call_id: str) -> "Future[None]":
        """Done once that call of the batch has taken its turn, or needs none."""
        with _lock:
            if step != self._step:
                self._step, self._arrivals = step, defaultdict(Future)
            return self._arrivals[call_id]

    def arrive(self, step: str, call_id: str) -> None:
        with suppress(InvalidStateError):
            self.arrival(step, call_id).set_result(None)

    def _shared(self, enclosing: tuple["Run", ...]) -> Journal | None:
        """A subagent is part of the conversation that called it."""
        same = (run for run in reversed(enclosing) if run.guard is self.guard and run.caller == self.caller)
        return next((run.journal for run in same), None)

    def _own(self, place: Place, conversation: str | None) -> Journal:
        if conversation:
            name = conversation if place.saver else None
        else:
            name = None if place.thread is None else f"thread {place.thread}"
        journal = self.guard._conversation(name, self.caller) if name else self.guard._journal()
        if self.parent and self.parent.caller == self.caller and not journal.evidence.history:
            journal.inherit(self.parent.journal)
        return journal


def run_at(place: Place, guard: Guard, ledger: JsonObject | None = None) -> Run:
    key = (guard, place.graph)
    with _lock:
        if key not in place.memory:
            place.memory[key] = Run(guard, place, ledger.get("conversation") if ledger else None)
        run: Run = place.memory[key]
    return run
