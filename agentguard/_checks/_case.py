"""Everything that a check may look at."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from agentguard._actions.effects import effect_of
from agentguard._actions.payloads import Payload, payloads_of
from agentguard._checks._scope import Scope
from agentguard._evidence import Evidence
from agentguard._model import Call, Effect, Inquiry, Json, JsonObject, ToolSpec
from agentguard._policy import Policy
from agentguard._policy.tools import Tool

T = TypeVar("T")


class _lazy(Generic[T]):
    """`cached_property`, less the lock that it shares between all instances before Python 3.12."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self._function = function

    def __get__(self, instance: Any, owner: type) -> T:
        value = instance.__dict__[self._function.__name__] = self._function(instance)
        return value


@dataclass(eq=False)
class Case:
    """One call, and what is known when it is decided."""

    call: Call
    evidence: Evidence
    context: JsonObject
    time: float
    """Seconds since the epoch."""
    answers: Mapping[Inquiry, Json] = field(default_factory=dict)
    exhausted: bool = False
    """The guard has recovered all that it can."""
    approved: frozenset[str] = frozenset()
    """The checks whose `ask` findings a person has approved for this call."""
    judged: bool = False
    """The guard has a model judge."""

    policy: Policy = field(init=False)
    spec: ToolSpec = field(init=False)
    settings: Tool = field(init=False)

    def __post_init__(self) -> None:
        self.policy = self.evidence.policy
        self.spec = self.evidence.spec(self.call.tool)
        self.settings = self.policy.tool(self.call.tool)

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(self.time, UTC)

    @property
    def reads_state(self) -> bool:
        """Whether another call could change this one's verdict."""
        return self.settings.reads_state or bool(self.policy.limits_on(self.call.tool))

    @_lazy
    def effect(self) -> Effect:
        return effect_of(self.spec, self.call.args, self.policy)

    @_lazy
    def payloads(self) -> tuple[Payload, ...]:
        return payloads_of(self.call, self.settings)

    @_lazy
    def scope(self) -> Scope:
        return Scope(self)
