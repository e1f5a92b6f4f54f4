"""Guard a LangChain agent. The middleware and the drop-in need the `langchain` extra; tools need langchain-core alone."""

from typing import TYPE_CHECKING

from agentguard._core.lazy import lazy

if TYPE_CHECKING:
    from agentguard.integrations.langchain._agent import create_guarded_agent
    from agentguard.integrations.langchain._compare import CompareTool
    from agentguard.integrations.langchain._confined import ConfinedTool
    from agentguard.integrations.langchain._deep_agent import create_guarded_deep_agent
    from agentguard.integrations.langchain._install import install_tool
    from agentguard.integrations.langchain._middleware import GuardMiddleware
    from agentguard.integrations.langchain._tools import guard_tools

__all__ = [
    "CompareTool",
    "ConfinedTool",
    "GuardMiddleware",
    "create_guarded_agent",
    "create_guarded_deep_agent",
    "guard_tools",
    "install_tool",
]

_LAZY = {
    "CompareTool": "_compare",
    "ConfinedTool": "_confined",
    "install_tool": "_install",
    "GuardMiddleware": "_middleware",
    "create_guarded_agent": "_agent",
    "create_guarded_deep_agent": "_deep_agent",
    "guard_tools": "_tools",
}
__getattr__ = lazy(__name__, _LAZY)
