"""One run of an agent: its conversation, its caller, and its count of holds. Every adapter goes through it."""

from collections.abc import Iterable
from contextlib import suppress
from contextvars import ContextVar
from typing import Self

from agentguard._core import Call, HeldError, InputError, JsonObject, ToolSpec
from agentguard._core.data import to_data
from agentguard._core.evidence import Execution, Message
from agentguard._runtime.adapter import Adapter, Attempt, Outcome, Refusal
from agentguard._runtime.conversation import Conversation
from agentguard._runtime.engine import Engine
from agentguard._runtime.holds import HoldCounter
from agentguard._runtime.loop import CallLoop, refuse_unreadable
from agentguard._runtime.messages import held_message
from agentguard._runtime.running import setting

_ENCLOSING: ContextVar[tuple["AgentRun", ...]] = ContextVar("agentguard_runs", default=())
"""The runs whose tool calls the current code is beneath, outermost first."""


class AgentRun:
    """One run of an agent, one session, or one connection to the proxy."""

    def __init__(self, conversation: Conversation, context: JsonObject, *, delegated: bool = False) -> None:
        self.conversation, self.context = conversation, context
        self.delegated = delegated
        """Whether it runs beneath a tool call, so that a model wrote its prompt."""
        self.caller = conversation.engine.caller(context)
        self.holds = HoldCounter(conversation.engine.current_policy().recovery.max_holds)
        self.has_subagents = True
        """Whether an agent that one of its tools starts works for it. A session's tool may start the user's own."""
        self.stops_itself = False
        """Whether the adapter ends the run when `holds` says so. Otherwise `guard` raises to end it."""

    @classmethod
    def begin(cls, engine: Engine, context: object, name: str | None = None) -> Self:
        """A run in the conversation of that name, or in a new one. A subagent joins the one that called it.

        A subagent whose `context` is None has its caller's.
        """
        enclosing = _ENCLOSING.get()
        parent = enclosing[-1] if enclosing else None
        data = parent.context if parent and context is None else context_data(context)
        caller = engine.caller(data)
        for outer in reversed(enclosing):
            if outer.conversation.engine is engine and outer.caller == caller:
                return cls(outer.conversation, data, delegated=True)
        conversation = Conversation.named(engine, name, caller) if name else Conversation(engine)
        if parent and parent.caller == caller and not conversation.evidence.history:
            conversation.inherit(parent.conversation)
        return cls(conversation, data, delegated=parent is not None)

    def define(self, specs: Iterable[ToolSpec]) -> None:
        for spec in specs:
            self.conversation.define(spec)

    def catch_up(self, history: Iterable[Message | tuple[Call, object]]) -> None:
        """Record what is new in the messages and results that a run was started with."""
        conversation, last = self.conversation, None
        with conversation.lock:
            known: set[object] = conversation.evidence.scan(AgentRun, set(), _note)
        for entry in history:
            if isinstance(entry, Message):
                role = "model" if self.delegated else entry.role
                last = entry.text if role == "user" else last
                if (role, entry.text) not in known:
                    conversation.message(role, entry.text)
            elif entry[0].id not in known:
                with suppress(InputError):
                    conversation.recall(entry[0], to_data(entry[1]))
        if last is not None and last != conversation.evidence.last_user_message:  # They have said it before.
            conversation.message("user", last)

    async def guard(self, adapter: Adapter, attempt: Attempt) -> Outcome | Refusal:
        """Run the call if it is allowed. Raises `HeldError` if it has been held so often that the run must end."""
        call, conversation = attempt.call, self.conversation
        result: Outcome | Refusal
        enclosing = (*_ENCLOSING.get(), self) if self.has_subagents else _ENCLOSING.get()
        with setting(_ENCLOSING, enclosing):
            if attempt.unreadable is None:
                result = await CallLoop(conversation, self.context, adapter, attempt).run()
            elif (decision := refuse_unreadable(conversation, self.context, call, attempt.unreadable)).held:
                result = Refusal(held_message(decision), decision)
            else:  # In observe mode, the framework deals with the arguments as it would have.
                return await adapter.run(call, {})
        if isinstance(result, Outcome):
            self.holds.ran(call.tool, call.args)
        elif attempt.batch is not None:
            self.count(result, attempt.batch)
        return result

    def count(self, refusal: Refusal, batch: str) -> None:
        """Count a hold. Raises `HeldError` if the run must end, unless it stops itself."""
        self.holds.held(refusal.decision, batch)
        if (stop := self.holds.stop) and not self.stops_itself:
            self.holds.stop = None  # A connection to the proxy outlasts its client's run.
            raise HeldError(stop, refusal.decision)


def context_data(context: object) -> JsonObject:
    """A mapping, dataclass, model or plain object as the rules' `context`."""
    try:
        data = {} if context is None else to_data(context)
    except InputError as problem:
        raise InputError(f"the context cannot be used: {problem}.") from None
    return data if isinstance(data, dict) else {"value": data}


def _note(known: set[object], entry: Message | Execution) -> set[object]:
    """Add what identifies an entry of the history."""
    known.add((entry.role, entry.text) if isinstance(entry, Message) else entry.call.id)
    return known
