"""Guard a LangChain agent. The middleware and the drop-in need the `langchain` extra; tools need langchain-core alone."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agentguard.integrations.langchain._agent import create_guarded_agent
    from agentguard.integrations.langchain._compare import CompareTool
    from agentguard.integrations.langchain._confined import ConfinedTool
    from agentguard.integrations.langchain._install import install_tool
    from agentguard.integrations.langchain._middleware import GuardMiddleware
    from agentguard.integrations.langchain._tools import guard_tools

__all__ = [
    "CompareTool",
    "ConfinedTool",
    "GuardMiddleware",
    "create_guarded_agent",
    "guard_tools",
    "install_tool",
]

_MODULES = {
    "CompareTool": "_compare",
    "ConfinedTool": "_confined",
    "install_tool": "_install",
    "GuardMiddleware": "_middleware",
    "create_guarded_agent": "_agent",
    "guard_tools": "_tools",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in ("langchain", "langgraph"):
            raise
        raise ModuleNotFoundError(f"{name} needs the extra agentguard-middleware[langchain].") from error
