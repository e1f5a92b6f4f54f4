"""The guard: a policy, a log and a clock."""

import hashlib
import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentguard._actions.definitions import read_definition
from agentguard._audit.approvals import Approvals
from agentguard._audit.log import AuditLog
from agentguard._guard.journal import Journal
from agentguard._guard.rollout import PolicySigner, PolicySource
from agentguard._guard.session import Session
from agentguard._model import Decision, InputError, JsonObject, PolicyError
from agentguard._model.data import canonical, to_data
from agentguard._policy import Policy

if TYPE_CHECKING:
    from agentguard._audit.store import Store
    from agentguard._judge import Judge

CONVERSATIONS_KEPT = 2000


class Guard:
    """Enforces one policy. It is safe to share between threads, agents and conversations.

    Args:
        policy: A policy file, or `default`, `strict` or `none`.
        judge: Is asked about effectful calls that the other checks would allow.
        log: A file to append the audit log to, or a structlog logger. If omitted, records go to the
            standard library's `agentguard.audit` logger, at level INFO.
        on_hold: Is given the decision on each call that is held.
        shadow: A candidate policy. It decides on every call too, and where it differs, that is recorded.
        signer: Who must have signed the policy's files.
        watch: Whether to load the policy and the candidate again when their files change.
        clock: Gives the current time, with a zone. For tests.
    """

    def __init__(
        self,
        policy: str | os.PathLike[str] | None = None,
        *,
        judge: "Judge | None" = None,
        log: str | os.PathLike[str] | Any | None = None,
        on_hold: Callable[[Decision], object] | None = None,
        shadow: str | os.PathLike[str] | None = None,
        signer: PolicySigner | None = None,
        watch: bool = False,
        clock: Callable[[], datetime] | None = None,
    ) -> None:
        self._sources = [PolicySource(policy, signer), *([PolicySource(shadow, None)] if shadow else [])]
        self._judge, self._on_hold, self._watch = judge, on_hold, watch
        self._clock: Callable[[], float] = (lambda: clock().timestamp()) if clock else time.time
        self._conversations: dict[str, Journal] = {}
        self._lock = threading.RLock()
        policies = [source.load() for source in self._sources]
        self._store: Store | None = None
        if settings := policies[0].store:
            from agentguard._audit import store

            self._store = store.Store(settings)
        self._log = AuditLog(log, self._store)
        self._own_files = [self._log.path] if self._log.path else []
        self._adopt(policies)

    def session(
        self, context: object = None, *, tools: Iterable[Mapping[str, Any]] = (), id: str | None = None
    ) -> Session:
        """Begin a conversation.

        Args:
            context: What rules see as `context`. It must come from the deployment, never from the model.
            tools: OpenAI function or MCP tool definitions.
            id: Names the conversation in the audit log, and for the limits that a store keeps.
        """
        journal = self._journal(id)
        for definition in tools:
            journal.define(read_definition(definition))
        return Session(journal, context_data(context))

    @property
    def approvals(self) -> Approvals:
        """The requests for approval in the policy's store."""
        if self._store is None:
            raise InputError("the policy has no store. Add `store: true` to it.")
        return Approvals(self._store, self._clock)

    def reload(self) -> None:
        """Load the policy again. Conversations go on under it, with their evidence.

        If that fails, it raises `PolicyError` and the old policy stays in force.
        """
        with self._lock:
            event = {"event": "reload", "time": self._clock()}
            try:
                policies = [source.load() for source in self._sources]
                if policies[0].store != self._policy.store:
                    raise PolicyError("`store` cannot change without a restart.")
            except InputError as error:
                self._log.write(event | {"policy": self._policy.digest, "error": str(error)}, required=False)
                raise PolicyError(f"The old policy stays in force. {error}") from None
            self._adopt(policies)
            self._log.write(event | {"policy": self._policy.digest}, required=False)

    def _protect(self, path: str | os.PathLike[str]) -> None:
        """Count one more file among those that an agent must not change."""
        self._own_files.append(Path(path).absolute())
        self._adopt([self._policy, *filter(None, [self._shadow])])

    def _adopt(self, policies: list[Policy]) -> None:
        own = [*self._own_files]
        if self._store and isinstance(file := self._store.settings.location(), Path):
            own += [file, Path(f"{file}-wal"), Path(f"{file}-shm")]
        active, *candidates = (
            policy.model_copy(update={"protected": (*policy.protected, *own)}) if own else policy
            for policy in policies
        )
        self._policy, self._shadow = active, next(iter(candidates), None)

    def _current(self) -> Policy:
        if self._watch and any(source.changed() for source in self._sources):
            try:
                self.reload()
            except PolicyError as error:
                logging.getLogger("agentguard").error("%s", error)
        return self._policy

    def _notify(self, decision: Decision) -> None:
        if self._on_hold and decision.held:
            try:
                self._on_hold(decision)
            except Exception:
                logging.getLogger("agentguard").exception("The on_hold callback failed.")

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
        return Journal(self, id)


def context_data(context: object) -> JsonObject:
    """A mapping, dataclass, model or plain object as the rules' `context`."""
    try:
        data = {} if context is None else to_data(context)
    except InputError as problem:
        raise InputError(f"the context cannot be used: {problem}.") from None
    return data if isinstance(data, dict) else {"value": data}
