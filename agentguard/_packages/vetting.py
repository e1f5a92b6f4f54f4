"""Gather the evidence on a request, and judge it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from agentguard._checks._releases import closure_findings, objection
from agentguard._checks._settle import settle
from agentguard._model import Finding, Json, Verdict, strictest
from agentguard._policy import Policy
from agentguard._supply.evidence import Closure, Request
from agentguard._supply.gather import gather


@dataclass(frozen=True)
class Package:
    """The verdict on one package. One that could not be resolved has no version."""

    name: str
    version: str | None
    sha256: str | None
    findings: list[Finding]

    @property
    def verdict(self) -> Verdict:
        return strictest(finding.verdict for finding in self.findings)

    def to_json(self) -> dict[str, Json]:
        named = {"name": self.name, "version": self.version, "sha256": self.sha256}
        return named | {"verdict": self.verdict.value, "findings": [each.to_json() for each in self.findings]}


@dataclass(frozen=True)
class Vetting:
    """The verdict on a whole closure."""

    closure: Closure
    findings: list[Finding]
    policy: Policy

    @property
    def verdict(self) -> Verdict:
        return strictest(finding.verdict for finding in self.findings)

    @property
    def held(self) -> bool:
        return self.policy.mode == "enforce" and self.verdict is not Verdict.ALLOW

    @property
    def packages(self) -> list[Package]:
        found = {
            each.name: Package(each.name, each.version, each.sha256, []) for each in self.closure.releases
        }
        for finding in self.findings:
            if name := finding.details.get("package"):
                found.setdefault(name, Package(name, None, None, [])).findings.append(finding)
        return list(found.values())

    @property
    def general(self) -> list[Finding]:
        """The findings that are about no single package."""
        return [finding for finding in self.findings if "package" not in finding.details]

    def to_json(self) -> dict[str, Json]:
        return {
            "version": 1,
            "verdict": self.verdict.value,
            "advisory_source": self.closure.advisory_source,
            "findings": [finding.to_json() for finding in self.general],
            "packages": [package.to_json() for package in self.packages],
        }


def vet(request: Request, policy: Policy) -> Vetting:
    """Vet what a person asks for. No package code runs. A request that cannot be read raises `InputError`."""
    now = datetime.now(UTC)
    closure = gather(request, policy.packages, partial(objection, policy, now), follow_indexes=True)
    findings = closure_findings(closure, policy.packages, now, by_agent=False)
    return Vetting(closure, settle(findings, policy, now), policy)
