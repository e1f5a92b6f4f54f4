"""The `judge` section of a policy."""

from agentguard._policy.base import Section


class Judging(Section):
    """Which calls a guard's judge sees, and what its answer means."""
