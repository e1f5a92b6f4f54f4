"""The evidence on a candidate that comes before its trial."""

import os
import sys
import time
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from agentguard._core import Finding, Verdict
from agentguard._core.policy import Policy
from agentguard._core.settle import settle
from agentguard._subjects.packages.evidence.model import InstallRequest
from agentguard._subjects.packages.vetting import Vetting, vet
from agentguard._subjects.sandbox import closure
from agentguard._subjects.sandbox.compare.results import CandidateReport
from agentguard._subjects.sandbox.runtime import site_folders
from agentguard._subjects.tools.candidates import candidate_at

_PASS_SECONDS = 60


class Vetter:
    """Vets candidates. A tool compares on every call, so a pass stands for a short while."""

    def __init__(self) -> None:
        self._passed: dict[tuple[str, str], tuple[float, Vetting]] = {}

    def vet(self, requirement: str, python: str, policy: Policy) -> Vetting:
        expiry, vetting = self._passed.get((requirement, python), (0, None))
        if vetting is None or vetting.policy is not policy or time.monotonic() >= expiry:
            vetting = vet(
                InstallRequest(requirements=(requirement,), python=python, keep_installed=True), policy
            )
            if vetting.verdict is Verdict.ALLOW:
                life = min(_PASS_SECONDS, policy.packages.cache_for.total_seconds())
                self._passed[requirement, python] = time.monotonic() + life, vetting
        return vetting

    def installed(
        self, label: str, function: str, environment: Path | None, policy: Policy
    ) -> CandidateReport:
        """The evidence on `module:name` where it is installed, and on the release that it came from, if any."""
        folders = [Path(os.curdir), *(site_folders(environment) if environment else map(Path, sys.path))]
        candidate = CandidateReport(label, effects=closure.read(folders, [function], present=False))
        module = function.partition(":")[0]
        origin = candidate_at(module, closure.file_of(folders, module))
        if origin.record == "differs":
            message = f"The installed files of `{module}` differ from their distribution's record."
            candidate.findings += settle([Finding("tool.modified", message)], policy, datetime.now(UTC))
        if origin.distribution and _is_from_an_index(origin.distribution, folders):
            candidate.package, candidate.version = canonicalize_name(origin.distribution), origin.version
            python = str(environment.absolute()) if environment else sys.executable
            vetting = self.vet(f"{candidate.package}=={origin.version}", python, policy)
            candidate.findings += vetting.findings
            candidate.releases = vetting.closure.releases
        return candidate


def _is_from_an_index(name: str, folders: list[Path]) -> bool:
    """Whether an installed distribution came from an index.

    Otherwise its installer noted a path or a URL, and a release of the same name says nothing about it.
    """
    found = metadata.distributions(name=name, path=list(map(str, folders)))
    return not all(distribution.read_text("direct_url.json") for distribution in found)
