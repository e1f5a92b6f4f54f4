"""The evidence source that answers a request for packages."""

from datetime import UTC, datetime

from agentguard._core import Json
from agentguard._runtime.engine import Engine
from agentguard._runtime.sources import EvidenceSource


class PackageSource(EvidenceSource):
    """Answers an `InstallRequest`, given as JSON, with the evidence on its closure."""

    name = "package"

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @property
    def timeout(self) -> float:  # type: ignore[override]
        """Gathering stops by itself at the deadline, and then says what was not fetched."""
        return self._engine.policy.packages.deadline.total_seconds() + 30

    def answer(self, question: str) -> Json:
        from agentguard._subjects.packages.evidence.model import InstallRequest
        from agentguard._subjects.packages.vetting import vet_for_agent

        now = datetime.fromtimestamp(self._engine.clock(), UTC)
        closure = vet_for_agent(InstallRequest.model_validate_json(question), self._engine.policy, now)
        return closure.model_dump(mode="json", exclude_defaults=True) | {"version": 1}
