"""Notice a model that keeps making a call that is held."""

import hashlib
import threading
from collections.abc import Iterable, Mapping

from agentguard._core import Decision
from agentguard._core.data import canonical
from agentguard._runtime.messages import stopped_message

_WITH_OTHER_ARGUMENTS = 3
"""Many refusals of one tool can be honest work on a list, so they get this many times the limit."""


class HoldCounter:
    """Counts the holds within one run of one agent, across its pauses. The calls of one batch count once."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._batches: dict[str, set[str]] = {}
        """For each call, and for each tool, the batches in which it was held."""
        self._lock, self._restored = threading.Lock(), False
        self.stop: str | None = None
        """Why the run must end, once it must."""

    def held(self, decision: Decision, batch: str) -> None:
        """Count a hold, and set `stop` if it is one too many."""
        call = decision.call
        self.add(call.tool, call.args, batch)
        if count := self.too_many(call.tool, call.args):
            self.stop = stopped_message(decision, count)

    def add(self, tool: str, args: object, batch: str) -> None:
        with self._lock:
            for key in _keys(tool, args):
                self._batches.setdefault(key, set()).add(batch)

    def too_many(self, tool: str, args: object) -> int:
        """How often the call or its tool was held, if that reaches the limit. Otherwise 0."""
        of_call, of_tool = (len(self._batches.get(key, ())) for key in _keys(tool, args))
        if of_tool >= _WITH_OTHER_ARGUMENTS * self._limit:
            return of_tool
        return of_call if of_call >= self._limit else 0

    def ran(self, tool: str, args: object) -> None:
        """Begin the count again, since the tool has run."""
        with self._lock:
            for key in _keys(tool, args) if self._batches else ():
                self._batches.pop(key, None)

    def saved(self) -> dict[str, list[str]]:
        """The counts as plain data, with no arguments in it."""
        with self._lock:
            return {key: sorted(batches) for key, batches in self._batches.items()}

    def restore(self, saved: Iterable[Mapping[str, list[str]]]) -> None:
        """Take in the counts from before a pause. Only the first time counts, so what `ran` cleared stays so."""
        with self._lock:
            for counts in () if self._restored else saved:
                for key, batches in counts.items():
                    self._batches.setdefault(key, set()).update(batches)
            self._restored = True


def _keys(tool: str, args: object) -> tuple[str, str]:
    """The keys under which a call and its tool are counted."""
    return hashlib.sha256(canonical([tool, args]).encode(errors="replace")).hexdigest(), tool
