"""A tool of an agent and its guard, as each adapter lists them for `agentguard doctor`."""

from dataclasses import dataclass

from agentguard._core import ToolSpec
from agentguard._runtime.engine import Engine


@dataclass(frozen=True)
class AgentTool:
    """One tool of an agent or of one of its subagents."""

    spec: ToolSpec
    engine: Engine | None
    """Of the guard that decides on its calls, if one does."""
    subagent: tuple[str, ...] = ()
    """The names of the subagents that lead to it."""
    hosted: bool = False
    """Whether it runs at the model's provider."""
    opaque: bool = False
    """Whether it stands for tools that cannot be listed, such as those of a remote subagent."""
