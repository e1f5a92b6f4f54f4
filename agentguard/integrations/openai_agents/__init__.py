"""Guard an agent of the OpenAI Agents SDK. It needs the `openai-agents` extra."""

from agentguard.integrations.openai_agents._agent import guard_agent

__all__ = ["guard_agent"]
