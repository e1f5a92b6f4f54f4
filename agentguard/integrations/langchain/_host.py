"""One LangChain tool call under the guard."""

import secrets
import sys
from collections.abc import Awaitable, Callable, Container, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from langchain_core.messages import ToolMessage
from langchain_core.runnables import Runnable

from agentguard._guard.flow import Flow, unreadable
from agentguard._guard.guard import Guard
from agentguard._guard.host import Answer, Host, Outcome
from agentguard._guard.messages import held_message
from agentguard._guard.runners import Runner, Tasks, abandonable
from agentguard._guard.running import setting
from agentguard._guard.turns import Ticket, Turns
from agentguard._model import Call, Decision, HeldError, InputError, JsonObject, ToolSpec
from agentguard._model.data import to_data
from agentguard.integrations.langchain import _ledger
from agentguard.integrations.langchain._implementation import Implementation, outcome_of
from agentguard.integrations.langchain._place import Place
from agentguard.integrations.langchain._runs import ENCLOSING, run_at

if TYPE_CHECKING:
    from agentguard.integrations.langchain._pauses import Pauses

_GRACE = 0.25
"""How long a call waits for those listed before it in its batch, which may never come."""


class Offer(Protocol):
    @property
    def implementation(self) -> Implementation: ...


@dataclass(frozen=True, slots=True)
class Batch:
    """What the middleware knows about the call that it passes down."""

    guard: Guard
    task: str | None
    earlier: Sequence[str]
    tools: Mapping[str, Offer]


BATCH: ContextVar[Batch | None] = ContextVar("agentguard_batch", default=None)


class ToolCallHost(Host):
    def __init__(self, guard: Guard, place: Place, runner: Runner, siblings: Mapping[str, Offer]) -> None:
        self._place, self.runner = place, runner
        self._run = run_at(place, guard)
        self.context = self._run.context
        batch = BATCH.get()
        self._batch = batch if batch and batch.guard is guard and batch.task == place.task else None
        self._tools = {**siblings, **self._batch.tools} if self._batch else siblings
        self._pauses: Pauses | None = None
        self._call_id, self._answered = "", False
        self._generated: Container[str] = ()
        self._proceed: Callable[[Call], Awaitable[Any]]
        if errors := sys.modules.get("langgraph.errors"):
            self.pauses = (errors.GraphBubbleUp,)

    async def guard(
        self,
        spec: ToolSpec,
        call_id: str | None,
        arguments: Callable[[], JsonObject],
        proceed: Callable[[JsonObject], Awaitable[Any]],
        generated: Container[str] = (),
    ) -> Any:
        """The tool's output, or the reply that says why it did not run.

        `proceed` gets the arguments that the guard rewrote. `generated` names those that the tool makes anew each time.
        """
        pauses = self._pauses = self._pauses_of_task() if self._place.saver else None
        self._call_id = call_id or (f"{spec.name}_{next(pauses.numbers)}" if pauses else secrets.token_hex(8))
        self._generated = generated
        journal = self._run.journal
        for name in self._tools.keys() - journal.evidence.tools.keys():
            journal.define(self._tools[name].implementation.spec)
        try:
            try:
                call = Call(spec.name, to_data(arguments()), self._call_id)
            except InputError as problem:
                journal.define(spec)
                decision = unreadable(journal, self.context, Call(spec.name, {}, self._call_id), problem)
                if not decision.held:
                    return await proceed({})
                return self._refusal(HeldError(held_message(decision), decision), spec.name, call_id)
            self._proceed = lambda final: proceed(
                {k: v for k, v in final.args.items() if v is not call.args.get(k)}
            )
            return await (
                self._once(pauses, spec, call, call_id) if pauses else self._decide(spec, call, call_id)
            )
        finally:
            if self._batch and journal.evidence.policy.reads_state:
                self._run.arrive(self._place.step, self._call_id)

    async def _once(self, pauses: "Pauses", spec: ToolSpec, call: Call, call_id: str | None) -> Any:
        """A task that paused runs again from its top, but a call that had finished must not."""
        async with pauses.calling(self.runner):
            if (output := await pauses.resume(self._lasting(call), self.runner)) is not None:
                return output
            if pauses.ledger:
                _ledger.restore(self._run, pauses.ledger)
            output = await self._decide(spec, call, call_id)
            if (call_id or self._answered) and not self._batch:
                await pauses.finished(self._lasting(call), output, self.runner)
        return output

    async def _decide(self, spec: ToolSpec, call: Call, call_id: str | None) -> Any:
        run = self._run
        with run.journal.lock:  # A parallel subagent may have another tool of this name.
            run.journal.define(spec)
            flow = Flow(run.journal, self, call)
        try:
            with setting(ENCLOSING, (*ENCLOSING.get(), run)):
                outcome = await flow.run()
        except HeldError as held:
            return self._refusal(held, spec.name, call_id)
        run.holds.ran(call.tool, call.args)
        return outcome.output

    def _lasting(self, call: Call) -> Call:
        """Without the generated values, which will differ after a pause."""
        return Call(call.tool, {k: v for k, v in call.args.items() if k not in self._generated}, call.id)

    def _refusal(self, held: HeldError, name: str, call_id: str | None) -> ToolMessage | str:
        holds = self._run.holds
        holds.held(held.decision, self._place.step)
        if holds.stop and not self._run.stops_itself:
            raise HeldError(holds.stop, held.decision) from None
        if call_id is None:
            return str(held)
        return ToolMessage(str(held), tool_call_id=call_id, name=name, status="error")

    def _pauses_of_task(self) -> "Pauses":
        from agentguard.integrations.langchain._pauses import Pauses

        pauses: Pauses = self._place.memory.setdefault(self._place.task, Pauses(self._place))
        return pauses

    def spec(self, tool: str) -> ToolSpec | None:
        return self._tools[tool].implementation.spec if tool in self._tools else None

    def prepare(self, tool: str, args: JsonObject) -> JsonObject:
        return self._tools[tool].implementation.lookup_arguments(args)

    async def run(self, call: Call) -> Outcome:
        with setting(BATCH, None):
            return outcome_of(await self._proceed(call))

    async def look_up(self, call: Call) -> Outcome:
        source = self._tools[call.tool].implementation
        request: Any = {"type": "tool_call", "name": call.tool, "args": to_data(call.args), "id": call.id}
        runnable: Runnable[Any, Any] = source.tool
        if source.injected and self._place.task:
            runnable, request = source.runnable, [request]
        if not isinstance(self.runner, Tasks):
            output = runnable.invoke(request, self._place.config)
        elif source.synchronous:
            output = await abandonable(partial(runnable.invoke, request, self._place.config))
        else:
            output = await runnable.ainvoke(request, self._place.config)
        return outcome_of(output["messages"] if isinstance(output, dict) else output)

    async def queue(self, turns: Turns, *, alone: bool) -> Ticket:
        if not self._batch:
            return turns.take(alone=alone)
        step = self._place.step
        if earlier := [self._run.arrival(step, call_id) for call_id in self._batch.earlier]:
            await self.runner.wait(earlier, _GRACE)
        ticket = turns.take(alone=alone)
        self._run.arrive(step, self._call_id)
        return ticket

    async def ask(self, decision: Decision) -> Answer | None:
        answer = self._pauses.ask(self._lasting(decision.call), decision) if self._pauses else None
        self._answered = answer is not None
        return answer

    def rejection(self) -> Answer | None:
        return self._pauses.rejection(self._call_id) if self._pauses else None
