"""The policy's own rules, and the facts that they lack."""

import json
from collections.abc import Iterator
from dataclasses import replace

from agentguard._core import Effect, Finding, Lookup, Verdict
from agentguard._core.inputs import DecisionInput
from agentguard._core.policy.cel import EvaluationError, Gap, Unknown
from agentguard._core.policy.tools import Rule
from agentguard._core.text import excerpt
from agentguard._subjects.tools.inference import kind_of

_HINTS_SHOWN = 4


def check(case: DecisionInput) -> Iterator[Finding]:
    """A finding for each rule of the tool that is not true."""
    for rule in case.settings.require:
        finding = _judge(rule, case)
        if finding and rule.mode == "observe":
            details = {**finding.details, "would": finding.verdict.value}
            yield replace(
                finding, verdict=Verdict.ALLOW, waived="The rule is in observe mode.", details=details
            )
        elif finding:
            yield finding


def _judge(rule: Rule, case: DecisionInput) -> Finding | None:
    """The finding on one rule, or None if it is true."""
    try:
        answer = rule.that.test(case.scope)
    except EvaluationError as fault:
        message = f"The rule `{rule.that}` cannot be evaluated: {fault}."
        return Finding("rule.error", message, Verdict(rule.otherwise), details=_details(rule))
    if answer is True:
        return None
    if isinstance(answer, Unknown):
        return _missing(rule, answer.gaps, case)
    message = rule.because or f"The rule `{rule.that}` is false."
    return Finding("rule.violated", message, Verdict(rule.otherwise), details=_details(rule))


def _details(rule: Rule) -> dict[str, str]:
    return {"that": str(rule.that)} | ({"rule": rule.id} if rule.id else {})


def _missing(rule: Rule, gaps: frozenset[Gap], case: DecisionInput) -> Finding:
    """The finding that names the fields on which a rule is unknown, and how to get them."""
    names = tuple(sorted({".".join(gap.path) for gap in gaps}))
    sources = {gap.origin for gap in gaps}
    needs = sorted((source.lookups for source in sources if source.lookups), key=repr)
    reads = ([spell(lookup) for lookup in lookups if not _has_effect(lookup.tool, case)] for lookups in needs)
    hints = [f"Look it up with {' or '.join(calls)}" for calls in reads if calls]
    hints = list(dict.fromkeys([*hints, *sorted(source.note for source in sources if source.note)]))
    masked = any(gap.masked for gap in gaps)
    state = "masked in this record, so the rule is unknown" if masked else "not known"
    message = f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} {state}."
    to_person = case.exhausted and case.policy.recovery.unrecovered == "ask"
    return Finding(
        "evidence.masked" if masked else "evidence.missing",
        " ".join([message, *(f"{hint}." for hint in hints[:_HINTS_SHOWN])]),
        Verdict.ASK if to_person else Verdict.NEED_EVIDENCE,
        missing=names,
        details=_details(rule),
        needs=tuple(needs),
    )


def _has_effect(tool: str, case: DecisionInput) -> bool:
    """Whether a tool is known to be no read. It can be a fact's source, but the model must not be told to call it."""
    spec = case.evidence.spec(tool)
    inferred = kind_of(spec)
    effect = case.policy.tool(tool).effect or spec.effect or (inferred.effect if inferred else None)
    return effect not in (None, Effect.READ)


def spell(lookup: Lookup) -> str:
    """A lookup as the model would write it."""
    values = {name: json.dumps(value, ensure_ascii=False, default=str) for name, value in lookup.args.items()}
    return f"{lookup.tool}({', '.join(f'{name}={excerpt(value, 300)}' for name, value in values.items())})"
