"""What a tool does."""

from agentguard._model import Effect, JsonObject, ToolSpec
from agentguard._policy import Policy


def effect_of(spec: ToolSpec, args: JsonObject, policy: Policy) -> Effect:
    """The declared effect. A tool that is not understood is effectful."""
    settings = policy.tool(spec.name)
    if declared := settings.effect or spec.effect:
        return declared
    if settings.shell or settings.python:
        return Effect.EXECUTE
    return Effect.DESTROY if spec.hints.get("destructiveHint") else Effect.WRITE
