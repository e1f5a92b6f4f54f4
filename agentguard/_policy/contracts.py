"""The sections of a policy that say what confined code may do."""

from agentguard._policy.base import Section


class Contract(Section):
    """What a tool's or a task's code may do."""


class Confinement(Section):
    """How contracts are enforced."""
