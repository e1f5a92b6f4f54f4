"""The `intent` section of a policy."""

from datetime import timedelta
from typing import Literal

from agentguard._core import Effect
from agentguard._core.policy.base import Duration, Names, Section
from agentguard._core.policy.patterns import narrowest


class IntentSettings(Section):
    """Which calls a guard's `Intent` may decide on. By default, all."""

    skip_effects: tuple[Effect | Literal["pay"], ...] = ()
    """Calls with these effects are kept from it. `pay` means payments, orders and bookings, and `destroy` includes cancellations. Under strict, those two are always listed."""
    skip: Names = ()
    """Tools that are kept from it."""
    tools: Names = ()
    """Tools that it may decide on whatever their effect."""
    timeout: Duration = timedelta(seconds=30)
    """The time for one answer. A call that has none by then goes to a person."""

    def skips(self, tool: str) -> bool:
        """Whether `skip` names a tool, and `tools` does not name it more narrowly."""
        return any(key in self.skip for key in narrowest((*self.skip, *self.tools), tool))
