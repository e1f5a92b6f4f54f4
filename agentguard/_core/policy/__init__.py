"""The format of policies, their loading, and their conditions."""

from agentguard._core.policy.loader import cache_folder, read_policy
from agentguard._core.policy.schema import Policy

__all__ = ["Policy", "cache_folder", "read_policy"]
