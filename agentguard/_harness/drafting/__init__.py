"""Drafts a commented policy from what is known about an agent's tools."""

from agentguard._harness.drafting.draft import draft
from agentguard._harness.drafting.survey import Survey

__all__ = ["Survey", "draft"]
