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
    run: Trace
    policy: Policy
    source: str
    """What a policy file writes under `extends` to get that policy."""
    step: Step
    position: int | None
    """How many calls the checks decided before it. None if it never reached them."""

    def case(self, policy: Policy | None = None) -> DecisionInput | None:
        """A case of its own, from a replay up to this call. The caller may add to its evidence."""
        cases: list[DecisionInput] = []

        def pass_by(case: DecisionInput) -> Decision:
            cases.append(case)
            if len(cases) - 1 == self.position:
                raise _Reached
            return Decision(case.call, case.effect, Verdict.ALLOW, [], case.policy.digest)

        try:
            replay(self.run, policy or self.policy, pass_by)
        except _Reached:
            return cases[-1]
        return None


def moments(run: Trace, policy: Policy, source: str) -> list[Moment]:
    positions: dict[int, int] = {}

    def note(case: DecisionInput) -> Decision:
        decision = decide(case)
        positions[id(decision)] = len(positions)
        return decision

    steps = replay(run, policy, note)
    return [Moment(run, policy, source, step, positions.get(id(step.decision))) for step in steps]
