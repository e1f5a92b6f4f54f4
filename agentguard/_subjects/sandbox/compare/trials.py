"""Tries each candidate under the same contract, and chooses on the evidence.

Whether a candidate passes depends on itself and the contract alone. The others bear only on its rank.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from agentguard._core import Finding, Verdict
from agentguard._core.policy import Policy
from agentguard._core.policy.contracts import Contract
from agentguard._core.settle import settle
from agentguard._subjects.sandbox import ambient, machine, receipts
from agentguard._subjects.sandbox.closure import StaticEffect
from agentguard._subjects.sandbox.compare.results import CandidateReport, Comparison
from agentguard._subjects.sandbox.paths import enclosing
from agentguard._subjects.sandbox.runner import Job, JobResult, trial
from agentguard._subjects.sandbox.runtime import NotStartedError

_OPEN_TO_ALL = ("/dev", "/proc", "/sys", "/usr", "/lib")


def contest(
    field: Sequence[tuple[CandidateReport, Job | None]], policy: Policy, *, has_work: bool = True
) -> Comparison:
    """Deliver the outputs of the best entrant that passes, and discard the others'.

    A trial that only imports has no work to show, so output earns no rank there.
    """
    with ExitStack() as staged:
        runs = [(entrant, _try(entrant, job, policy, staged) if job else None) for entrant, job in field]
        results = [(entrant, run.result_digest) for entrant, run in runs if run and run.status == 0]
        for entrant, digest in results:
            others = [(str(other), same == digest) for other, same in results if other is not entrant]
            entrant.agrees_with = sorted(name for name, agrees in others if agrees)
            if rivals := sorted(name for name, agrees in others if not agrees):
                _add(
                    entrant,
                    policy,
                    Finding("effect.disagrees", f"Its output differs from that of {', '.join(rivals)}."),
                )
        runs.sort(key=lambda pair: _rank(*pair, has_work=has_work))
        comparison, (best, run) = Comparison([entrant for entrant, _ in runs]), runs[0]
        if run and best.verdict is Verdict.ALLOW:
            run.deliver()
            comparison.output = run.stdout
        for entrant, run in runs:
            if run:
                wheels = {release.filename: release.sha256 for release in entrant.releases if release.sha256}
                entrant.receipt = receipts.statement(run, policy, wheels)
                receipts.keep(entrant.receipt, policy)
    return comparison


def _try(entrant: CandidateReport, job: Job, policy: Policy, staged: ExitStack) -> JobResult | None:
    _add(entrant, policy, *_from_reading(entrant.effects, job.contract))
    try:
        run = staged.enter_context(trial(job, policy))
    except machine.CannotConfineError as error:
        _add(entrant, policy, Finding("effect.unconfined", str(error)))
        return None
    except NotStartedError as error:
        _add(entrant, policy, Finding("effect.failed", str(error)))
        return None
    _add(entrant, policy, *(violation.finding() for violation in run.violations))
    if run.status and not run.violations:
        _add(entrant, policy, Finding("effect.failed", f"Its trial ended with {run.complaint}"))
    if not run.confined:
        _add(entrant, policy, Finding("effect.unconfined", machine.UNCONFINED, Verdict.ALLOW))
    elif entrant.package and job.environment and not run.status and not _used(job.environment, run):
        message = "The command loaded none of its code, so the trial says nothing about it."
        _add(entrant, policy, Finding("effect.unused", message))
    return run


def _used(environment: Path, run: JobResult) -> bool:
    """A candidate that lacks the command's script leaves the job to a program of the host."""
    roots = [os.path.realpath(environment)]
    return any(enclosing(path, roots) and not path.endswith("/pyvenv.cfg") for path in run.closure)


def _add(entrant: CandidateReport, policy: Policy, *findings: Finding) -> None:
    named = [replace(each, details={**each.details, "package": entrant.name}) for each in findings]
    entrant.findings += settle(named, policy, datetime.now(UTC))


def _from_reading(effects: Sequence[StaticEffect], contract: Contract) -> Iterator[Finding]:
    for effect in _live(effects):
        if _is_forbidden(effect, contract):
            message = f"The contract forbids an effect that its source leads to: {effect.chain}"
            yield Finding("effect.reachable", message, details=effect.to_json())
    if unknown := [effect.chain for effect in _live(effects) if effect.kind == "unknown"]:
        more = f", and {len(unknown) - 1} more" if len(unknown) > 1 else ""
        yield Finding("effect.unknown", f"Its source does not show all that it does: {unknown[0]}{more}")


def _live(effects: Sequence[StaticEffect]) -> list[StaticEffect]:
    return [effect for effect in effects if effect.when != "present"]


def _is_forbidden(effect: StaticEffect, contract: Contract) -> bool:
    if effect.path is None:
        switches = {"network": contract.network, "process": contract.processes, "metadata": contract.metadata}
        return not switches.get(effect.kind, True)
    path, reads = os.path.normpath(os.path.expanduser(effect.path)), effect.kind == "read"
    granted = [*contract.write, *(contract.read if reads else ())]
    if enclosing(path, {*map(os.path.normpath, granted), *(_OPEN_TO_ALL if reads else ["/dev"])}):
        return False
    return not (reads and ambient.is_lookup(path))


def _rank(entrant: CandidateReport, run: JobResult | None, *, has_work: bool) -> tuple[object, ...]:
    """Lowest first. Names only settle a tie, so that the order given never does."""
    live, checks = _live(entrant.effects), [finding.check for finding in entrant.findings]
    return (
        entrant.verdict is not Verdict.ALLOW,
        "effect.unused" in checks,
        has_work and not (run and (run.stdout or run.outputs or run.deleted)),
        checks.count("effect.reachable"),
        len(entrant.advisories),
        -len(entrant.agrees_with or ()),
        sum(effect.kind == "unknown" for effect in live),
        len(live),
        entrant.provenance != "valid",
        sum(check.startswith("package.") for check in checks),
        len(entrant.effects),
        str(entrant),
    )
