"""One call of a run, which can be decided again under other conditions."""

from dataclasses import dataclass

from agentguard._checks import Case, decide
from agentguard._harness.replay import Step, replay
from agentguard._harness.traces import Run
from agentguard._model import Decision, Verdict
from agentguard._policy import Policy


class _Reached(Exception):
    """Stops a replay, since its evidence moves on with the run."""


@dataclass(frozen=True)
class Moment:
    run: Run
    policy: Policy
    source: str
    """What a policy file writes under `extends` to get that policy."""
    step: Step
    position: int | None
    """How many calls the checks decided before it. None if it never reached them."""

    def case(self, policy: Policy | None = None) -> Case | None:
        """A case of its own, from a replay up to this call. The caller may add to its evidence."""
        cases: list[Case] = []

        def pass_by(case: Case) -> Decision:
            cases.append(case)
            if len(cases) - 1 == self.position:
                raise _Reached
            return Decision(case.call, case.effect, Verdict.ALLOW, [], case.policy.digest)

        try:
            replay(self.run, policy or self.policy, pass_by)
        except _Reached:
            return cases[-1]
        return None


def moments(run: Run, policy: Policy, source: str) -> list[Moment]:
    positions: dict[int, int] = {}

    def note(case: Case) -> Decision:
        decision = decide(case)
        positions[id(decision)] = len(positions)
        return decision

    steps = replay(run, policy, note)
    return [Moment(run, policy, source, step, positions.get(id(step.decision))) for step in steps]
