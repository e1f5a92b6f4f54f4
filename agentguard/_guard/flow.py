"""The loop around one call: decide, recover, ask, record, run."""

import importlib
import secrets
import time
from dataclasses import replace
from functools import partial

from agentguard._actions.effects import effect_of
from agentguard._checks import Case, decide
from agentguard._evidence.facts import lookup_key
from agentguard._guard.host import Answer, Host, Outcome
from agentguard._guard.journal import Journal
from agentguard._guard.messages import held_message
from agentguard._guard.running import RUNNING, Running, setting
from agentguard._guard.turns import Ticket
from agentguard._model import Call, Decision, Effect, Finding, HeldError, Inquiry, Json, Lookup, Verdict
from agentguard._model.data import to_data
from agentguard._model.text import excerpt

_MAX_QUESTIONS = 3


def refuse(journal: Journal, case: Case, finding: Finding) -> Decision:
    """Log a refusal that no check made."""
    policy = case.policy
    decision = Decision(
        case.call, case.effect, Verdict.DENY, [finding], policy.digest, policy.mode == "enforce"
    )
    journal.decided(case, decision)
    return decision


def unreadable(journal: Journal, context: Json, call: Call, problem: object) -> Decision:
    case = journal.case(replace(call, args={}), context)
    return refuse(journal, case, Finding("input.arguments", f"The arguments cannot be used: {problem}"))


