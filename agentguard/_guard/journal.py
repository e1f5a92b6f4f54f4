"""One conversation's record. Every event goes to the log first, and then into the evidence."""

import secrets
import threading
from collections.abc import Callable, Container, Iterable
from typing import Any

from agentguard._actions.definitions import spec_to_json
from agentguard._actions.effects import effect_of
from agentguard._audit.log import AuditLog, masked
from agentguard._audit.masking import Masker
from agentguard._checks import Case
from agentguard._evidence import Evidence, Message, Role
from agentguard._guard.turns import Turns
from agentguard._model import Call, Decision, Effect, InputError, Json, JsonObject, ToolSpec
from agentguard._model.data import to_data
from agentguard._policy import Policy


class Journal:
    def __init__(
        self, policy: Policy, log: AuditLog, clock: Callable[[], float], judge: Any, id: str | None = None
    ) -> None:
        self.id = id or secrets.token_hex(12)
        self.clock, self.judge = clock, judge
        self.evidence = Evidence(policy)
        self.turns = Turns()
        self.lock = threading.RLock()
        """Held while the evidence is read or changed, never while anything waits."""
        self._log = log
        self._masker = Masker()
        self._known: set[str] = set()
        self._unsaved: dict[str, JsonObject] | None = None
        self._prompts: set[int] = set()
        self._logged_tools: dict[str, ToolSpec] = {}
        self._prefix, self._number = secrets.token_hex(5), 0

    def case(self, call: Call, context: JsonObject) -> Case:
        return Case(call, self.evidence, context, self.clock(), judged=self.judge is not None)

    def define(self, spec: ToolSpec) -> None:
        self.evidence.tools[spec.name] = spec

    def message(self, role: Role, text: str) -> None:
        self._record({"event": "message", "role": role, "text": text})

    def system_prompt(self, text: str) -> None:
        if hash(text) not in self._prompts:
            self._prompts.add(hash(text))
            self.message("system", text)

    def recall(self, call: Call, result: Json) -> None:
        """Record a result that the guard did not see come about. It shows where values came from, and is no fact."""
        effect = effect_of(self.evidence.spec(call.tool), call.args, self.evidence.policy)
        event = {"event": "recalled", "call_id": call.id, "tool": call.tool, "args": call.args}
        self._record(event | {"effect": effect.value, "result": result})

    def inherit(self, other: "Journal") -> None:
        """Recall the conversation, under another guard, of the agent that this one works for."""
        self.evidence.tools.update(other.evidence.tools)
        for entry in list(other.evidence.history):
            if isinstance(entry, Message):
                self.message(entry.role, entry.text)
            else:
                self.recall(entry.call, entry.result)

    def start(self, call: Call, effect: Effect, by: str = "agent") -> str:
        """Record that a call begins, and return the id under which to record its result."""
        defaults = self.evidence.spec(call.tool).defaults
        defaulted = [
            name for name, value in defaults.items() if name in call.args and call.args[name] == value
        ]
        event = {"event": "start", "call_id": call.id, "tool": call.tool, "args": call.args, "by": by}
        self._log_tool(call.tool)
        return self._record(event | {"effect": effect.value, "defaulted": defaulted})

    def finish(self, start: str, result: object, *, error: bool = False, paused: bool = False) -> None:
        try:
            data = to_data(result)
        except InputError as problem:
            data, error = f"The result is no evidence: {problem}.", True
        self._record({"event": "result", "start": start, "result": data, "error": error, "paused": paused})

    def decided(self, case: Case, decision: Decision, by: str = "agent") -> None:
        """Log a decision with all that replay needs to reach it again."""
        if not self._log.enabled:
            return
        self._log_tool(case.call.tool)
        inputs = {
            "args": case.call.args,
            "context": case.context,
            "answers": [[asked.source, asked.question, answer] for asked, answer in case.answers.items()],
            "exhausted": case.exhausted,
            "judged": case.judged,
            "approved": sorted(case.approved),
        }
        outcome = {"bindings": to_data(decision.bindings), "enforced": decision.enforced, "by": by}
        self._write(
            {"event": "decision", "time": case.time, **to_data(decision.to_json()), **inputs, **outcome}
        )

    def restore(self, events: Iterable[JsonObject]) -> None:
        """Take in the events of a checkpoint that this process has not seen. They were logged when they happened."""
        with self.lock:
            self._unsaved = self._unsaved or {}
            new = (event for event in events if event["id"] not in self._known)
            for event in sorted(new, key=lambda event: event["number"]):
                self._known.add(event["id"])
                self._number = max(self._number, event["number"])
                self.evidence.apply(event)

    def unsaved(self, saved: Container[str], *, forget: bool) -> list[JsonObject]:
        """The masked events since the first `restore` that a checkpoint lacks. `forget` drops those that it has."""
        with self.lock:
            lacking = {key: event for key, event in (self._unsaved or {}).items() if key not in saved}
            if forget:
                self._unsaved = lacking
            return list(lacking.values())

    def masked(self, event: JsonObject) -> dict[str, Json]:
        with self.lock:
            return masked(event, self._masker)

    def _record(self, event: dict[str, Json]) -> str:
        with self.lock:
            self._number += 1
            event_id = event["id"] = f"{self._prefix}-{self._number}"
            event["time"] = self.clock()
            try:
                if self._log.enabled:
                    self._write(event)
            finally:
                if event["event"] == "result":  # It has happened, whether or not the log took it.
                    self._take(event)
            if event["event"] != "result":
                self._take(event)
            return event_id

    def _take(self, event: dict[str, Json]) -> None:
        self._known.add(event["id"])
        self.evidence.apply(event)
        if self._unsaved is not None:
            self._unsaved[event["id"]] = self.masked(event) | {"number": self._number}

    def _log_tool(self, name: str) -> None:
        spec = self.evidence.tools.get(name)
        if spec and self._log.enabled and self._logged_tools.get(name) is not spec:
            self._logged_tools[name] = spec
            self._write(
                {"event": "tool", "time": self.clock(), "tool_definition": to_data(spec_to_json(spec))}
            )

    def _write(self, event: JsonObject) -> None:
        self._log.write(self.masked(event) | {"session": self.id, "policy": self.evidence.policy.digest})
