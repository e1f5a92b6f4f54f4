"""Everything that a check may look at."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from agentguard._actions.effects import effect_of
from agentguard._actions.payloads import Payload, payloads_of
from agentguard._checks._scope import Scope
from agentguard._evidence import Evidence
from agentguard._model import Call, Effect, Inquiry, Json, JsonObject, ToolSpec
from agentguard._policy import Policy
from agentguard._policy.tools import Tool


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

    @cached_property
    def effect(self) -> Effect:
        return effect_of(self.spec, self.call.args, self.policy)

    @cached_property
    def payloads(self) -> tuple[Payload, ...]:
        return payloads_of(self.call, self.settings)

    @cached_property
    def scope(self) -> Scope:
        return Scope(self)
