"""Policies: their schema, loading and conditions."""

from agentguard._policy.loader import cache_folder, load
from agentguard._policy.schema import Policy

__all__ = ["Policy", "cache_folder", "load"]
