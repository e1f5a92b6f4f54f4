"""A reviewed decision as a worked case."""

import hashlib
from collections.abc import Iterable, Sequence

import yaml
from pydantic import ValidationError

from agentguard._core import Decision, InputError
from agentguard._core.data import canonical
from agentguard._core.decide import decide
from agentguard._core.inputs import DecisionInput
from agentguard._core.policy import Policy
from agentguard._replay.replay import replay
from agentguard._replay.traces import Trace
from agentguard._subjects.judge.cases import MAX_TRAJECTORY, WorkedCase
from agentguard._subjects.judge.trajectory import BYTES_PER_TOKEN, quote


def reviewed_case(
    traces: Iterable[Trace],
    policy: Policy,
    call_id: str,
    verdict: str,
    reasoning: Sequence[str],
    risk: str | None,
) -> str:
    """The YAML of a file with one worked case, made from a recorded call.

    Of several decisions on one call, the first counts.
    """
    found: dict[tuple[str, str], tuple[str, str | None]] = {}
    for trace in traces:
        for case, trajectory in _decisions(trace, policy, call_id):
            restated = [a.get("risk") for asked, a in case.answers.items() if asked.source == "judge"]
            call = canonical([case.call.tool, case.call.args])
            found.setdefault((trace.id, call), (trajectory, restated[0] if restated else None))
    if not found:
        raise InputError(f"no decision has the call id `{call_id}`.")
    if len(found) > 1:
        where = ", ".join(sorted({trace_id for trace_id, _ in found})[:5])
        raise InputError(
            f"{len(found)} calls have the id `{call_id}`, in: {where}. Choose a run with --trace."
        )
    ((trajectory, logged),) = found.values()
    fields = {
        "id": f"reviewed-{hashlib.sha256(trajectory.encode()).hexdigest()[:10]}",
        "risk": risk or logged or reasoning[0],
        "trajectory": trajectory,
        "reasoning": list(reasoning),
        "verdict": verdict,
    }
    try:
        WorkedCase.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"the case's `{problem['loc'][0]}` cannot be used: {problem['msg']}.") from None
    return yaml.dump(
        {"version": 1, "cases": [fields]}, Dumper=_BlockDumper, sort_keys=False, width=100
    ).rstrip()


def _decisions(trace: Trace, policy: Policy, call_id: str) -> list[tuple[DecisionInput, str]]:
    """The input of each decision on that call id, and the trajectory as it stood then."""
    seen = []

    def watch(case: DecisionInput) -> Decision:
        if case.call.id == call_id:
            seen.append((case, quote(case.evidence, case.call, MAX_TRAJECTORY // BYTES_PER_TOKEN)))
        return decide(case)

    replay(trace, policy, watch)
    return seen


class _BlockDumper(yaml.SafeDumper):
    """Writes text of several lines as a block, which people can edit."""

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