class Flow:
    """Guards one call. The lookups that it makes are flows of their own, under the same deadline."""

    def __init__(self, journal: Journal, host: Host, call: Call, parent: "Flow | None" = None) -> None:
        self._journal, self._host, self._call, self._parent = journal, host, call, parent
        self._policy = journal.evidence.policy
        self._answers: dict[Inquiry, Json] = {}
        self._tried: set[object] = set(parent._tried) if parent else set()
        self._failures: list[str] = []
        self._deadline: float = parent._deadline if parent else 0
        self._depth: int = parent._depth + 1 if parent else 0

    async def run(self) -> Outcome:
        """Run the call once if it is allowed, and else raise `HeldError`."""
        # An outer tool acts through guarded calls like this one, which would otherwise wait for it.
        if (outer := RUNNING.get()) and outer.ticket:
            outer.ticket.release()
        ticket = await self._take_turn()
        try:
            if ticket and ticket.ahead:
                await self._host.runner.wait(ticket.ahead)
            return await self._execute(await self._permit(), ticket)
        finally:
            if ticket:
                ticket.release()

    async def _take_turn(self) -> Ticket | None:
        case = self._case()
        if not self._policy.reads_state:
            return None
        if not case.settings.reads_state and case.effect is Effect.READ:
            return None
        return await self._host.queue(self._journal.turns, alone=case.settings.reads_state)

    async def _permit(self) -> Decision:
        if rejection := self._host.rejection():
            raise self._rejected(rejection)
        case, decision = await self._recover()
        for _ in range(_MAX_QUESTIONS):
            verdicts = {finding.verdict for finding in decision.findings} - {Verdict.ALLOW}
            if not decision.held or verdicts != {Verdict.ASK}:
                break
            self._journal.decided(case, decision)
            answer = await self._host.ask(decision)
            if answer is None:
                raise self._held(decision)
            if not answer.approved:
                raise self._rejected(answer)
            shown = _questions(decision)
            case, decision = await self._recover()  # Facts may have aged while the person thought.
            if _questions(decision) <= shown:
                case = replace(case, approved=frozenset(check for check, _ in shown))
                with self._journal.lock:
                    decision = decide(case)
        self._journal.decided(case, decision)
        if decision.held:
            raise self._held(decision)
        return decision

    async def _execute(self, decision: Decision, ticket: Ticket | None) -> Outcome:
        rewritten = decision.bindings.get("args") if decision.enforced else None
        call = replace(self._call, args={**self._call.args, **rewritten}) if rewritten else self._call
        run = self._host.look_up if self._parent else self._host.run
        start = self._journal.start(self._call, decision.effect, "guard" if self._parent else "agent")
        try:
            with setting(RUNNING, Running(decision, self._policy, ticket)):
                outcome = await run(call)
        except BaseException as error:
            paused = isinstance(error, self._host.pauses)
            self._journal.finish(start, None if paused else repr(error), error=True, paused=paused)
            raise
        self._journal.finish(start, outcome.result, error=outcome.error)
        return outcome

    def _case(self) -> Case:
        case = self._journal.case(self._call, self._host.context)
        case.answers = self._answers
        return case

    def _now(self) -> float:
        return self._journal.clock()

    async def _recover(self) -> tuple[Case, Decision]:
        """Decide, and while facts are missing and nothing denies, gather them and decide again."""
        recovery = self._policy.recovery
        if not self._parent:
            self._deadline, self._tried = time.monotonic() + recovery.deadline.total_seconds(), set()
        began = self._now()
        rounds_left = recovery.rounds
        while True:
            # The clock stands still, so that a fact with a short life does not expire as the next is fetched.
            case = replace(self._case(), time=began)
            with self._journal.lock:
                decision = decide(case)
            needs = self._next_needs(decision, lookups=rounds_left > 0)
            if not needs:
                break
            rounds_left -= 1
            await self._gather(needs)
        if decision.missing and recovery.unrecovered == "ask":
            case = replace(case, exhausted=True)
            with self._journal.lock:
                decision = decide(case)
        return case, decision

    def _next_needs(self, decision: Decision, *, lookups: bool) -> list[Lookup | Inquiry]:
        """For each thing that is missing, the first source that has not been tried."""
        if decision.verdict is Verdict.DENY or not decision.findings:
            return []
        lookups = lookups and time.monotonic() < self._deadline and self._depth < self._policy.recovery.rounds
        chosen: dict[object, Lookup | Inquiry] = {}
        for sources in (sources for finding in decision.findings for sources in finding._needs):
            for need in sources:
                key = need if isinstance(need, Inquiry) else lookup_key(need.tool, need.args)
                if key not in self._tried and (
                    isinstance(need, Inquiry) or (lookups and self._may_call(need))
                ):
                    chosen[key] = need
                    break
        self._tried.update(chosen)
        return list(chosen.values())

    def _may_call(self, lookup: Lookup) -> bool:
        spec = self._host.spec(lookup.tool)
        return spec is not None and effect_of(spec, lookup.args, self._policy) is Effect.READ

    async def _gather(self, needs: list[Lookup | Inquiry]) -> None:
        runner = self._host.runner
        if lookups := [partial(self._look_up, need) for need in needs if isinstance(need, Lookup)]:
            await runner.together(lookups, max(0, self._deadline - time.monotonic()))
            if time.monotonic() >= self._deadline:
                self._failures.append("The time for lookups ran out.")
            return self._tried.difference_update(need for need in needs if isinstance(need, Inquiry))
        for inquiry in needs:
            assert isinstance(inquiry, Inquiry)
            began = time.monotonic()
            await self._inquire(inquiry)
            self._deadline += time.monotonic() - began  # Such a source has a time limit of its own.
        return None

    async def _look_up(self, lookup: Lookup) -> None:
        try:
            if spec := self._host.spec(lookup.tool):
                self._journal.define(spec)
            args = to_data(self._host.prepare(lookup.tool, lookup.args))
            flow = Flow(
                self._journal, self._host, Call(lookup.tool, args, f"guard_{secrets.token_hex(8)}"), self
            )
            case, decision = await flow._recover()
            self._journal.decided(case, decision, by="guard")
            if decision.held:
                self._failures.append(f"The policy holds the guard's own call of {lookup.tool}.")
            elif (await flow._execute(decision, None)).error:
                self._failures.append(f"The guard called {lookup.tool}, which failed.")
        except self._host.pauses:
            raise
        except Exception as error:
            self._failures.append(f"The guard called {lookup.tool}, which raised {type(error).__name__}.")

    async def _inquire(self, inquiry: Inquiry) -> None:
        source = importlib.import_module(f"agentguard._guard.sources.{inquiry.source}")
        answers: dict[Inquiry, Json] = {}

        async def job() -> None:
            answers[inquiry] = to_data(
                await source.answer(inquiry.question, self._journal, self._host.runner)
            )

        problem = "it did not answer in time"
        try:
            await self._host.runner.together([job], source.timeout(self._policy))
        except Exception as error:
            problem = excerpt(str(error), 300) or type(error).__name__
        self._answers = self._answers | answers
        if inquiry not in self._answers:
            self._failures.append(f"The {inquiry.source} source failed: {problem}.")

    def _held(self, decision: Decision) -> HeldError:
        return HeldError(held_message(decision, self._failures), decision)

    def _rejected(self, answer: Answer) -> HeldError:
        finding = Finding("rule.rejected", f"A reviewer rejected this call. {answer.message}".strip())
        return self._held(refuse(self._journal, self._case(), finding))


def _questions(decision: Decision) -> set[tuple[str, str]]:
    return {
        (finding.check, finding.message) for finding in decision.findings if finding.verdict is Verdict.ASK
    }
