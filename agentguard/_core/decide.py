"""The decision on a call: every check, and the strictest verdict."""

from dataclasses import replace

from agentguard._core import Binding, Decision, Effect, Finding, Json, Verdict, strictest
from agentguard._core.inputs import DecisionInput
from agentguard._core.policy.registry import RegisteredCheck
from agentguard._core.settle import settle
from agentguard._core.text import excerpt


def decide(case: DecisionInput) -> Decision:
    """Run every check. The strictest verdict wins, and all findings are kept.

    It does no I/O and changes nothing, so no decision depends on which others were made before it.
    """
    policy = case.policy
    findings: list[Finding] = []
    bindings: dict[str, Json] = {}
    for check in policy.active_checks:
        if check.last and any(finding.verdict is not Verdict.ALLOW for finding in findings):
            break
        found = []
        try:
            for item in check.run(case):
                if isinstance(item, Binding):
                    bindings[item.key] = item.value
                else:
                    found.append(item)
            if found:
                findings += settle(found, policy, case.now, case.call.tool, case.scope)
        except Exception as error:
            findings.append(_failure(check, error, case, found))
    if case.approved:
        findings = [_lifted(finding, case.approved) for finding in findings]
    verdict = strictest([finding.verdict for finding in findings]) if findings else Verdict.ALLOW
    return Decision(
        case.call, case.effect, verdict, findings, policy.digest, policy.mode == "enforce", bindings
    )


def refusal(case: DecisionInput, finding: Finding) -> Decision:
    """A denial that no check made, such as a reviewer's."""
    policy = case.policy
    return Decision(case.call, case.effect, Verdict.DENY, [finding], policy.digest, policy.mode == "enforce")


def _failure(
    check: RegisteredCheck[DecisionInput], error: Exception, case: DecisionInput, found: list[Finding]
) -> Finding:
    """The finding for a check that raised. A read goes on, unless that check guards reads or had found something."""
    harmless = case.effect is Effect.READ and not check.guards_reads and not found
    message = f"The `{check.name}` check failed: {type(error).__name__}: {excerpt(str(error))}"
    return Finding("rule.check_failed", message, Verdict.ALLOW if harmless else Verdict.DENY)


def _lifted(finding: Finding, approved: frozenset[str]) -> Finding:
    """The finding, waived if it asks for an approval that was given."""
    if finding.verdict is Verdict.ASK and finding.check in approved:
        return replace(finding, verdict=Verdict.ALLOW, waived="A reviewer approved it.")
    return finding
