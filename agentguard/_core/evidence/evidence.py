"""All that one session knows."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

from agentguard._core import Call, Effect, Json, JsonObject, ToolSpec
from agentguard._core.evidence.events import Execution, Message
from agentguard._core.evidence.facts import Facts
from agentguard._core.evidence.results import text_of
from agentguard._core.policy import Policy
from agentguard._core.policy.cel import DataOrigin, lift

State = TypeVar("State")
_COMPLETE = DataOrigin(complete=True)
_named = lru_cache(maxsize=4096)(ToolSpec)


class Evidence:
    """A conversation's history and facts.

    It is built from events alone, so that a checkpoint or a log rebuilds it. It is not thread-safe.
    """

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.facts = Facts(policy)
        self.tools: dict[str, ToolSpec] = {}
        self.history: list[Message | Execution] = []
        """Messages and finished calls, in order. It only grows."""
        self.last_user_message: str | None = None
        self.last_assistant_message: str | None = None
        """The agent's message that the user's last one answers. What the agent says later does not replace it."""
        self._unanswered: str | None = None
        self.calls: list[dict[str, Json]] = []
        """The calls that ran, as rules see them."""
        self.calls_by_tool: dict[str, list[dict[str, Json]]] = defaultdict(list)
        self._running: dict[str, tuple[Execution, dict[str, Json]]] = {}
        self._folds: dict[Hashable, tuple[int, Any]] = {}
        self._tick = 0

    def apply(self, event: JsonObject) -> None:
        """Take in one event. Kinds that say nothing about the world are passed over."""
        match event["event"]:
            case "message":
                self._hear(Message(event["role"], event["text"], len(self.calls)))
            case "start":
                self._start(event)
            case "result" if event["start"] in self._running:
                self._finish(event)
            case "recalled":
                call, effect = Call(event["tool"], event["args"], event["call_id"]), Effect(event["effect"])
                run = Execution(
                    call, effect, frozenset(), event["time"], finished=True, result=event["result"]
                )
                run.failed, run.beside = event.get("error", False), event.get("beside")
                self.history.append(run)

    def spec(self, tool: str) -> ToolSpec:
        """The tool's definition, or one that has nothing but its name."""
        return self.tools.get(tool) or _named(tool)

    def scan(
        self, key: Hashable, initial: State, step: Callable[[State, Message | Execution], State]
    ) -> State:
        """Fold `step` over the history.

        The state is kept under `key`, so each entry is visited once. That is only a cache: it depends on the
        history alone, and the caller must not change it.
        """
        state: State
        done, state = self._folds.get(key, (0, initial))
        for position in range(done, len(self.history)):
            state = step(state, self.history[position])
            self._folds[key] = position + 1, state
        return state

    def _hear(self, message: Message) -> None:
        self.history.append(message)
        if message.role == "assistant":
            self._unanswered = message.text
        elif message.role == "user":
            self.last_user_message = message.text
            self.last_assistant_message, self._unanswered = self._unanswered, None

    def _start(self, event: JsonObject) -> None:
        """Note that a call begins."""
        call = Call(event["tool"], event["args"], event["call_id"])
        run = Execution(call, Effect(event["effect"]), frozenset(event.get("defaulted", ())), event["time"])
        self._advance(run)
        run.tick = self._tick
        seen = {"tool": call.tool, "args": call.args, "effect": run.effect.value, "ok": False}
        self.calls.append(seen)
        self.calls_by_tool[call.tool].append(seen)
        self._running[event["id"]] = run, seen

    def _finish(self, event: JsonObject) -> None:
        """Note how a call ended. Its result may now be a fact."""
        run, seen = self._running.pop(event["start"])
        self._advance(run)  # A read that overlapped this write may have seen the old state.
        if event.get("paused"):  # It will begin again, and must not be counted twice.
            for calls in (self.calls, self.calls_by_tool[run.call.tool]):
                del calls[next(at for at in reversed(range(len(calls))) if calls[at] is seen)]
            return
        if run.effect is not Effect.READ:
            run.tick = self._tick
        run.result, run.beside, run.finished = event["result"], event.get("beside"), True
        run.refused = self._is_error(run)
        run.failed = event["error"] or run.refused
        seen["ok"] = not run.failed
        self.facts.add(run)
        self.history.append(run)

    def _advance(self, run: Execution) -> None:
        """Move the conversation's clock on, and make stale what the call may have changed."""
        self._tick += 1
        self.facts.write(run, self._tick)

    def _is_error(self, run: Execution) -> bool:
        """Whether `error_when` holds. It sees the result as data and as text, so either way of writing it works."""
        condition = self.policy.tool(run.call.tool).error_when
        if condition is None:
            return False
        args = lift(run.call.args, ("args",), _COMPLETE)
        return any(
            condition.holds({"result": lift(form, ("result",), _COMPLETE), "args": args})
            for form in (run.value, text_of(run.result) or run.value)
        )
