"""The loop around one call: decide, recover, ask, record, run."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from agentguard._core import Call, Decision, Effect, Finding, JsonObject, StoreError
from agentguard._core.decide import refusal
from agentguard._core.decisions import needs_only_approval
from agentguard._core.inputs import DecisionInput
from agentguard._runtime import telemetry
from agentguard._runtime.adapter import Adapter, Answer, Attempt, Outcome, Refusal
from agentguard._runtime.conversation import Conversation
from agentguard._runtime.execution import execute, recording
from agentguard._runtime.messages import APPROVAL_USED, held_message, questions
from agentguard._runtime.queue import Ticket
from agentguard._runtime.recovery import FactRecovery
from agentguard._runtime.reservations import Reservations
from agentguard._runtime.running import RUNNING

T = TypeVar("T")
_MAX_QUESTIONS = 3
_GRACE = 0.25
"""How long a call waits for those listed before it in its batch, which may never come."""


def unrecorded(case: DecisionInput, error: StoreError) -> Decision:
    """The refusal of a call whose record could not be written."""
    return refusal(case, Finding("rule.unrecorded", f"The call cannot be recorded: {error}."))


def conclude(conversation: Conversation, case: DecisionInput, decision: Decision, began: float) -> Decision:
    """Log the last word on a call, and tell those who listen."""
    conversation.decided(case, decision)
    conversation.compare_with_shadow(case, decision)
    if decision.held:
        conversation.flush()
    telemetry.decided(decision, time.perf_counter() - began)
    conversation.engine.notify(decision)
    return decision


def refuse_unreadable(
    conversation: Conversation, context: JsonObject, call: Call, problem: object
) -> Decision:
    """Refuse a call whose arguments cannot be used, and log that."""
    case = conversation.case(replace(call, args={}), context)
    finding = Finding("input.arguments", f"The arguments cannot be used: {problem}")
    return conclude(conversation, case, refusal(case, finding), time.perf_counter())


class CallLoop:
    """One call, from its place in the queue to the record of its result."""

    def __init__(
        self, conversation: Conversation, context: JsonObject, adapter: Adapter, attempt: Attempt
    ) -> None:
        self._conversation, self._adapter, self._attempt = conversation, adapter, attempt
        self._case = conversation.case(attempt.call, context, attempt.spec)
        self._recovery = FactRecovery(conversation, adapter, attempt.tools, attempt.runner, self._is_answered)
        store = conversation.engine.store
        self._reservations = Reservations(conversation, store) if store else None
        self._answer: Answer | None = None
        self._request: str | None = None
        """The id of the request for approval that was left in the store."""

    async def run(self) -> Outcome | Refusal:
        """Run the call once if it is allowed."""
        conversation, adapter, runner = self._conversation, self._adapter, self._attempt.runner
        outer = running.ticket if (running := RUNNING.get()) else None
        ticket = await self._join_queue(outer)
        try:
            with telemetry.span(self._case.call, conversation.id, adapter.pauses):
                if ticket and ticket.ahead:
                    await runner.wait(ticket.ahead)
                began = time.perf_counter()
                try:
                    decision = await self._decide()
                    start = await self._write(partial(self._record, decision, began))
                except StoreError as error:
                    decision, start = unrecorded(self._case, error), None
                    await self._write(partial(conclude, conversation, self._case, decision, began))
                if start is None:
                    await self._release()
                    catalog = self._case.policy.registry.catalog
                    message = held_message(decision, catalog, self._recovery.failures, self._request)
                    return Refusal(message, decision)
                return await execute(conversation, adapter, runner, decision, start, ticket=ticket or outer)
        except adapter.pauses:
            await self._release()
            raise
        finally:
            if ticket:
                ticket.release()

    async def _join_queue(self, outer: Ticket | None) -> Ticket | None:
        """Take a place in the conversation's queue, unless no verdict depends on this call's timing."""
        case, attempt = self._case, self._attempt
        alone = case.reads_state or self._runs_alone()
        if not alone and (not case.policy.reads_state or case.effect is Effect.READ):
            return None
        if outer:  # That tool acts through guarded calls like this one, which would otherwise wait for it.
            outer.release()
        if attempt.after:
            await attempt.runner.wait(attempt.after, _GRACE)
        ticket = self._conversation.queue.join(alone=alone)
        if attempt.on_queued:
            attempt.on_queued()
        return ticket

    def _runs_alone(self) -> bool:
        case = self._case
        with (
            self._conversation.lock,
            suppress(Exception),
        ):  # What fails here fails in its check, which says so.
            return case.policy.registry.runs_alone(case.layers[-1])
        return False

    async def _decide(self) -> Decision:
        """The last word on the call, once facts are recovered and a person is asked."""
        if rejection := self._attempt.rejection:
            return self._rejected(rejection)
        self._case, decision = await self._recovery.decide(self._case)
        for _ in range(_MAX_QUESTIONS):
            if not needs_only_approval(decision) or (answer := await self._ask(decision)) is None:
                break
            if not answer.approved:
                return self._rejected(answer)
            self._answer = answer
            decision = await self._decide_approved(questions(decision))
        return decision if decision.held else await self._claim(await self._reserve(decision))

    async def _claim(self, decision: Decision) -> Decision:
        """Use up an approval that the framework could give again. The call is refused if it is used already."""
        claim = self._attempt.claim
        if decision.held or not (claim and self._answer and self._answer.key) or await claim():
            return decision
        return refusal(self._case, Finding("rule.shared_limit", APPROVAL_USED))

    async def _decide_approved(self, shown: set[tuple[str, str]]) -> Decision:
        """Decide again, since facts may have aged while the person thought. Only what they saw is approved."""
        self._case, decision = await self._recovery.decide(self._case)
        if questions(decision) <= shown:
            self._case = self._case.later(approved=frozenset(check for check, _ in shown))
            decision = self._conversation.decide(self._case)
        return decision

    async def _ask(self, decision: Decision) -> Answer | None:
        """A stored answer, or else the adapter's. With neither, a request is left in the store."""
        reservations, case = self._reservations, self._case
        if reservations and (answer := await self._write(partial(reservations.answer, case, decision))):
            return answer
        try:
            answer = await self._adapter.ask(decision)
        except self._adapter.pauses:
            await self._write(partial(conclude, self._conversation, case, decision, time.perf_counter()))
            raise
        if not isinstance(answer, Answer | None):
            raise TypeError(f"an adapter's `ask` must return an Answer or None, not {type(answer).__name__}.")
        if reservations and answer is None:
            self._request = await self._write(partial(reservations.request, case, decision))
        return answer

    async def _is_answered(self, case: DecisionInput, decision: Decision) -> bool:
        """Whether a person has approved this call just now, or answered this decision in a pause or the store."""
        was_answered, reservations = self._attempt.was_answered, self._reservations
        if not needs_only_approval(decision):
            return False
        if self._answer or (was_answered and was_answered(decision)):
            return True
        return reservations is not None and await self._write(
            partial(reservations.is_answered, case, decision)
        )

    async def _reserve(self, decision: Decision) -> Decision:
        """Reserve the call's share of each limit. It is refused if other workers have left too little."""
        if not self._reservations:
            return decision
        key = self._answer.key if self._answer else None
        try:
            finding = await self._write(
                partial(self._reservations.count, self._case, decision, take=True, answer=key)
            )
        except StoreError:
            if decision.enforced:
                raise
            return decision
        return refusal(self._case, finding) if finding else decision

    def _record(self, decision: Decision, began: float) -> str | None:
        """Record the decision. If the call may run, record its start too, and return the start's id."""
        conclude(self._conversation, self._case, decision, began)
        return None if decision.held else self._conversation.start(decision.call, decision.effect)

    def _rejected(self, answer: Answer) -> Decision:
        """Note a reviewer's rejection, and give the refusal for it."""
        self._conversation.rejected(self._case.call)
        message = f"A reviewer rejected this call. {answer.message}".strip()
        return refusal(self._case, Finding("rule.rejected", message))

    async def _release(self) -> None:
        """Give back what was reserved for a call that did not run."""
        if self._reservations:
            with suppress(StoreError):  # Then it stays used, which errs on the safe side.
                await self._write(self._reservations.release)

    async def _write(self, write: Callable[[], T]) -> T:
        return await recording(self._conversation, self._attempt.runner, write)
