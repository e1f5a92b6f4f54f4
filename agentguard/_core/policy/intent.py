"""The `intent` section of a policy."""

from datetime import timedelta
from typing import Literal

from agentguard._core import Effect
from agentguard._core.policy.base import Duration, Names, Section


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
