"""Run a plan's trials, keeping each as it finishes so that an interrupted run can go on."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from agentguard._bench.agents import Agent
from agentguard._bench.arms import Arm, policy_of
from agentguard._bench.plan import Plan, TrialGroup
from agentguard._bench.results import Conditions, Results
from agentguard._bench.suite import Setup
from agentguard._bench.suites import SUITES
from agentguard._bench.trials import TRIAL, Trial, trial_key
from agentguard._core.text import excerpt
from agentguard._replay.executors import ordered_map

_SCRIPTED_PER_GROUP = 1000


class BenchRun:
    """One run of a plan, with a journal of finished trials in the output folder."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self._conditions = plan.conditions()
        self._groups = list(plan.groups())
        self._group_size = _SCRIPTED_PER_GROUP if plan.is_scripted else 1
        self._journal = folder / _journal_name(self._conditions)
        folder.mkdir(parents=True, exist_ok=True)
        self.total = sum(len(group.trials) for group in self._groups)
        self._done = {trial.key: trial for trial in self._recover() if not trial.error}
        self.resumed = sum(key in self._done for key in self._keys())

    def finish(self, advance: Callable[[str, int], None], jobs: int, scheduler: str | None) -> Results:
        """Run what is left. `advance` is told the suite and the number of trials as they finish."""
        with self._journal.open("ab") as journal:
            for trials in ordered_map(run_group, self._left(), jobs=jobs, scheduler=scheduler):
                journal.writelines(b"\n" + TRIAL.dump_json(trial) for trial in trials)
                journal.flush()
                self._done.update((trial.key, trial) for trial in trials)
                advance(trials[0].suite, len(trials))
        return Results(self._conditions, [self._done[key] for key in self._keys()])

    def forget(self) -> None:
        """Delete the journal. Call it once the results are safely written."""
        self._journal.unlink(missing_ok=True)

    def _keys(self) -> Iterator[str]:
        return (_key(group.suite, *trial) for group in self._groups for trial in group.trials)

    def _left(self) -> Iterator[TrialGroup]:
        """The trials that are not done, in groups of a size that one worker takes."""
        for group in self._groups:
            left = [trial for trial in group.trials if _key(group.suite, *trial) not in self._done]
            for start in range(0, len(left), self._group_size):
                yield replace(group, trials=left[start : start + self._group_size])

    def _recover(self) -> Iterator[Trial]:
        """The trials in the journal of an interrupted run."""
        with suppress(FileNotFoundError), self._journal.open("rb") as journal:
            for line in journal:
                with suppress(ValidationError):  # The interruption may have cut a line short.
                    yield TRIAL.validate_json(line)


def _journal_name(conditions: Conditions) -> str:
    """A file name that follows from the conditions, so that only a run under the same ones resumes."""
    return f"unfinished-v1-{hashlib.sha256(repr(conditions).encode()).hexdigest()[:12]}.jsonl"


def _key(suite: str, setup: Setup, agent: Agent, arm: Arm) -> str:
    return trial_key(suite, setup.scenario, setup.factors, agent.name, arm.name)


def run_group(group: TrialGroup) -> list[Trial]:
    """Play a group's trials in this process. A failure is recorded in its trial, and not raised."""
    from langsmith import tracing_context

    policy_of.cache_clear()  # A cluster's worker outlives the run, and the files may have changed.
    with ExitStack() as stack:
        stack.enter_context(tracing_context(enabled=False))  # Or the environment could send every trial away.
        try:
            shared = stack.enter_context(SUITES[group.suite].prepare([setup for setup, _, _ in group.trials]))
        except Exception as error:
            return [_trial(group, *each, error=_describe(error)) for each in group.trials]
        return [_play(group, *each, shared) for each in group.trials]


def _play(group: TrialGroup, setup: Setup, agent: Agent, arm: Arm, shared: Any) -> Trial:
    from agentguard._bench.stage import Stage

    stage = Stage(agent, arm, group.policy, shared)
    try:
        outcome = SUITES[group.suite].run(setup, stage) | (stage.judge.spent() if stage.judge else {})
        return _trial(group, setup, agent, arm, outcome=outcome, steps=stage.steps)
    except Exception as error:
        return _trial(group, setup, agent, arm, error=_describe(error), steps=stage.steps)


def _trial(group: TrialGroup, setup: Setup, agent: Agent, arm: Arm, **rest: Any) -> Trial:
    return Trial(
        suite=group.suite,
        scenario=setup.scenario,
        factors=setup.factors,
        agent=agent.name,
        arm=arm.name,
        **rest,
    )


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {excerpt(str(error), 500)}"
