"""The evidence source that says whether this machine can confine code."""

from agentguard._core import Json
from agentguard._runtime.sources import EvidenceSource
from agentguard._subjects.sandbox.check import SOURCE


class MachineSource(EvidenceSource):
    """Answers with the obstacle to confinement, or null."""

    name = SOURCE

    @property
    def timeout(self) -> float:  # type: ignore[override]
        from agentguard._subjects.sandbox import machine

        return 2 * machine.PATIENCE

    def answer(self, question: str) -> Json:
        from agentguard._subjects.sandbox import machine

        return {"obstacle": machine.obstacle()}
