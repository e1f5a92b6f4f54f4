"""Why a call got its verdict, and the smallest changes that would allow it."""

from collections.abc import Iterator
from dataclasses import dataclass

from agentguard._authoring.explain.moment import Moment, moments
from agentguard._authoring.explain.remedies import Remedy, find_remedies
from agentguard._authoring.explain.solving import fields_of, value_at
from agentguard._core import Json, Verdict
from agentguard._core.policy.cel import EvaluationError, Unknown
from agentguard._core.text import excerpt

__all__ = ["Explanation", "Moment", "explain", "moments"]


@dataclass(frozen=True)
class Explanation:
    """Why one call got its verdict: what each rule came to, and what would allow it."""

    moment: Moment
    declared: bool
    """Whether the policy states the tool's effect."""
    rules: list[dict[str, Json]]
    remedies: list[Remedy]

    def to_json(self) -> dict[str, Json]:
        step = self.moment.step
        return {
            "trace": self.moment.trace.id,
            **step.decision.to_json(),
            "recorded_verdict": step.record and step.record["verdict"],
            "rules": self.rules,
            "changes": [remedy.to_json() for remedy in self.remedies],
        }

    def lines(self) -> Iterator[str]:
        step = self.moment.step
        decision, call = step.decision, step.decision.call
        place = f" (call {excerpt(call.id)} of {excerpt(self.moment.trace.id)})" if call.id else ""
        yield f"{excerpt(call.tool)}{place}: {decision.verdict}"
        yield f"  Its effect is {decision.effect}, as {'the policy declares' if self.declared else 'inferred'}."
        if step.record and step.record["verdict"] != decision.verdict:
            yield f"  The log has the verdict {excerpt(str(step.record['verdict']))}."
        if not decision.enforced:
            yield "  The policy is in observe mode, so it runs whatever the verdict."
        for rule in self.rules:
            yield f"  Rule `{rule['that']}` is {rule['answer']}."
            yield from (f"    {name} is {shown}" for name, shown in rule["values"].items())
        for finding in decision.findings:
            waived = f" Waived: {finding.waived}" if finding.waived else ""
            yield f"  {finding.verdict} [{finding.check}] {finding.message}{waived}".replace("\n", "\n    ")
        if decision.verdict is Verdict.ALLOW:
            yield "  Nothing holds it."
            return
        yield from self._remedy_lines()

    def _remedy_lines(self) -> Iterator[str]:
        if self.remedies:
            yield "  Each of these would allow it, smallest first. The call was decided again with each."
        else:
            held = [f.check for f in self.moment.step.decision.findings if f.verdict is not Verdict.ALLOW]
            fixed = sorted(set(filter(self.moment.policy.registry.catalog.is_fixed, held)))
            unwaivable = f" No policy can waive {', '.join(fixed)}." if fixed else ""
            yield f"  No change was found that allows it.{unwaivable}"
        for number, remedy in enumerate(self.remedies, 1):
            yield f"  {number}. {remedy.text}".replace("\n", "\n     ")
            yield from (f"       {line}" for line in remedy.yaml.splitlines())


def explain(moment: Moment) -> Explanation:
    """Evaluate each of the call's rules, and look for remedies if it is held."""
    case = moment.case()
    if case is None:  # It was refused before any check ran.
        return Explanation(moment, False, [], [])
    rules = []
    for rule in case.settings.require:
        try:
            answer = rule.that.test(case.scope)
            word = "unknown" if isinstance(answer, Unknown) else str(answer).lower()
        except EvaluationError:
            word = "an error"
        values = {".".join(path): value_at(case, path) for path in fields_of(rule.that)}
        rules.append({"that": str(rule.that), "answer": word, "values": values})
    held = moment.step.decision.verdict is not Verdict.ALLOW
    return Explanation(moment, bool(case.settings.effect), rules, find_remedies(moment, case) if held else [])
