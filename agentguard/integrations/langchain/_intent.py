"""The `intent` argument of the constructors that make their own guard."""

import os
from typing import Any

from langchain.chat_models import init_chat_model
from langchain_core.runnables import RunnableBinding

from agentguard._core import InputError
from agentguard._guard.guard import Guard
from agentguard._subjects.intent.intent import Intent

_TOOL_SETTINGS = ("tools", "tool_choice", "parallel_tool_calls")


def guard_from(
    guard: Guard | None, policy: str | os.PathLike[str] | None, intent: Any, agent_model: Any = None
) -> Guard:
    """The guard that a constructor's arguments describe. Raises `InputError` if one would be ignored."""
    wants_intent = intent is not None and intent is not False
    if guard is None:
        return Guard(policy, intent=_as_intent(intent, agent_model) if wants_intent else None)
    if policy is not None:
        raise InputError("give either `policy` or `guard`, not both.")
    if wants_intent:
        raise InputError("give either `intent` or `guard`, not both. Use `Guard(intent=Intent(model))`.")
    return guard


def _as_intent(given: Any, agent_model: Any) -> Intent:
    if isinstance(given, Intent):
        return given
    if given is True and agent_model is None:
        raise InputError("the agent's model is not known here. Give `intent=model` instead of `True`.")
    model = agent_model if given is True else given
    return Intent(init_chat_model(model) if isinstance(model, str) else _without_tools(model))


def _without_tools(model: Any) -> Any:
    """The model less the tools that were bound to it, so that it replies in text."""
    if not isinstance(model, RunnableBinding):
        return model
    settings = {name: value for name, value in model.kwargs.items() if name not in _TOOL_SETTINGS}
    return model.model_copy(update={"kwargs": settings})
