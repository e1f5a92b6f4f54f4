"""Pure checks, and the decision that combines them.

Each public module here has a `check(case)` that yields findings and bindings and does no I/O. If it
also has `applies(policy, tool)`, it is left out wherever that is false.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from types import ModuleType
from typing import TypeAlias

from agentguard._checks._case import Case
from agentguard._checks._settle import settle
from agentguard._model import Binding, Decision, Effect, Finding, Json, Verdict, strictest
from agentguard._model.text import excerpt

__all__ = ["Case", "decide"]


_Checks: TypeAlias = list[tuple[str, Callable[[Case], Iterable[Finding | Binding]]]]
_TOOLS_KEPT = 4096


@cache
def _modules() -> dict[str, ModuleType]:
    names = [found.name for found in pkgutil.iter_modules(__path__) if not found.name.startswith("_")]
    return {name: importlib.import_module(f"{__name__}.{name}") for name in names if name != "judge"}


def _checks(case: Case) -> _Checks:
    """The judge comes last, since it sees only what the others allow."""
    policy, tool = case.policy, case.call.tool
    checks: _Checks | None = policy.memo.get(tool)
    if checks is None:
        checks = [
            (name, module.check)
            for name, module in _modules().items()
            if not hasattr(module, "applies") or module.applies(policy, tool)
        ]
        if len(policy.memo) < _TOOLS_KEPT:
            policy.memo[tool] = checks
    if case.judged:
        return [*checks, ("judge", importlib.import_module(f"{__name__}.judge").check)]
    return checks


def decide(case: Case) -> Decision:
    """Run every check. The strictest verdict wins, and all findings are kept."""
    findings: list[Finding] = []
    bindings: dict[str, Json] = {}
    for name, check in _checks(case):
        if name == "judge" and any(finding.verdict is not Verdict.ALLOW for finding in findings):
            break
        try:
            found = []
            for item in check(case):
                if isinstance(item, Binding):
                    bindings[item.key] = item.value
                else:
                    found.append(item)
            if found:
                findings += settle(found, case.policy, case.now, case.call.tool, case.scope)
        except Exception as error:
            findings.append(_failure(name, error, case))
    if case.approved:
        findings = [_lifted(finding, case.approved) for finding in findings]
    verdict = strictest([finding.verdict for finding in findings]) if findings else Verdict.ALLOW
    policy = case.policy
    return Decision(
        case.call, case.effect, verdict, findings, policy.digest, policy.mode == "enforce", bindings
    )


def _failure(name: str, error: Exception, case: Case) -> Finding:
    """A read goes on, unless what failed is the policy's own word on it."""
    harmless = case.effect is Effect.READ and name not in ("rules", "tool", "judge")
    message = f"The `{name}` check failed: {type(error).__name__}: {excerpt(str(error))}"
    return Finding("rule.check_failed", message, Verdict.ALLOW if harmless else Verdict.DENY)


def _lifted(finding: Finding, approved: frozenset[str]) -> Finding:
    if finding.verdict is Verdict.ASK and finding.check in approved:
        return replace(finding, verdict=Verdict.ALLOW, waived="A reviewer approved it.")
    return finding
