"""What happens in a session. Live calls, checkpoints and audit logs all become these."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from agentguard._core import Call, Effect, Json
from agentguard._core.evidence.results import parse

Role: TypeAlias = Literal["user", "system", "model"]


@dataclass(frozen=True)
class Message:
    """Text of the conversation. Summaries and prompts to subagents have the role `model`."""

    role: Role
    text: str


@dataclass(eq=False)
class Execution:
    """A call that began to run."""

    call: Call
    effect: Effect
    defaulted: frozenset[str]
    """The arguments that are at the tool's defaults, and so do not narrow a lookup."""
    time: float
    tick: int = 0
    """When, on the session's own clock, its result was the state of the world."""
    finished: bool = False
    failed: bool = False
    refused: bool = False
    """The tool itself answered with a failure, as `error_when` tells."""
    result: Json = None

    @cached_property
    def value(self) -> Json:
        """The result as data. Read it only once the call has finished."""
        return parse(self.result)
