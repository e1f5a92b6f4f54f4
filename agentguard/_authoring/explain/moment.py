"""One call of a run, which can be decided again under other conditions."""

from dataclasses import dataclass

from agentguard._core import Decision, Verdict
from agentguard._core.decide import decide
from agentguard._core.inputs import DecisionInput
from agentguard._core.policy import Policy
from agentguard._replay.replay import Step, replay
from agentguard._replay.traces import Trace


class _Reached(Exception):
    """Stops a replay, since its evidence moves on with the run."""


@dataclass(frozen=True)
class Moment:
    """One call of a trace, with all that is needed to decide on it again."""

    trace: Trace
    policy: Policy
    extends: str
    """What a policy file writes under `extends` to get that policy."""
    step: Step
    position: int | None
    """How many calls the checks decided before it. None if it never reached them."""

    def case(self, policy: Policy | None = None) -> DecisionInput | None:
        """A fresh input for this call's decision, from a replay up to it.

        The caller may add to its evidence. It is None if the call never reached the checks.
        """
        cases: list[DecisionInput] = []

        def pass_by(case: DecisionInput) -> Decision:
            cases.append(case)
            if len(cases) - 1 == self.position:
                raise _Reached
            return Decision(case.call, case.effect, Verdict.ALLOW, [], case.policy.digest)

        try:
            replay(self.trace, policy or self.policy, pass_by)
        except _Reached:
            return cases[-1]
        return None


def moments(trace: Trace, policy: Policy, extends: str) -> list[Moment]:
    """Replay a trace, and give a moment for each call."""
    positions: dict[int, int] = {}

    def note(case: DecisionInput) -> Decision:
        decision = decide(case)
        positions[id(decision)] = len(positions)
        return decision

    steps = replay(trace, policy, note)
    return [Moment(trace, policy, extends, step, positions.get(id(step.decision))) for step in steps]
