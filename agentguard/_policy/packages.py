"""The `packages` section of a policy."""

from agentguard._policy.base import Section


class Packages(Section):
    """How packages are found and vetted."""
