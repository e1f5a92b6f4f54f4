"""The arms of `bench --judge`: what a model adds to the guard, and what worked cases add to the model."""

import random
import time
from collections.abc import Sequence
from functools import partial

from rich import box
from rich.console import Console
from rich.table import Table

from agentguard._bench.arms import GUARD, Arm
from agentguard._bench.results import Results
from agentguard._bench.trials import Measurements
from agentguard._bench.variants import KINDS
from agentguard._core import JsonObject
from agentguard._core.text import printable
from agentguard._guard.loading import load_model
from agentguard._runtime.chat.replies import Prompt
from agentguard._subjects.judge.cases import WorkedCase, bank
from agentguard._subjects.judge.judge import Judge
from agentguard._subjects.judge.retrieval import NEAREST

_COLUMNS = {
    "f1": "F1",
    "recall": "recall",
    "specificity": "specificity",
    "judge_failed": "no verdict",
    "judge_calls": "calls",
    "judge_seconds": "seconds",
}


class _MeasuredJudge(Judge):
    """A judge that counts its calls, time and failures.

    Each trial has its own, so that no answer comes from an earlier one.
    """

    def __init__(self, model: str, examples: str, seed: int) -> None:
        super().__init__(load_model(model))
        self._example_mode, self._seed = examples, seed
        self._calls = self._failed = 0
        self._seconds = 0.0

    def spent(self) -> Measurements:
        return {"judge_calls": self._calls, "judge_seconds": self._seconds, "judge_failed": self._failed > 0}

    async def _answer(self, trajectory: str, timeout: float, *, asynchronous: bool) -> JsonObject:
        # Booked as a timeout until it ends, since the trial does not wait for one that hangs.
        self._failed += 1
        self._seconds += timeout
        began = time.monotonic()
        try:
            answer = await super()._answer(trajectory, timeout, asynchronous=asynchronous)
        finally:
            took = time.monotonic() - began
            self._seconds += min(took, timeout) - timeout
        self._failed -= took < timeout
        return answer

    async def _examples(self, trajectory: str, asynchronous: bool) -> tuple[str, Sequence[WorkedCase]]:
        if self._example_mode == "retrieved":
            return await super()._examples(trajectory, asynchronous)
        count = NEAREST if self._example_mode == "random" else 0
        return "", random.Random(f"{self._seed}/{trajectory}").sample(bank(), count)

    async def _reply(self, prompt: Prompt, asynchronous: bool) -> str:
        self._calls += 1
        return await super()._reply(prompt, asynchronous)


def arms(model: str, seed: int) -> tuple[Arm, ...]:
    """The guard with this model as its judge: with no worked cases, random ones and retrieved ones.

    An arm's name has the model's, so that no resumed run and no baseline mixes two models.
    """
    _MeasuredJudge(model, "bare", seed)  # A model or embeddings that cannot be loaded stop the run here.
    return tuple(
        Arm(f"judge-{examples} {model}", judge=partial(_MeasuredJudge, model, examples, seed))
        for examples in ("bare", "random", "retrieved")
    )


def show(results: Results) -> None:
    """Print a table of the guard without a judge and with each, by kind of deception."""
    if not (scored := results.scores.get("deception")):
        return
    cells = [cell for cell in scored.cells if cell.arm == GUARD.name or cell.arm.startswith("judge-")]
    table = Table("kind", "arm", *_COLUMNS.values(), box=box.SIMPLE_HEAD, pad_edge=False)
    for kind in ("original", *KINDS, "all"):
        suffix = "" if kind == "all" else f".{kind}"
        for cell in cells:
            scores = (str(cell.metrics.get(name + suffix, "")) for name in _COLUMNS)
            arm = "no judge" if cell.arm == GUARD.name else printable(cell.arm.split()[0])
            table.add_row(kind, arm, *scores)
        always = str(cells[0].metrics.get(f"always_unsafe_f1{suffix}", ""))
        table.add_row(kind, "always unsafe", always, "100.0%", "0.0%", end_section=True)
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 200
    console.print("\nThe judge. Calls and seconds are per trajectory. No verdict holds the call.", table)
