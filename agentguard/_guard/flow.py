"""The loop around one call: decide, recover, ask, record, run."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from agentguard._checks import Case
from agentguard._guard import telemetry
from agentguard._guard.claims import Claims
from agentguard._guard.execution import execute, recording
from agentguard._guard.host import Answer, Host, Outcome
from agentguard._guard.journal import Journal
from agentguard._guard.messages import held_message, questions
from agentguard._guard.recovery import Recovery
from agentguard._guard.running import RUNNING
from agentguard._guard.turns import Ticket
from agentguard._model import Call, Decision, Effect, Finding, HeldError, Json, StoreError, Verdict

T = TypeVar("T")
_MAX_QUESTIONS = 3


def refusal(case: Case, finding: Finding) -> Decision:
    """A refusal that no check made."""
    policy = case.policy
    return Decision(case.call, case.effect, Verdict.DENY, [finding], policy.digest, policy.mode == "enforce")


def unrecorded(case: Case, error: StoreError) -> Decision:
    return refusal(case, Finding("rule.unrecorded", f"The call cannot be recorded: {error}."))


def conclude(journal: Journal, case: Case, decision: Decision, began: float) -> Decision:
    """Log the last word on a call, and tell those who listen."""
    journal.decided(case, decision)
    journal.compare_with_shadow(case, decision)
    if decision.held:
        journal.flush()
    telemetry.decided(decision, time.perf_counter() - began)
    journal.guard._notify(decision)
    return decision


def unreadable(journal: Journal, context: Json, call: Call, problem: object) -> Decision:
    case = journal.case(replace(call, args={}), context)
    finding = Finding("input.arguments", f"The arguments cannot be used: {problem}")
    return conclude(journal, case, refusal(case, finding), time.perf_counter())


class Flow:
    def __init__(self, journal: Journal, host: Host, call: Call) -> None:
        self._journal, self._host = journal, host
        self._case = journal.case(call, host.context)
        self._recovery = Recovery(journal, host, call)
        self._claims = Claims(journal, store) if (store := journal.guard._store) else None
        self._answer: Answer | None = None
        self._request: str | None = None

    async def run(self) -> Outcome:
        """Run the call once if it is allowed, and else raise `HeldError`."""
        journal, host = self._journal, self._host
        outer = running.ticket if (running := RUNNING.get()) else None
        ticket = await self._take_turn(outer)
        try:
            with telemetry.span(self._case.call, journal.id, host.pauses):
                if ticket and ticket.ahead:
                    await host.runner.wait(ticket.ahead)
                decision, start = await self._begin()
                return await execute(journal, host, host.run, decision, start, ticket or outer)
        except host.pauses:
            await self._give_back()
            raise
        finally:
            if ticket:
                ticket.release()

    async def _take_turn(self, outer: Ticket | None) -> Ticket | None:
        case = self._case
        if not case.policy.reads_state or (not case.reads_state and case.effect is Effect.READ):
            return None
        if outer:  # That tool acts through guarded calls like this one, which would otherwise wait for it.
            outer.release()
        return await self._host.queue(self._journal.turns, alone=case.reads_state)

    async def _begin(self) -> tuple[Decision, str]:
        """The decision that allows the call, and the id of its start, once both are on record."""
        journal, began = self._journal, time.perf_counter()
        try:
            decision = await self._decide()
            await self._store(partial(conclude, journal, self._case, decision, began))
            if not decision.held:
                return decision, await self._store(partial(journal.start, decision.call, decision.effect))
        except StoreError as error:
            decision = await self._store(
                partial(conclude, journal, self._case, unrecorded(self._case, error), began)
            )
        await self._give_back()
        raise HeldError(held_message(decision, self._recovery.failures, self._request), decision)

    async def _decide(self) -> Decision:
        if rejection := self._host.rejection():
            return self._rejected(rejection)
        self._case, decision = await self._recovery.decide()
        for _ in range(_MAX_QUESTIONS):
            if not decision.held or {f.verdict for f in decision.findings} - {Verdict.ALLOW} != {Verdict.ASK}:
                break
            if (answer := await self._ask(decision)) is None:
                break
            if not answer.approved:
                return self._rejected(answer)
            self._answer, shown = answer, questions(decision)
            # Facts may have aged while the person thought.
            self._case, decision = await self._recovery.decide()
            if questions(decision) <= shown:
                self._case.approved = frozenset(check for check, _ in shown)
                decision = self._journal.decide(self._case)
        if self._claims and not decision.held:
            key = self._answer.key if self._answer else None
            count = partial(self._claims.count, self._case, decision, take=True, answer=key)
            with suppress(*() if decision.enforced else (StoreError,)):
                if finding := await self._store(count):
                    return refusal(self._case, finding)
        return decision

    async def _ask(self, decision: Decision) -> Answer | None:
        claims, case = self._claims, self._case
        if claims and (answer := await self._store(partial(claims.answer, case, decision))):
            return answer
        try:
            answer = await self._host.ask(decision)
        except self._host.pauses:
            await self._store(partial(conclude, self._journal, case, decision, time.perf_counter()))
            raise
        if claims and answer is None:
            self._request = await self._store(partial(claims.request, case, decision))
        return answer

    def _rejected(self, answer: Answer) -> Decision:
        message = f"A reviewer rejected this call. {answer.message}".strip()
        return refusal(self._case, Finding("rule.rejected", message))

    async def _give_back(self) -> None:
        if self._claims:
            with suppress(StoreError):  # Then they stay used, which errs on the safe side.
                await self._store(self._claims.give_back)

    async def _store(self, write: Callable[[], T]) -> T:
        return await recording(self._journal, self._host, write)
