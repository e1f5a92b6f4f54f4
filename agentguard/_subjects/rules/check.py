"""The policy's own rules, and the facts that they lack."""

import json
from collections.abc import Iterator
from dataclasses import replace

from agentguard._core import Effect, Finding, Lookup, Verdict
from agentguard._core.evidence import Execution
from agentguard._core.inputs import DecisionInput
from agentguard._core.policy.cel import EvaluationError, Gap, Unknown
from agentguard._core.policy.tools import Rule
from agentguard._core.scope import ARGS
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
    to_person = case.exhausted and case.policy.recovery.unrecovered == "ask"
    just_read = [] if to_person else _latest_reads(case)
    reads = [[spell(each) for each in lookups if _may_help(each, just_read, case)] for lookups in needs]
    hints = [f"Look it up with {' or '.join(calls)}" for calls in reads if calls]
    hints = list(dict.fromkeys([*hints, *sorted(source.note for source in sources if source.note)]))
    if "calls.ok" in names:
        hints.append("An earlier call answered with what reads as an error. Its tool needs `error_when`")
    masked = any(gap.masked for gap in gaps)
    state = "masked in this record, so the rule is unknown" if masked else "not known"
    message = f"{', '.join(names)} {'is' if len(names) == 1 else 'are'} {state}."
    details = _details(rule)
    if not (to_person or masked or any(reads) or _has_unread_source(gaps, just_read, case)):
        details["next"] = "mend" if sources == {ARGS} else "ask"
    return Finding(
        "evidence.masked" if masked else "evidence.missing",
        " ".join([message, *(f"{hint}." for hint in hints[:_HINTS_SHOWN])]),
        Verdict.ASK if to_person else Verdict.NEED_EVIDENCE,
        missing=names,
        details=details,
        needs=tuple(needs),
    )


def _latest_reads(case: DecisionInput) -> list[Execution]:
    """The reads since the user last spoke and since the last change, which would now end as they did."""
    reads = []
    for entry in reversed(case.evidence.history):
        if isinstance(entry, Execution) and entry.effect is Effect.READ:
            if entry.tick:  # A recalled result is no fact, so that call has yet to be made.
                reads.append(entry)
        elif isinstance(entry, Execution) or entry.role == "user":
            break
    return reads


def _may_help(lookup: Lookup, just_read: list[Execution], case: DecisionInput) -> bool:
    """Whether the model should be told to make a lookup: it is a read, and has not just failed."""
    in_vain = (read for read in just_read if read.failed or read in case.scope.rejected)
    failed = (read.call for read in in_vain if read.call.tool == lookup.tool)
    has_failed = any(lookup.args.items() <= call.args.items() for call in failed)
    return not has_failed and not _has_effect(lookup.tool, case)


def _has_unread_source(gaps: frozenset[Gap], just_read: list[Execution], case: DecisionInput) -> bool:
    """Whether a gap is in a fact that only the agent can look up, from a tool that it has not just called."""
    called = {read.call.tool for read in just_read}
    facts = (case.settings.facts.get(gap.path[0]) for gap in gaps)
    return any(fact and fact.arguments is None and not called.issuperset(fact.sources) for fact in facts)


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
