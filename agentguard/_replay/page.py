"""A replayed run as the steps that the report page shows."""

from collections.abc import Iterator

from agentguard._core import Json
from agentguard._core.evidence import Message
from agentguard._core.evidence.results import text_of
from agentguard._replay.replay import Step
from agentguard._replay.traces import Log, Trace


def page_steps(run: Trace, steps: list[Step]) -> Iterator[dict[str, Json]]:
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
