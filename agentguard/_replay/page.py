"""A replayed run as the steps that the report page shows."""

from collections.abc import Iterator

from agentguard._core import Json
from agentguard._core.evidence import Message
from agentguard._core.evidence.results import text_of
from agentguard._replay.replay import Step
from agentguard._replay.traces import Log, Trace
from agentguard._runtime.run import Recalled


def page_steps(trace: Trace, steps: list[Step]) -> Iterator[dict[str, Json]]:
    """The messages and calls of a trace in order, each call with its decision."""
    remaining = iter(steps)
    if isinstance(trace.recording, Log):
        for record in trace.recording.records:
            if record["event"] == "message":
                yield {"role": record["role"], "text": record["text"]}
            elif record["event"] == "decision":
                yield _call(next(remaining))
        return
    for entry in trace.recording.entries:
        if isinstance(entry, Message):
            yield {"role": entry.role, "text": entry.text}
        elif isinstance(entry, Recalled):
            yield {"role": entry.call.tool, "text": text_of(entry.result)}
        else:
            yield from (
                _call(next(remaining)) | {"result": text_of(exchange.result) or exchange.result}
                for exchange in entry
            )


def _call(step: Step) -> dict[str, Json]:
    decision = step.decision.to_json()
    return {"args": step.decision.call.args} | {key: decision[key] for key in ("tool", "verdict", "findings")}
