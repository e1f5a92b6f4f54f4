"""What the adapters for asyncio frameworks share: a conversation, same-name tools, and one guarded call."""

import secrets
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import TypeVar

from agentguard._checks.tool import choose
from agentguard._evidence import Execution, Message
from agentguard._evidence.results import text_of
from agentguard._guard.flow import Flow, unreadable
from agentguard._guard.guard import Guard
from agentguard._guard.holds import Holds
from agentguard._guard.host import Host, Outcome
from agentguard._guard.journal import Journal
from agentguard._guard.messages import held_message, reasons
from agentguard._guard.runners import Tasks
from agentguard._guard.running import RUNNING, setting
from agentguard._model import Call, Candidate, Decision, HeldError, InputError, Json, JsonObject, ToolSpec
from agentguard._model.data import to_data
from agentguard._policy import Policy

T = TypeVar("T")
_ENCLOSING: ContextVar["Run | None"] = ContextVar("agentguard_adapter_run", default=None)


class Refused(HeldError):
    """A call was held, and the model is to be told. A plain `HeldError` ends the run."""


class Run:
    """One run of an agent, or one connection to the proxy. A subagent joins the conversation that called it."""

    def __init__(self, guard: Guard, context: JsonObject, conversation: str | None = None) -> None:
        outer = _ENCLOSING.get()
        self.context: JsonObject = context or (outer.context if outer else {})
        self.holds = Holds(guard._current().recovery.max_holds)
        self._delegated = RUNNING.get() is not None
        self.caller = guard._caller(self.context)
        self.journal: Journal
        if outer and outer.journal.guard is guard and outer.caller == self.caller:
            self.journal = outer.journal
            return
        self.journal = guard._conversation(conversation, self.caller) if conversation else guard._journal()
        if outer and outer.caller == self.caller and not self.journal.evidence.history:
            self.journal.inherit(outer.journal)

    def define(self, specs: Iterable[ToolSpec]) -> None:
        for spec in specs:
            self.journal.define(spec)

    def catch_up(self, history: Iterable[Message | tuple[Call, object]]) -> None:
        """Record what is new in the messages and results that a run was started with."""
        journal, last = self.journal, None
        with journal.lock:
            known: set[object] = journal.evidence.scan(Run, set(), _note)
        for entry in history:
            if not isinstance(entry, Message):
                if entry[0].id not in known:
                    with suppress(InputError):
                        journal.recall(entry[0], to_data(entry[1]))
                continue
            role = (
                "model" if self._delegated else entry.role
            )  # Beneath a tool call, a model wrote the prompt.
            last = entry.text if role == "user" else last
            if (role, entry.text) not in known:
                journal.message(role, entry.text)
        if last is not None and last != journal.evidence.last_user_message:  # They have said it before.
            journal.message("user", last)


def _note(known: set[object], entry: Message | Execution) -> set[object]:
    known.add((entry.role, entry.text) if isinstance(entry, Message) else entry.call.id)
    return known


def settle(
    policy: Policy, rivals: Sequence[tuple[ToolSpec, T]], candidate: Callable[[T], Candidate]
) -> tuple[ToolSpec, T]:
    """Of the tools under one name, the one to offer. Its spec lists them all for the checks."""
    pin = policy.tool(rivals[0][0].name).pin
    if len(rivals) == 1 and not (pin and pin.names_implementation):
        return rivals[0]
    candidates = tuple(candidate(tool) for _, tool in rivals)
    chosen = choose(candidates, pin)
    if chosen is None and policy.mode == "observe":  # Nothing may change, and frameworks take the last.
        chosen = -1
    elif chosen is None:  # It will be held. What the model is shown must not depend on the order either.
        chosen = min(range(len(rivals)), key=lambda at: (repr(candidates[at]), rivals[at][0].description))
    spec, tool = rivals[chosen]
    return replace(spec, candidates=candidates), tool


def mcp_result(structured: Json, blocks: Json) -> Json:
    """Servers wrap a result that is no object in one: `{"result": [...]}`, or `{"content": TEXT}` for a file."""
    if isinstance(structured, Mapping) and len(structured) == 1:
        ((key, value),) = structured.items()
        if key == "result" or (isinstance(value, str) and value == text_of(blocks)):
            return value
    return blocks if structured is None else structured


def was_shown(decision: Decision, shown: Iterable[str]) -> bool:
    """Whether an answer to a request with these `reasons` covers all that the decision asks."""
    return set(reasons(decision)) <= set(shown)


class CallHost(Host):
    """One call of the agent's."""

    runner = Tasks()

    def __init__(self, run: Run) -> None:
        self._run, self.context = run, run.context
        self._decided: JsonObject = {}

    @abstractmethod
    async def proceed(self, rewritten: JsonObject) -> Outcome:
        """Run the call as it was given, but for the arguments that the guard rewrote."""

    async def run(self, call: Call) -> Outcome:
        return await self.proceed({k: v for k, v in call.args.items() if v is not self._decided.get(k)})

    async def guard(
        self, tool: str, arguments: Callable[[], JsonObject], call_id: str | None, batch: object
    ) -> Outcome:
        """Run the call, or raise `Refused`. `arguments` gives what the tool will get, or raises `InputError`."""
        call = Call(tool, {}, call_id or secrets.token_hex(8))
        holds = self._run.holds
        try:
            with setting(_ENCLOSING, self._run):
                outcome = await self._flow(call, arguments)
        except HeldError as held:
            if held.decision.call.id != call.id:  # It comes from beneath the tool, which did run.
                raise
            holds.held(held.decision, str(batch))
            if stop := holds.stop:
                holds.stop = None  # A connection to the proxy outlasts the run.
                raise HeldError(stop, held.decision) from None
            raise Refused(str(held), held.decision) from None
        holds.ran(tool, self._decided)
        return outcome

    async def _flow(self, call: Call, arguments: Callable[[], JsonObject]) -> Outcome:
        journal = self._run.journal
        try:
            self._decided = to_data(arguments())
        except InputError as problem:
            if (decision := unreadable(journal, self.context, call, problem)).held:
                raise HeldError(held_message(decision), decision) from None
            return await self.proceed({})
        return await Flow(journal, self, replace(call, args=self._decided)).run()
