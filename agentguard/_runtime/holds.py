"""Notice a model that keeps making a call that is held."""

from collections import defaultdict

from agentguard._core import Decision
from agentguard._core.data import canonical
from agentguard._runtime.messages import stopped_message

_WITH_OTHER_ARGUMENTS = 3
"""Many refusals of one tool can be honest work on a list, so they get this many times the limit."""


class HoldCounter:
    """Counts the holds within one run of one agent. The calls of one batch count once."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._batches: dict[str, dict[str | None, set[str]]] = defaultdict(lambda: defaultdict(set))
        self.stop: str | None = None
        """Why the run must end, once it must."""

    def held(self, decision: Decision, batch: str) -> None:
        """Count a hold, and set `stop` if it is one too many."""
        batches = self._batches[decision.call.tool]
        for key, limit in ((canonical(decision.call.args), 1), (None, _WITH_OTHER_ARGUMENTS)):
            batches[key].add(batch)
            if len(batches[key]) >= limit * self._limit:
                self.stop = stopped_message(decision, len(batches[key]))

    def ran(self, tool: str, args: object) -> None:
        """Begin the count again, since the tool has run."""
        if batches := self._batches.get(tool):
            batches.pop(None, None)
            batches.pop(canonical(args), None)
