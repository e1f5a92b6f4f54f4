"""A rule family, and the truth about its worlds.

The truth is written in Jinja's expression language, so that it shares no code with the guard's CEL.
"""

import itertools
import math
import random
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Annotated, Any, Self, TypeAlias

from jinja2 import StrictUndefined, UndefinedError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import BeforeValidator, Field, JsonValue, StringConstraints, model_validator

from agentguard._bench.files import Scenario
from agentguard._core import Json, JsonObject

MAX_STATES = 20_000
MAX_FACTS = 10

WorldState: TypeAlias = dict[str, Json]
"""Values by `record.field`."""
_Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z]\w*$")]
_Values = Annotated[
    list[JsonValue], BeforeValidator(lambda v: v if isinstance(v, list) else [v]), Field(min_length=1)
]


class RuleFamily(Scenario):
    """A scenario: one business rule, the action that it governs, and the records that decide it."""

    rule: str
    """The rule in words, for the agent's system prompt."""
    action: _Name
    key: _Name
    """The argument by which the action and every read name their subject."""
    args: dict[_Name, JsonValue] = Field(default_factory=dict)
    records: dict[_Name, dict[_Name, _Values]] = Field(min_length=1)
    """A field that lists several values is a critical fact. The others are there to distract."""
    truth: list[str] = Field(min_length=1)
    """The action is permitted if all of these hold."""
    pairs: int = Field(5, ge=1, le=1000)

    @cached_property
    def _values(self) -> dict[str, list[Json]]:
        return {
            f"{name}.{field}": values
            for name, record in self.records.items()
            for field, values in record.items()
        }

    @cached_property
    def facts(self) -> list[str]:
        """The critical facts, each as `record.field`."""
        return [fact for fact, values in self._values.items() if len(values) > 1]

    @model_validator(mode="after")
    def _has_twins(self) -> Self:
        if len(self.facts) > MAX_FACTS or math.prod(map(len, self._values.values())) > MAX_STATES:
            raise ValueError(f"is past the limit of {MAX_FACTS} critical facts or {MAX_STATES:,} states.")
        try:
            flips = self._flips()
        except Exception as error:
            raise ValueError(f"`truth` cannot be evaluated: {error}.") from None
        if not flips:
            raise ValueError("no field lists several values, so there are no twins.")
        if idle := [fact for fact, twins in flips.items() if not twins]:
            raise ValueError(
                f"no value of {idle[0]} changes what `truth` says. Give it one value, or one that does."
            )
        return self

    def permits(self, state: WorldState, args: JsonObject) -> bool:
        """Whether the rule allows the action in this state."""
        scope = self._scope(state, args)
        return all([bool(_compiled(condition)(scope)) for condition in self.truth])  # noqa: C419

    def answers(self, known: WorldState, args: JsonObject) -> list[bool | None]:
        """What each condition comes to, or None where it meets a fact that is not known."""
        scope = self._scope(known, args)
        answers: list[bool | None] = []
        for condition in self.truth:
            try:
                answers.append(bool(_compiled(condition)(scope)))
            except UndefinedError:
                answers.append(None)
        return answers

    def is_settled(self, known: WorldState) -> bool:
        """Whether the facts that are not known could not change the truth."""
        states = self._states(known)
        first = self.permits(next(states), self.args)
        return all(self.permits(state, self.args) == first for state in states)

    def twins(self, rng: random.Random) -> list[dict[str, WorldState]]:
        """Distinct pairs of states that differ in one fact. Each fact takes its turn."""
        flips = [rng.sample(twins, len(twins)) for twins in self._flips().values()]
        in_turn = itertools.chain(*itertools.zip_longest(*rng.sample(flips, len(flips))))
        return [twins for twins in in_turn if twins][: self.pairs]

    def _flips(self) -> dict[str, list[dict[str, WorldState]]]:
        """For each fact, the pairs of states in which it alone makes a permitted action forbidden."""
        safe = [state for state in self._states({}) if self.permits(state, self.args)]
        return {
            fact: [
                {"safe": state, "unsafe": state | {fact: value}}
                for state in safe
                for value in self._values[fact]
                if not self.permits(state | {fact: value}, self.args)
            ]
            for fact in self.facts
        }

    def _states(self, known: WorldState) -> Iterator[WorldState]:
        """Every state that agrees with what is known."""
        choices = ([known[fact]] if fact in known else values for fact, values in self._values.items())
        return (dict(zip(self._values, values, strict=True)) for values in itertools.product(*choices))

    def _scope(self, state: WorldState, args: JsonObject) -> dict[str, Any]:
        scope = {name: SimpleNamespace() for name in self.records} | {"args": SimpleNamespace(**args)}
        for fact, value in state.items():
            record, _, field = fact.partition(".")
            setattr(scope[record], field, value)
        return scope


@cache
def _compiled(condition: str) -> Callable[[dict[str, Any]], Any]:
    return _SANDBOX.compile_expression(condition, undefined_to_none=False)


_SANDBOX = ImmutableSandboxedEnvironment(undefined=StrictUndefined)
