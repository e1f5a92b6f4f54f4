"""Decide on a call, and while facts are missing and nothing denies, gather them and decide again."""

import importlib
import secrets
import time
from functools import partial

from agentguard._actions.effects import effect_of
from agentguard._checks import Case
from agentguard._evidence.facts import lookup_key
from agentguard._guard.execution import execute, recording
from agentguard._guard.host import Host
from agentguard._guard.journal import Journal
from agentguard._model import Call, Decision, Effect, Inquiry, Json, Lookup, StoreError, Verdict
from agentguard._model.data import to_data
from agentguard._model.text import excerpt


class Recovery:
    """For one call. Each lookup is decided and recovered for in turn, under the same deadline."""

    def __init__(self, journal: Journal, host: Host, call: Call, parent: "Recovery | None" = None) -> None:
        self.failures: list[str] = []
        """What went wrong, for the model."""
        self._journal, self._host, self._call = journal, host, call
        self._policy, self._spec = journal.evidence.policy, journal.evidence.spec(call.tool)
        self._answers: dict[Inquiry, Json] = {}
        self._tried: set[object] = set(parent._tried) if parent else set()
        self._deadline: float = parent._deadline if parent else 0
        self._depth: int = parent._depth + 1 if parent else 0

    async def decide(self) -> tuple[Case, Decision]:
        journal, settings = self._journal, self._policy.recovery
        if not self._depth:
            self._deadline, self._tried = time.monotonic() + settings.deadline.total_seconds(), set()
        # The clock stands still, so that a fact with a short life does not expire as the next is fetched.
        began, rounds_left = journal.clock(), settings.rounds
        while True:
            case = journal.case(self._call, self._host.context)
            case.time, case.answers, case.spec = began, self._answers, self._spec
            decision = journal.decide(case)
            if not (needs := self._next_needs(decision, lookups=rounds_left > 0)):
                break
            rounds_left -= 1
            await self._gather(needs)
        if settings.unrecovered == "ask" and decision.missing:
            case.exhausted = True
            decision = journal.decide(case)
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
        # Lookups are cheap, and their facts may make the other questions needless.
        chosen = {key: need for key, need in chosen.items() if isinstance(need, Lookup)} or chosen
        self._tried.update(chosen)
        return list(chosen.values())

    def _may_call(self, lookup: Lookup) -> bool:
        spec = self._host.spec(lookup.tool)
        return spec is not None and effect_of(spec, lookup.args, self._policy) is Effect.READ

    async def _gather(self, needs: list[Lookup | Inquiry]) -> None:
        if lookups := [partial(self._look_up, need) for need in needs if isinstance(need, Lookup)]:
            await self._host.runner.together(lookups, max(0, self._deadline - time.monotonic()))
            if time.monotonic() >= self._deadline:
                self.failures.append("The time for lookups ran out.")
        for inquiry in (need for need in needs if isinstance(need, Inquiry)):
            began = time.monotonic()
            await self._inquire(inquiry)
            self._deadline += time.monotonic() - began  # Such a source has a time limit of its own.

    async def _look_up(self, lookup: Lookup) -> None:
        journal, host = self._journal, self._host
        try:
            if spec := host.spec(lookup.tool):
                journal.define(spec)
            call = Call(
                lookup.tool, to_data(host.prepare(lookup.tool, lookup.args)), f"guard_{secrets.token_hex(8)}"
            )
            case, decision = await Recovery(journal, host, call, self).decide()
            journal.decided(case, decision, by="guard")
            if decision.held:
                self.failures.append(f"The policy holds the guard's own call of {lookup.tool}.")
                return
            start = await recording(journal, host, partial(journal.start, call, decision.effect, "guard"))
            if (await execute(journal, host, host.look_up, decision, start)).error:
                self.failures.append(f"The guard called {lookup.tool}, which failed.")
        except Exception as error:
            if isinstance(error, (StoreError, *host.pauses)):
                raise
            self.failures.append(f"The guard's call of {lookup.tool} raised {type(error).__name__}.")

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
            self.failures.append(f"The {inquiry.source} source failed: {problem}.")
