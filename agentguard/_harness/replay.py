"""Decide on a recorded run's calls as the live guard would have. Nothing is fetched and nothing runs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from agentguard._actions.definitions import spec_from_json
from agentguard._actions.effects import effect_of
from agentguard._checks import Case, decide
from agentguard._evidence import Evidence, Message
from agentguard._guard.flow import refusal
from agentguard._harness.replay_coercion import coerced
from agentguard._harness.traces import Batch, Exchange, Log, Run, Transcript
from agentguard._model import Call, Decision, Effect, Finding, InputError, Inquiry, Json, JsonObject, Verdict
from agentguard._model.data import to_data
from agentguard._policy import Policy

Decide: TypeAlias = Callable[[Case], Decision]
_REFUSALS = ("input.arguments", "rule.rejected", "rule.shared_limit", "rule.unrecorded")
"""The findings that the loop around a call makes, and no check."""


@dataclass(frozen=True)
class Step:
    """The decision on one recorded call."""

    decision: Decision
    recoverable: bool = False
    """The call is held, and a live guard would have tried to get what is missing."""
    exchange: Exchange | None = None
    """The call and its reply, if the run is a transcript."""
    record: JsonObject | None = None
    """The recorded decision, if the run is from an audit log."""


def replay(run: Run, policy: Policy, decide: Decide = decide) -> list[Step]:
    """A step per call, in order. After a held call, the run goes on as recorded."""
    if isinstance(run.recording, Log):
        return list(_log(run.recording, policy, decide))
    return list(_transcript(run.recording, policy, decide))


def _transcript(transcript: Transcript, policy: Policy, decide: Decide) -> Iterator[Step]:
    evidence = Evidence(policy)
    evidence.tools.update(transcript.tools)
    for entry in transcript.entries:
        if isinstance(entry, Message):
            evidence.apply({"event": "message", "role": entry.role, "text": entry.text})
        else:
            yield from _batch(entry, transcript, evidence, decide)


def _batch(batch: Batch, transcript: Transcript, evidence: Evidence, decide: Decide) -> Iterator[Step]:
    """Parallel calls overlap, so none can count on another's result.

    The exception is the live guard's: a call whose rules read the state runs alone among effectful calls.
    """
    reads: list[JsonObject] = []
    queued: list[JsonObject] = []
    last_alone = False
    for number, exchange in enumerate(batch):
        case = case_of(exchange.call, evidence, transcript.context, transcript.time)
        if exchange.unreadable:
            finding = Finding("input.arguments", f"The arguments cannot be used: {exchange.unreadable}.")
            yield Step(refusal(case, finding), exchange=exchange)
            continue
        alone = case.reads_state
        queues = alone or case.effect is not Effect.READ
        if queues and (alone or last_alone):
            while queued:
                _finish(evidence, queued.pop(0))
        decision = decide(case)
        yield Step(decision, _recoverable(decision, evidence), exchange)
        result = begin(case, number) | {"result": exchange.result, "error": exchange.failed}
        (queued if queues else reads).append(result)
        last_alone = alone if queues else last_alone
    for event in sorted(reads + queued, key=lambda event: event["start"]):
        _finish(evidence, event)


def case_of(call: Call, evidence: Evidence, context: JsonObject, time: float) -> Case:
    """The case of a call as a model made it, before the tool's schema gave it types and defaults."""
    spec = evidence.spec(call.tool)
    args = {**spec.defaults, **coerced(call.args, spec.parameters, spec.parameters)}
    return Case(replace(call, args=args), evidence, context, time)


def begin(case: Case, number: int) -> dict[str, Json]:
    """Note that the call begins. Returns the event that ends it, less its `result` and `error`."""
    call = case.call
    defaulted = case.spec.defaulted(call.args)
    event = {"event": "start", "id": number, "call_id": call.id, "tool": call.tool, "args": call.args}
    case.evidence.apply(event | {"effect": case.effect, "defaulted": defaulted, "time": case.time})
    return {"event": "result", "start": number}


def _finish(evidence: Evidence, event: JsonObject) -> None:
    try:
        outcome: dict[str, Json] = {"result": to_data(event["result"])}
    except InputError as problem:
        outcome = {"result": f"The result is no evidence: {problem}.", "error": True}
    evidence.apply({**event, **outcome})


def _log(log: Log, policy: Policy, decide: Decide) -> Iterator[Step]:
    evidence = Evidence(policy.model_copy(update={"protected": (*policy.protected, *log.files)}))
    for record in log.records:
        match record["event"]:
            case "tool":
                spec = spec_from_json(record["tool_definition"])
                evidence.tools[spec.name] = spec
            case "start" | "recalled":  # This policy may give the tool another effect.
                effect = effect_of(evidence.spec(record["tool"]), record["args"], policy)
                evidence.apply({**record, "effect": effect})
            case "result":
                _finish(evidence, record)
            case "message":
                evidence.apply(record)
            case "decision":
                decision = _decide_again(record, evidence, decide)
                yield Step(decision, _recoverable(decision, evidence), record=record)


def _decide_again(record: JsonObject, evidence: Evidence, decide: Decide) -> Decision:
    case = Case(
        Call(record["tool"], record["args"], record["call_id"]),
        evidence,
        record["context"],
        record["time"],
        answers={Inquiry(source, question): answer for source, question, answer in record["answers"]},
        exhausted=record["exhausted"],
        approved=frozenset(record["approved"]),
        judged=record["judged"],
    )
    for finding in record["findings"]:
        if finding["check"] in _REFUSALS:
            return refusal(case, Finding(finding["check"], finding["message"]))
    return decide(case)


def _recoverable(decision: Decision, evidence: Evidence) -> bool:
    if decision.verdict in (Verdict.ALLOW, Verdict.DENY):
        return False
    policy = evidence.policy
    held = (finding for finding in decision.findings if finding.verdict is not Verdict.ALLOW)
    return any(
        isinstance(need, Inquiry)
        or (policy.recovery.rounds and effect_of(evidence.spec(need.tool), need.args, policy) is Effect.READ)
        for finding in held
        for sources in finding._needs
        for need in sources
    )
