"""Drafts a commented policy from what is known about an agent's tools."""

from agentguard._authoring.drafting.draft import draft
from agentguard._authoring.drafting.survey import ToolSurvey

__all__ = ["ToolSurvey", "draft"]
