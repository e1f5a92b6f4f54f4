"""Where in a LangGraph run the current code is, read from its config alone."""

from collections.abc import Hashable
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config


class Place:
    def __init__(self, config: RunnableConfig | None = None) -> None:
        self.config: RunnableConfig = config or var_child_runnable_config.get() or {}
        self.conf = conf = self.config.get("configurable") or {}
        runtime: Any = conf.get("__pregel_runtime")
        info = getattr(runtime, "execution_info", None)
        self.context: object = getattr(runtime, "context", None)
        self.thread: object = conf.get("thread_id")
        self.saver: Any = conf.get("__pregel_checkpointer") if info else None
        self.task: str | None = info.task_id if info else None
        """None outside a graph."""
        self.step: str = info.checkpoint_id if info else ""
        """The same for the calls of one batch."""
        self.graph: str = conf.get("checkpoint_ns", "").rpartition("|")[0]
        """Tells subgraphs apart. It is empty for the outermost graph."""
        # LangGraph gives a run no id, but makes a stream writer for each.
        self.memory: dict[Hashable, Any] = (
            vars(runtime.stream_writer).setdefault("agentguard", {}) if info else {}
        )
        """Lasts as long as this `invoke` or `stream`."""

    @property
    def inside_tool(self) -> bool:
        return any(part.startswith("tools:") for part in self.graph.split("|"))
