"""Guard a Pydantic AI agent. It needs the `pydantic-ai` extra."""

from agentguard.integrations.pydantic_ai._capability import GuardCapability

__all__ = ["GuardCapability"]
