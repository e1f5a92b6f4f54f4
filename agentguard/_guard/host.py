"""What an adapter supplies to the loop around a call."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from agentguard._guard.runners import Runner
from agentguard._guard.turns import Ticket, Turns
from agentguard._model import Call, Decision, JsonObject, ToolSpec


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a tool gave: `output` for the framework, unchanged, and `result` for the evidence."""

    output: Any
    result: Any
    error: bool = False


@dataclass(frozen=True, slots=True)
class Answer:
    """A person's answer to a request for approval."""

    approved: bool
    message: str = ""
    key: str | None = None
    """Names this answer, if several workers could be given it. With a store, only one of them runs the call."""


class Host(ABC):
    """One call's access to the framework."""

    runner: Runner
    context: JsonObject
    pauses: tuple[type[BaseException], ...] = ()
    """The exceptions by which the framework pauses or steers a run. They are never swallowed."""

    @abstractmethod
    def spec(self, tool: str) -> ToolSpec | None:
        """The definition of a tool that `look_up` can call."""

    @abstractmethod
    async def run(self, call: Call) -> Outcome:
        """Run the guarded call."""

    @abstractmethod
    async def look_up(self, call: Call) -> Outcome:
        """Run a call of the guard's own, as the same caller."""

    def prepare(self, tool: str, args: JsonObject) -> JsonObject:
        """The arguments that a lookup's tool would really get."""
        spec = self.spec(tool)
        return {**(spec.defaults if spec else {}), **args}

    async def queue(self, turns: Turns, *, alone: bool) -> Ticket:
        """Take a turn. A host that knows the order of a batch can take it in that order."""
        return turns.take(alone=alone)

    async def ask(self, decision: Decision) -> Answer | None:
        """A person's answer on exactly these findings, or None if nobody can be asked."""
        return None

    def rejection(self) -> Answer | None:
        """A rejection of this call before a pause. It stands even if the call would now be allowed."""
        return None
