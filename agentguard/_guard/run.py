"""One run of an agent under the guard, for the adapters that users write."""

import inspect
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from agentguard._core import Call, Decision, InputError, JsonObject, ToolSpec
from agentguard._core.data import to_data
from agentguard._core.definitions import read_definition
from agentguard._guard.guard import Guard, engine_of
from agentguard._runtime.adapter import Adapter, Answer, Attempt, DefinedTools, Outcome, Refusal, validated
from agentguard._runtime.run import AgentRun
from agentguard._runtime.runners import Runner, Tasks, Threads, drive
from agentguard._subjects.tools.candidates import candidate_of
from agentguard._subjects.tools.choice import choose_tool

Function = Callable[..., Any]


class Run:
    """One run of an agent. Made beneath a guarded tool call, it joins that call's conversation.

    Args:
        context: What rules see as `context`. It must come from the deployment, never from the model.
        conversation: Runs with the same name and caller share their evidence.
    """

    def __init__(self, guard: Guard, context: object = None, *, conversation: str | None = None) -> None:
        self._run = AgentRun.begin(engine_of(guard), context, conversation and f"adapter {conversation}")
        self._specs: dict[str, ToolSpec] = {}

    def offer(self, tools: Iterable[tuple[Mapping[str, Any], Function]]) -> dict[str, Function]:
        """Declare the agent's tools, and learn which function to run under each name.

        Args:
            tools: For each tool, its OpenAI function or MCP tool definition, and its code. Several may share
                a name. The guard recovers facts through those that only read.
        """
        named: dict[str, list[tuple[ToolSpec, Function]]] = defaultdict(list)
        for definition, function in tools:
            spec = read_definition(definition)
            named[spec.name].append((spec, function))
        policy = self._run.conversation.engine.current_policy()
        chosen = [choose_tool(policy, rivals, candidate_of) for rivals in named.values()]
        self._specs = {spec.name: spec for spec, _ in chosen}
        self._run.define(self._specs.values())
        return {spec.name: function for spec, function in chosen}

    def user(self, text: str) -> None:
        """Record what the user said. Beneath a tool call it counts as a model's text."""
        self._run.conversation.message("model" if self._run.delegated else "user", str(text))
        self._run.conversation.flush()

    def assistant(self, text: str) -> None:
        """Record what the agent said to the user. Beneath a tool call, the user does not see it."""
        self._run.conversation.message("model" if self._run.delegated else "assistant", str(text))
        self._run.conversation.flush()

    def call(self, adapter: Adapter, call: Call) -> Outcome | Refusal:
        """Decide on a call of an offered tool, recover what is missing, and run it through the adapter.

        Raises `HeldError` when one call has been held so often that the run must end.
        """
        return drive(self._guard(adapter, call, Threads()))

    async def acall(self, adapter: Adapter, call: Call) -> Outcome | Refusal:
        """As `call`, on an event loop."""
        return await self._guard(adapter, call, Tasks())

    async def _guard(self, adapter: Adapter, call: Call, runner: Runner) -> Outcome | Refusal:
        if call.tool not in self._specs:
            raise InputError(f"`{call.tool}` is not among the tools that were offered.")
        tools, batch = DefinedTools(self._specs), secrets.token_hex(8)
        call, problem = validated(replace(call, id=call.id or batch), partial(_arguments, tools, call))
        attempt = Attempt(call, problem, self._specs[call.tool], tools, runner, batch)
        return await self._run.guard(_UserAdapter(adapter, readable=problem is None), attempt)


class _UserAdapter(Adapter):
    """Gives a user's adapter copies of the arguments, so that a tool which changes them leaves the evidence alone."""

    def __init__(self, adapter: Adapter, *, readable: bool) -> None:
        if not isinstance(adapter, Adapter):
            raise InputError(f"an adapter must be an instance of `Adapter`, not {type(adapter).__name__}.")
        for name in ("run", "look_up", "ask"):
            if not inspect.iscoroutinefunction(getattr(adapter, name)):
                raise InputError(f"`{name}` of {type(adapter).__name__} must be written with `async def`.")
        self._adapter, self._readable, self.pauses = adapter, readable, adapter.pauses

    async def run(self, call: Call, rewritten: JsonObject) -> Outcome:
        return await self._adapter.run(_copied(call) if self._readable else call, to_data(rewritten))

    async def look_up(self, call: Call) -> Outcome:
        return await self._adapter.look_up(_copied(call))

    async def ask(self, decision: Decision) -> Answer | None:
        return await self._adapter.ask(replace(decision, call=_copied(decision.call)))


def _copied(call: Call) -> Call:
    return replace(call, args=to_data(call.args))


def _arguments(tools: DefinedTools, call: Call) -> JsonObject:
    if not isinstance(call.args, Mapping):
        raise InputError(f"they must be a mapping of names to values, not {type(call.args).__name__}.")
    return tools.prepare(call.tool, call.args)
