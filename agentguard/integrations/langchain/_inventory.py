"""The tools of a compiled agent and of its subagents, and a warning for those that no guard covers."""

from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.runnables import RunnableBinding
from langchain_core.tools import BaseTool

from agentguard._core import ToolSpec
from agentguard._runtime.engine import Engine
from agentguard.integrations._inventory import AgentTool
from agentguard.integrations.langchain import _compat
from agentguard.integrations.langchain._implementation import spec_of
from agentguard.integrations.langchain._tools import hosted_name, wrapping_of

Path = tuple[str, ...]
Above = tuple[int, ...]
"""The ids of the functions of the tools that lead to a subagent."""


def tools_of(agent: Any, path: Path = (), above: Above = ()) -> Iterator[AgentTool]:
    """Each tool of a graph, of the graphs in it and of its deepagents subagents."""
    while isinstance(agent, RunnableBinding):
        agent = agent.bound
    nodes: dict[str, Any] = {
        name: getattr(node, "bound", None) for name, node in getattr(agent, "nodes", {}).items()
    }
    owners = (getattr(getattr(node, "func", None), "__self__", None) for node in nodes.values())
    kept = (value for owner in owners for value in getattr(owner, "__dict__", {}).values())
    engine = next((value.engine for value in kept if isinstance(value, WiringCheck)), None)
    understood = False
    for name, node in nodes.items():
        if hasattr(node, "tools_by_name"):
            yield from listed(list(node.tools_by_name.values()), engine, path, above)
        elif hasattr(node, "nodes"):
            yield from tools_of(node, (*path, name), above)
        elif (hosted := _compat.hosted_tools(node)) is not None:
            yield from listed(hosted, engine, path)
        else:
            continue
        understood = True
    if not understood:
        yield AgentTool(ToolSpec("its tools"), None, path, opaque=True)


def listed(
    tools: Sequence[Any], engine: Engine | None, path: Path = (), above: Above = ()
) -> Iterator[AgentTool]:
    """These tools and their subagents'. `engine` is that of the agent's middleware, if it has ours."""
    for tool in tools:
        if isinstance(tool, dict):
            yield AgentTool(ToolSpec(hosted_name(tool)), None, path, hosted=True)
            continue
        wrapping = wrapping_of(tool)
        yield AgentTool(spec_of(tool), wrapping.engine if wrapping else engine, path)
        if (
            id(getattr(tool, "func", None)) not in above
        ):  # A fork has its parent's `task` tool, which refuses it.
            yield from _of_subagents(tool, path, above)


def _of_subagents(tool: BaseTool, path: Path = (), above: Above = ()) -> Iterator[AgentTool]:
    for name, subagent in _compat.subagents_behind(tool).items():
        yield from tools_of(subagent, (*path, name), (*above, id(getattr(tool, "func", None))))


class WiringCheck:
    """Warns of the mistakes in one agent's set-up. It looks again only when the names of the tools change.

    The guard's middleware keeps one, by which `tools_of` knows it in a compiled graph.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._checked: object = None

    def __call__(self, tools: Sequence[Any]) -> None:
        policy = self.engine.policy
        own = [tool for tool in tools if isinstance(tool, BaseTool)]
        hosted = [hosted_name(tool) for tool in tools if isinstance(tool, dict)]
        names = [*(tool.name for tool in own), *hosted]
        if self._checked == (policy.digest, names):
            return
        self._checked = policy.digest, names
        beneath = [found for tool in own for found in _of_subagents(tool)]
        warn_of_unguarded(self.engine, beneath)
        self.engine.wiring.check_hosted(policy, hosted)
        self.engine.wiring.check(policy, names)


def warn_of_unguarded(engine: Engine, tools: Sequence[AgentTool]) -> None:
    """Make the tools known to the guard, and warn of each subagent that has some which no guard covers."""
    engine.wiring.note(tool.spec.name for tool in tools if not tool.opaque)
    engine.wiring.check_hosted(engine.policy, [tool.spec.name for tool in tools if tool.hosted])
    unguarded: dict[Path, list[AgentTool]] = {}
    for tool in tools:
        if tool.engine is None and not tool.hosted:
            unguarded.setdefault(tool.subagent, []).append(tool)
    for path, found in unguarded.items():
        names = ", ".join(tool.spec.name for tool in found if not tool.opaque)
        state = f"has unguarded tools: {names}" if names else "cannot be inspected, and may be unguarded"
        engine.wiring.warn(
            f"The subagent `{'/'.join(path)}` {state}. Use `create_guarded_deep_agent`, "
            "and build a compiled or remote subagent with `create_guarded_agent`."
        )
