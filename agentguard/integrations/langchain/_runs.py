"""Which run of an agent a call belongs to."""

import threading
from collections import defaultdict
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from agentguard._core import JsonObject
from agentguard._runtime.conversation import Conversation
from agentguard._runtime.engine import Engine
from agentguard._runtime.run import AgentRun
from agentguard.integrations.langchain._position import GraphPosition

_lock = threading.RLock()


class GraphRun(AgentRun):
    """One `invoke` or `stream` of one graph, under one guard."""

    def __init__(self, conversation: Conversation, context: JsonObject, *, delegated: bool = False) -> None:
        super().__init__(conversation, context, delegated=delegated)
        self.lacks_secrets = False
        """Whether the thread has seen secrets that this process has not."""
        self._arrivals: dict[str, Future[None]] = defaultdict(Future)
        self._step = ""

    def hears_user(self, position: GraphPosition) -> bool:
        """Whether the graph's input is the user's, and not a prompt that a model wrote."""
        return not (self.delegated or position.inside_tool)

    def arrival(self, step: str, call_id: str) -> "Future[None]":
        """Done once that call of the batch has joined the queue, or needs no place in it."""
        with _lock:
            if step != self._step:
                self._step, self._arrivals = step, defaultdict(Future)
            return self._arrivals[call_id]

    def arrive(self, step: str, call_id: str) -> None:
        with suppress(InvalidStateError):
            self.arrival(step, call_id).set_result(None)


def run_at(position: GraphPosition, engine: Engine, ledger: JsonObject | None = None) -> GraphRun:
    """The run that this position is in. The first to ask begins it."""
    key = (engine, position.graph)
    with _lock:
        if key not in position.memory:
            position.memory[key] = GraphRun.begin(
                engine, position.context, _conversation_name(position, ledger)
            )
        run: GraphRun = position.memory[key]
    return run


def _conversation_name(position: GraphPosition, ledger: JsonObject | None) -> str | None:
    """The ledger's name if a checkpointer keeps it. Where there is no ledger, the thread's."""
    if ledger and (name := ledger.get("conversation")):
        return str(name) if position.saver else None
    return None if position.thread is None else f"thread {position.thread}"
