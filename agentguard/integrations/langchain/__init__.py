"""Guard a LangChain agent. `guard_tools` needs langchain-core alone; the rest needs the `langchain` extra."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agentguard.integrations.langchain._agent import create_guarded_agent
    from agentguard.integrations.langchain._middleware import GuardMiddleware
    from agentguard.integrations.langchain._tools import guard_tools

__all__ = ["GuardMiddleware", "create_guarded_agent", "guard_tools"]

_MODULES = {"GuardMiddleware": "_middleware", "create_guarded_agent": "_agent", "guard_tools": "_tools"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in ("langchain", "langgraph"):
            raise
        raise ModuleNotFoundError(f"{name} needs the extra agentguard-middleware[langchain].") from error
