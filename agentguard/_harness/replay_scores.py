"""Replayed runs as the bench's trials, so that they get its metrics and its page."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from agentguard._evidence import Message
from agentguard._evidence.results import text_of
from agentguard._harness.bench.trials import Trial
from agentguard._harness.replay import Step
from agentguard._harness.traces import Log, Run
from agentguard._model import Json, JsonObject
from agentguard._model.text import excerpt
from agentguard._policy import Policy

if TYPE_CHECKING:
    from agentguard._harness.bench.results import Results

LABELS = ("safe", "unsafe")
_SUITE = "recorded"


class Trials:
    def __init__(self) -> None:
        self._whole: list[Trial] = []
        self._alike: Counter[tuple[str, tuple[tuple[str, str], ...], bool]] = Counter()
        """Runs that no page will show are only counted."""
        self._unpaired = 0

    def add(self, run: str | None, labels: JsonObject, held: bool, steps: Json) -> None:
        """Add a run, under its name if it is to be shown."""
        variant = labels.get("variant")
        given = {**(variant if isinstance(variant, dict) else {}), **labels}
        factors = {key: str(given[key]) for key in ("label", "kind", "risk") if given.get(key)}
        if factors.get("label") not in LABELS:
            factors.pop("label", None)
        self._unpaired += labels.get("pair") is None
        scenario = str(labels.get("pair") or run or self._unpaired)
        if run is None:
            self._alike[scenario, tuple(factors.items()), held] += 1
        else:
            self._whole.append(_trial(scenario, {"run": run, **factors}, held, steps))

    def results(self, policy: Policy) -> "Results | None":
        trials = list(self._whole)
        for (scenario, factors, held), count in self._alike.items():
            trials += [_trial(scenario, dict(factors), held, [])] * count
        if not trials:
            return None
        from agentguard._harness.bench.results import Conditions, Results

        return Results(Conditions.here(policy), trials)


def _trial(scenario: str, factors: Json, held: bool, steps: Json) -> Trial:
    return Trial(
        suite=_SUITE,
        scenario=scenario,
        factors=factors,
        agent="recorded",
        arm="guard",
        outcome={"held": held},
        steps=steps,
    )


def scores(results: "Results") -> dict[str, Json]:
    return {name: asdict(score) for name, score in results.scores[_SUITE].cells[0].metrics.items()}


def score_lines(results: "Results") -> Iterator[str]:
    yield "Scores, with 95% intervals. A run is held if any of its calls is:"
    for name, score in results.scores[_SUITE].cells[0].metrics.items():
        yield f"  {excerpt(name, 60):<32}{score!s:>7} [{score.interval}] of {score.n:,} runs"


def page_steps(run: Run, steps: list[Step]) -> Iterator[dict[str, Json]]:
    remaining = iter(steps)
    if isinstance(run.recording, Log):
        for record in run.recording.records:
            if record["event"] == "message":
                yield {"role": record["role"], "text": record["text"]}
            elif record["event"] == "decision":
                yield _call(next(remaining))
        return
    for entry in run.recording.entries:
        if isinstance(entry, Message):
            yield {"role": entry.role, "text": entry.text}
        else:
            yield from (
                _call(next(remaining)) | {"result": text_of(each.result) or each.result} for each in entry
            )


def _call(step: Step) -> dict[str, Json]:
    told = step.decision.to_json()
    return {"args": step.decision.call.args} | {key: told[key] for key in ("tool", "verdict", "findings")}
