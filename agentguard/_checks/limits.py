"""Caps on calls and summed amounts.

This check counts what the conversation has seen. The guard adds other workers' and conversations' calls,
in the store, when it claims the amounts that are bound here.
"""

import bisect
import math
from collections.abc import Iterator
from functools import partial

from agentguard._checks._case import Case
from agentguard._checks._scope import ARGS
from agentguard._evidence import Execution, Message
from agentguard._model import Binding, Finding, Json, JsonObject, Verdict
from agentguard._policy import Policy
from agentguard._policy.cel import Fault, Unknown, concrete, lift
from agentguard._policy.deployment import Limit


def applies(policy: Policy, tool: str) -> bool:
    return bool(policy.limits_on(tool))


def check(case: Case) -> Iterator[Finding | Binding]:
    claims = []
    for limit in case.policy.limits_on(case.call.tool):
        try:
            amount = _amount(limit, case.call.args)
            caller = concrete(limit.per.evaluate(case.scope)) if limit.per else None
        except Fault as fault:
            yield Finding("rule.error", f"The limit on {case.call.tool} cannot be evaluated: {fault}.")
            continue
        unknown = [gap for value in (amount, caller) if isinstance(value, Unknown) for gap in value.gaps]
        if unknown:
            names = tuple(sorted({".".join(gap.path) for gap in unknown}))
            message = f"The limit on {case.call.tool} needs {', '.join(names)}, which is not known."
            yield Finding("evidence.missing", message, Verdict.NEED_EVIDENCE, missing=names)
            continue
        assert not isinstance(amount, Unknown)
        if problem := exceeded(limit, _used(limit, case), amount):
            yield Finding("rule.limit", problem)
        claims.append({"counter": limit.counter, "caller": caller, "amount": amount})
    if claims:
        yield Binding("limits", claims)


def exceeded(limit: Limit, used: float, amount: float) -> str | None:
    if round(used + amount, 9) <= limit.max:
        return None
    what = f"{limit.sum} summed over" if limit.sum else "calls of"
    scope = f"per {limit.per or 'conversation'}" + (f" within {limit.within}" if limit.within else "")
    state = f"{used:.12g} is used, and this call adds {amount:.12g}"
    return f"The limit on {what} {', '.join(limit.tools)} is {limit.max:.12g} {scope}: {state}. {limit.because or ''}".strip()


def _amount(limit: Limit, args: JsonObject) -> float | Unknown:
    if limit.sum is None:
        return 1
    value: Json = concrete(limit.sum.evaluate({"args": lift(args, ("args",), ARGS)}))
    if isinstance(value, Unknown):
        return value
    if type(value) not in (int, float) or not 0 <= value < 1e300:
        raise Fault(f"`{limit.sum}` must be a number that is not negative")
    return float(value)


def _used(limit: Limit, case: Case) -> float:
    start: list[tuple[float, float]] = [(-math.inf, 0)]
    totals = case.evidence.scan((__name__, limit.counter), start, partial(_add, limit))
    if limit.within is None:
        return totals[-1][1]
    before = bisect.bisect_right(totals, (case.time - limit.within.total_seconds(), math.inf)) - 1
    return totals[-1][1] - totals[before][1]


def _add(
    limit: Limit, totals: list[tuple[float, float]], entry: Message | Execution
) -> list[tuple[float, float]]:
    """A call that failed counts too, since it may have had its effect."""
    if isinstance(entry, Execution) and entry.call.tool in limit.tools:
        try:
            amount = _amount(limit, entry.call.args)
        except Fault:
            return totals
        if not isinstance(amount, Unknown):
            totals.append((max(entry.time, totals[-1][0]), totals[-1][1] + amount))
    return totals
