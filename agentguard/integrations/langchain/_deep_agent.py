"""The drop-in replacement for deepagents' `create_deep_agent`."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import SystemMessage
from langgraph.graph.state import CompiledStateGraph

from agentguard._core import InputError
from agentguard._guard.guard import Guard
from agentguard._subjects.intent.intent import Intent
from agentguard.integrations.langchain import _compat
from agentguard.integrations.langchain._agent import check_wiring, guarded_parts
from agentguard.integrations.langchain._decisions import taking_decision_lists
from agentguard.integrations.langchain._intent import guard_from
from agentguard.integrations.langchain._middleware import GuardMiddleware


def create_guarded_deep_agent(
    model: Any = None,
    tools: Sequence[Any] | None = None,
    *,
    policy: str | os.PathLike[str] | None = None,
    guard: Guard | None = None,
    intent: bool | str | BaseChatModel | Intent | None = None,
    system_prompt: str | SystemMessage | None = None,
    middleware: Sequence[AgentMiddleware[Any, Any]] = (),
    **options: Any,
) -> CompiledStateGraph[Any, Any, Any, Any]:
    """`deepagents.create_deep_agent`, with its built-in tools, yours and those of its subagents guarded.

    A subagent that is already compiled, or remote, needs a guard of its own. A warning names one that has none.

    Args:
        policy: A policy file, or `default`, `strict` or `none`.
        guard: A guard of your own, instead of `policy` and `intent`.
        intent: The model that is asked about a doubtful call before a person is. `True` means the agent's own.
    """
    from deepagents import create_deep_agent

    shared, guard = guard is not None, guard_from(guard, policy, intent, model)
    parts = guarded_parts(guard, tools, middleware or (), system_prompt)
    agent: Any = create_deep_agent(model, system_prompt=system_prompt, **parts, **options)
    # Only now are the subagents known as deepagents resolves them, the automatic one among them.
    task = agent.nodes["tools"].bound.tools_by_name.get("task")
    if task and not _compat.rebuild_subagents(task, partial(_guarded_subagent, guard)):
        raise InputError(
            "the subagents behind the tool `task` cannot be guarded. Is deepagents newer than agentguard?"
        )
    check_wiring(agent, guard, shared=shared)
    guarded: CompiledStateGraph[Any, Any, Any, Any] = taking_decision_lists(agent)
    return guarded


def _guarded_subagent(guard: Guard, spec: dict[str, Any]) -> dict[str, Any]:
    """A subagent's spec under the guard, unless it has a guard's middleware already."""
    middleware = spec.get("middleware", ())
    if any(isinstance(each, GuardMiddleware) for each in middleware):
        return spec
    return spec | guarded_parts(guard, spec.get("tools"), middleware, spec.get("system_prompt"))
