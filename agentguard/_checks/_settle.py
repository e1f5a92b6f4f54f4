"""Give findings the verdicts that the policy sets for their checks, and apply its exceptions."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime

from packaging.utils import canonicalize_name

from agentguard._model import Finding, Verdict
from agentguard._policy import Policy
from agentguard._policy.cel.values import Value
from agentguard._policy.schema import Waiver


def settle(
    findings: Iterable[Finding],
    policy: Policy,
    now: datetime,
    tool: str | None = None,
    scope: Mapping[str, Value] | None = None,
) -> list[Finding]:
    settled = []
    for finding in findings:
        level = policy.verdicts[finding.check]
        if level == "skip":
            continue
        if level not in ("own", finding.verdict) and not finding.waived:
            finding = replace(finding, verdict=Verdict(level))
        if finding.verdict is not Verdict.ALLOW:
            reasons = [w.because for w in policy.exceptions if _applies(w, finding, now, tool, scope)]
            if reasons:
                finding = replace(finding, verdict=Verdict.ALLOW, waived=min(reasons), _needs=())
        settled.append(finding)
    return settled


def _applies(
    waiver: Waiver, finding: Finding, now: datetime, tool: str | None, scope: Mapping[str, Value] | None
) -> bool:
    details = finding.details
    if waiver.check != finding.check or waiver.tool not in (None, tool):
        return False
    if waiver.expires and now.astimezone(UTC).date() >= waiver.expires:
        return False
    if waiver.package and canonicalize_name(waiver.package) != canonicalize_name(details.get("package", "")):
        return False
    if waiver.advisory and waiver.advisory not in (details.get("advisory"), *details.get("aliases", ())):
        return False
    if waiver.rule not in (None, details.get("rule")):
        return False
    return waiver.when is None or (scope is not None and waiver.when.holds(scope))
