"""Where in a LangGraph run the current code is, read from its config alone."""

from collections.abc import Hashable
from typing import Any

from langchain_core.runnables import RunnableConfig

from agentguard.integrations.langchain import _compat


class GraphPosition:
    """The thread, the graph, the step and the task that a config belongs to."""

    def __init__(self, config: RunnableConfig | None = None) -> None:
        self.config = config or _compat.current_config()
        self._configurable = configurable = self.config.get("configurable") or {}
        runtime = configurable.get(_compat.RUNTIME)
        info = getattr(runtime, "execution_info", None)
        self.context: object = getattr(runtime, "context", None)
        self.thread: object = configurable.get("thread_id")
        self.saver: Any = configurable.get(_compat.CHECKPOINTER) if info else None
        self.task: str | None = info.task_id if info else None
        """None outside a graph."""
        self.step: str = info.checkpoint_id if info else ""
        """The same for the calls of one batch."""
        self.graph: str = configurable.get("checkpoint_ns", "").rpartition("|")[0]
        """Tells subgraphs apart. It is empty for the outermost graph."""
        self.memory: dict[Hashable, Any] = _compat.memory_of(runtime) if info else {}
        """Lasts as long as this `invoke` or `stream`."""

    @property
    def inside_tool(self) -> bool:
        """Whether the graph was started by a tool of another."""
        return any(part.startswith("tools:") for part in self.graph.split("|"))

    @property
    def resuming(self) -> bool:
        return bool(self._configurable.get(_compat.RESUMING))

    @property
    def checkpoint(self) -> RunnableConfig:
        """The config by which the saver finds this step's checkpoint."""
        namespaces = {step: name for name, step in self._configurable.get("checkpoint_map", {}).items()}
        namespace = namespaces.get(self.step, self.graph)
        return {
            "configurable": {"thread_id": self.thread, "checkpoint_ns": namespace, "checkpoint_id": self.step}
        }

    def write(self, channel: str, value: object) -> None:
        """Add an update of the state to this task's own writes."""
        self._configurable[_compat.SEND]([(channel, value)])
