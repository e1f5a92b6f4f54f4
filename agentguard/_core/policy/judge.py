"""The `judge` section of a policy."""

from collections.abc import Iterable
from datetime import timedelta

from pydantic import Field

from agentguard._core import Call, Effect
from agentguard._core.policy.base import Duration, Names, Section
from agentguard._core.policy.patterns import narrowest


class Judging(Section):
    """Which calls a guard's judge sees. `checks: {judge.unsafe: ask}` changes what an unsafe answer means."""

    effects: tuple[Effect, ...] = tuple(effect for effect in Effect if effect is not Effect.READ)
    """Calls with these effects are judged. By default, all but reads."""
    tools: Names = ()
    """Tools that are judged whatever their effect."""
    skip: Names = ()
    """Tools that are never judged."""
    timeout: Duration = timedelta(seconds=30)
    """The time for one judgment. A call that has none by then is held."""
    max_tokens: int = Field(default=8000, ge=500, le=1_000_000)
    """The budget for the trajectory that the model is shown, at three bytes to a token."""

    def covers(self, layers: Iterable[Call], effect: Effect) -> bool:
        """Whether a call is judged. Of a gateway and the tool inside, the first that is named settles it."""
        for call in layers:
            if keys := narrowest((*self.skip, *self.tools), call.tool):
                return any(key not in self.skip for key in keys)
        return effect in self.effects
