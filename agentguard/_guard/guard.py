"""The guard: a policy, a log and a clock."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from agentguard._actions.definitions import read_definition
from agentguard._audit.log import AuditLog
from agentguard._guard.journal import Journal
from agentguard._guard.session import Session
from agentguard._model import InputError, JsonObject
from agentguard._model.data import canonical, to_data
from agentguard._policy import Policy, load

CONVERSATIONS_KEPT = 2000


class Guard:
    """Enforces one policy. It is safe to share between threads, agents and conversations.

    Args:
        policy: A policy file, or `default`, `strict` or `none`.
        judge: A `Judge`, which is asked about effectful calls that the other checks would allow.
        log: A file to append the audit log to, or a structlog logger. If omitted, records go to the
            standard library's `agentguard.audit` logger, at level INFO.
        clock: Gives the current time, with a zone. For tests.
    """

    def __init__(
        self,
        policy: str | os.PathLike[str] | None = None,
        *,
        judge: Any = None,
        log: str | os.PathLike[str] | Any | None = None,
        clock: Callable[[], datetime] | None = None,
    ) -> None:
        self._policy = load(policy)
        self._judge = judge
        self._conversations: dict[str, Journal] = {}
        self._lock = threading.Lock()
        self._log = AuditLog(log)
        self._clock = (lambda: clock().timestamp()) if clock else time.time
        if self._log.path:
            self._policy = self._policy.model_copy(
                update={"protected": (*self._policy.protected, self._log.path)}
            )

    def session(self, context: object = None, *, tools: Iterable[Mapping[str, Any]] = ()) -> Session:
        """Begin a conversation.

        Args:
            context: What rules see as `context`. It must come from the deployment, never from the model.
            tools: OpenAI function or MCP tool definitions.
        """
        journal = self._journal()
        for definition in tools:
            journal.define(read_definition(definition))
        return Session(journal, context_data(context))

    def _current(self) -> Policy:
        return self._policy

    def _caller(self, context: JsonObject) -> str:
        """The same text for the contexts of one caller."""
        keys = context if self._policy.caller is None else self._policy.caller
        return hashlib.sha256(canonical({key: context.get(key) for key in keys}).encode()).hexdigest()[:32]

    def _conversation(self, name: str, caller: str) -> Journal:
        """The journal of a conversation that outlasts one run. The least recently used are let go."""
        key = hashlib.sha256(f"{caller} {name}".encode(errors="replace")).hexdigest()[:24]
        with self._lock:
            journal = self._conversations.pop(key) if key in self._conversations else self._journal(key)
            self._conversations[key] = journal
            if len(self._conversations) > CONVERSATIONS_KEPT:
                del self._conversations[next(iter(self._conversations))]
        return journal

    def _journal(self, id: str | None = None) -> Journal:
        return Journal(self._policy, self._log, self._clock, self._judge, id)


def context_data(context: object) -> JsonObject:
    """A mapping, dataclass, model or plain object as the rules' `context`."""
    try:
        data = {} if context is None else to_data(context)
    except InputError as problem:
        raise InputError(f"the context cannot be used: {problem}.") from None
    return data if isinstance(data, dict) else {"value": data}
