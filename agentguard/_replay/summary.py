"""What `agentguard replay` says of a run's calls, and of all the runs together."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from agentguard._core import Json, JsonObject, Verdict
from agentguard._core.policy import Policy
from agentguard._core.text import excerpt
from agentguard._replay.masks import masks
from agentguard._replay.page import page_steps
from agentguard._replay.replay import Step, replay
from agentguard._replay.traces import Trace

VERSION = 1
_SHOWN = 25


@dataclass(frozen=True)
class Replayed:
    trace: str
    labels: JsonObject
    rows: list[dict[str, Json]]
    """A row per call, as `--format jsonl` prints it."""
    steps: list[dict[str, Json]]
    """The conversation, for the report page."""
    user_check_ids: set[str]
    """The ids of the recorded findings that no built-in check has."""


@dataclass(frozen=True)
class Replayer:
    """The work on one run, which may be done in another process."""

    policy: Policy
    against: Policy | None = None
    mask: bool = False
    page: bool = False

    def __call__(self, run: Trace) -> Replayed:
        steps = replay(run, self.policy)
        rows = [_row(run, step) for step in steps]
        for row, other in zip(rows, replay(run, self.against) if self.against else (), strict=False):
            told = other.decision.to_json()
            row["against"] = {key: told[key] for key in ("effect", "verdict", "findings", "missing")}
        for number, found in (masks(run, steps, self.policy) if self.mask else {}).items():
            rows[number]["masks"] = [
                {
                    "field": mask.field,
                    "verdict": mask.decision.verdict.value,
                    "missing": mask.decision.missing,
                }
                for mask in found
            ]
        page = list(page_steps(run, steps)) if self.page else []
        recorded_ids = {
            finding["check"] for step in steps if step.record for finding in step.record["findings"]
        }
        user_check_ids = recorded_ids.difference(self.policy.registry.catalog.entries)
        return Replayed(run.id, run.labels, rows, page, user_check_ids)


def _row(run: Trace, step: Step) -> dict[str, Json]:
    row = {"trace": run.id, **step.decision.to_json(), "recoverable": step.recoverable}
    return row | ({"recorded": step.record["verdict"], "by": step.record["by"]} if step.record else {})


def notable(rows: Iterable[JsonObject]) -> Iterator[str]:
    """What `--against` and `--mask` found about these calls."""
    for row in rows:
        if "against" in row or "masks" in row:
            yield from _notable(row)


def _notable(row: JsonObject) -> Iterator[str]:
    name = f"{excerpt(row['trace'], 200)}  {excerpt(row['call_id'], 60)}  {excerpt(row['tool'], 60)}"
    if _changed(row):
        stricter = max(row, row["against"], key=lambda side: list(Verdict).index(side["verdict"]))
        finding = _deciding(stricter)
        change = f"{row['verdict']} -> {row['against']['verdict']}"
        yield f"{name}: {change}  [{finding['check']}] {excerpt(finding['message'])}"
    if row.get("masks") == []:
        yield f"{name}: goes through whatever any one field says"
    if through := _through(row):
        yield f"{name}: goes through without {', '.join(excerpt(name, 60) for name in through)}"


def _changed(row: JsonObject) -> bool:
    return bool(row.get("against", row)["verdict"] != row["verdict"])


def _through(row: JsonObject) -> list[str]:
    return [mask["field"] for mask in row.get("masks", ()) if mask["verdict"] == Verdict.ALLOW]


def _deciding(row: JsonObject) -> Json:
    return next(finding for finding in row["findings"] if finding["verdict"] == row["verdict"])


@dataclass
class Summary:
    """Counts alone, so that memory does not grow with the number of runs."""

    replayer: Replayer
    counts: Counter[str] = field(default_factory=Counter)
    verdicts: Counter[str] = field(default_factory=Counter)
    causes: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    examples: dict[tuple[str, str, str], tuple[str, str]] = field(default_factory=dict)
    user_check_ids: set[str] = field(default_factory=set)

    def add(self, run: Replayed) -> None:
        self.user_check_ids |= run.user_check_ids
        held = [row for row in run.rows if row["verdict"] != Verdict.ALLOW]
        self.counts.update(runs=1, held_runs=int(bool(held)), calls=len(run.rows), held=len(held))
        for row in run.rows:
            self.verdicts[row["verdict"]] += 1
            self.counts["recoverable"] += row["recoverable"]
            self.counts["changed"] += _changed(row)
            self.counts["recorded"] += "recorded" in row
            self.counts["unlike_recorded"] += row.get("recorded", row["verdict"]) != row["verdict"]
            if "masks" in row:
                self.counts.update(effects=1, masks=len(row["masks"]), masks_allowed=len(_through(row)))
                self.counts["effects_without_evidence"] += not row["masks"]
        for row in held:
            findings = (finding for finding in row["findings"] if finding["verdict"] != Verdict.ALLOW)
            causes = {
                (row["tool"], finding["check"], finding.get("details", {}).get("that", "")): finding[
                    "message"
                ]
                for finding in findings
            }
            for cause, message in causes.items():
                self.causes[cause] += 1
                self.examples.setdefault(cause, (run.trace, message))

    def to_json(self) -> dict[str, Json]:
        names = ["runs", "held_runs", "calls", "held", "recoverable", "broken", "recorded", "unlike_recorded"]
        names += ["changed"] if self.replayer.against else []
        names += (
            ["effects", "effects_without_evidence", "masks", "masks_allowed"] if self.replayer.mask else []
        )
        return {
            "version": VERSION,
            "policy": self.replayer.policy.digest,
            **{name: self.counts[name] for name in names},
            "verdicts": {verdict.value: self.verdicts[verdict] for verdict in Verdict},
            "causes": [
                {"tool": cause[0], "check": cause[1], "calls": calls}
                | dict(zip(("trace", "message"), self.examples[cause], strict=True))
                for cause, calls in self.causes.most_common()
            ],
        }

    def lines(self) -> Iterator[str]:
        count = self.counts
        yield f"Replayed {_some(count['calls'], 'call')} in {_some(count['runs'], 'run')}."
        yield from (f"  {verdict:<14}{self.verdicts[verdict]:>9,}" for verdict in Verdict)
        yield f"Held: {_some(count['held'], 'call')} in {_some(count['held_runs'], 'run')}."
        yield f"  {count['recoverable']:>9,}  lack evidence that a live guard would have tried to recover"
        yield f"  {count['held'] - count['recoverable']:>9,}  would have stayed held"
        if self.replayer.policy.mode == "observe":
            yield "The policy is in observe mode, so a live guard would have run them all."
        if self.causes:
            yield "Causes, each with its first example:"
        for cause, calls in self.causes.most_common(_SHOWN):
            trace, message = self.examples[cause]
            yield f"  {calls:>9,}  {excerpt(cause[0], 60)}  [{cause[1]}]  {excerpt(trace, 200)}"
            yield f"{'':13}{excerpt(message, 200)}"
        if len(self.causes) > _SHOWN:
            yield f"  {len(self.causes) - _SHOWN} more causes are listed under --format json."
        if count["recorded"]:
            yield f"Unlike the log: {count['unlike_recorded']:,} of {_some(count['recorded'], 'recorded verdict')}."
        if self.replayer.against:
            yield f"Under the other policy, {_some(count['changed'], 'verdict')} would change."
        if self.replayer.mask:
            yield f"Masked {_some(count['masks'], 'field')} behind {_some(count['effects'], 'allowed effect')}."
            yield f"  {count['masks_allowed']:>9,}  masks let the effect go through"
            yield f"  {count['effects_without_evidence']:>9,}  effects rest on no one field of any result"
        if count["broken"]:
            yield f"Not replayed: {_some(count['broken'], 'broken record')}."


def _some(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
