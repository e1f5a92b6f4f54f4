"""The guard as agent middleware: it hears the user, keeps the ledger and covers every tool of the agent."""

import asyncio
import operator
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ToolCallRequest
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool

from agentguard._guard.guard import Guard
from agentguard._guard.runners import Runner, Tasks, Threads, drive
from agentguard._guard.running import setting
from agentguard._model import Candidate, JsonObject, ToolSpec
from agentguard.integrations.langchain import _ledger
from agentguard.integrations.langchain._host import BATCH, Batch, ToolCallHost
from agentguard.integrations.langchain._place import Place
from agentguard.integrations.langchain._runs import Run, run_at
from agentguard.integrations.langchain._tools import guard_tools, wrapping_of

_WRAPPERS_KEPT = 4096


class _State(AgentState[Any]):
    agentguard_ledger: NotRequired[Annotated[dict[str, Any], PrivateStateAttr, _ledger.merge]]


class GuardMiddleware(AgentMiddleware[_State, Any]):
    """Guards every tool call of an agent, those of tools that other middleware add included. List it last."""

    state_schema = _State

    def __init__(self, guard: Guard | None = None) -> None:
        self._guard = guard or Guard()
        self._system_prompt: str | None = None
        self._wrappers: dict[int, BaseTool] = {}

    def before_agent(self, state: _State, runtime: Any) -> dict[str, Any]:
        place, old = Place(), state.get("agentguard_ledger")
        opened = {} if old else _ledger.opened()
        ledger = old or opened
        run = self._run(place, ledger, state)
        # A thread's older messages were heard in their time, perhaps from another caller.
        messages = _ledger.newest(state["messages"]) if old else state["messages"]
        _ledger.hear(run, messages, from_user=not (run.parent or place.inside_tool))
        return {_ledger.KEY: opened | (_ledger.unsaved(run, ledger) if place.saver else {})}

    async def abefore_agent(self, state: _State, runtime: Any) -> dict[str, Any]:
        return self.before_agent(state, runtime)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> Any:
        response = self._stop(request) or handler(request)
        if self._leaves_records(response):
            self._guard._log.write(required=False)
        return response

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> Any:
        response = self._stop(request) or await handler(request)
        if self._leaves_records(response):
            await asyncio.to_thread(self._guard._log.write, required=False)
        return response

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Any:
        async def proceed(request: ToolCallRequest) -> Any:
            return handler(request)

        return drive(self._call(request, proceed, Threads()))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Any:
        return await self._call(request, handler, Tasks())

    def _run(self, place: Place, ledger: JsonObject, state: Mapping[str, Any]) -> Run:
        run = run_at(place, self._guard, ledger)
        with run.journal.lock:
            if not run.stops_itself and place.saver:
                _ledger.restore(run, ledger)
            run.stops_itself = True
            if run.lacks_secrets:
                _ledger.recall_secrets(run, state["messages"])
            if self._system_prompt:  # Every worker knows it, so it stays out of the state, which is streamed.
                run.journal.system_prompt(self._system_prompt, saved=False)
        return run

    def _stop(self, request: ModelRequest[Any]) -> AIMessage | None:
        """Note the system prompt, and answer in the model's place if its calls keep being held."""
        state: Any = request.state
        run = self._run(Place(), state.get(_ledger.KEY) or {}, state)
        if self._system_prompt is None and request.system_message:
            run.journal.system_prompt(str(request.system_message.text))
        return AIMessage(run.holds.stop) if run.holds.stop else None

    def _leaves_records(self, response: Any) -> bool:
        """Messages are written with the next call's records, which saves a transaction. Here none follows."""
        messages = getattr(response, "result", ())
        return self._guard._log.waiting and not any(getattr(m, "tool_calls", None) for m in messages)

    async def _call(
        self, request: ToolCallRequest, handler: Callable[[Any], Awaitable[Any]], runner: Runner
    ) -> Any:
        place, ledger = Place(request.runtime.config), request.state.get(_ledger.KEY) or {}
        run, call = self._run(place, ledger, request.state), request.tool_call
        if run.journal.evidence.last_user_message is None and not (run.parent or place.inside_tool):
            run.journal.message("user", "")  # The user can be seen, and has asked for nothing.
        tools = [self._guarded(tool) for tool in request.runtime.tools]
        offers = {tool.name: wrapping for tool in tools if (wrapping := wrapping_of(tool))}
        earlier = _earlier(request) if self._guard._policy.reads_state else ()
        # Middleware further in, such as a reviewer's edit, may pick another of the runtime's tools.
        if any(map(operator.is_not, tools, request.runtime.tools)):
            request = replace(request, runtime=replace(request.runtime, tools=tools))
        with setting(BATCH, Batch(self._guard, place.task, earlier, offers)):
            if request.tool:
                tool = self._guarded(request.tool)
                output = await handler(request if tool is request.tool else request.override(tool=tool))
            else:  # Either there is no such tool, or a middleware further in supplies it.

                def proceed(rewritten: JsonObject) -> Awaitable[Any]:
                    return handler(
                        request.override(tool_call={**call, "args": {**call["args"], **rewritten}})
                    )

                host = ToolCallHost(self._guard, place, runner, {})
                pin = self._guard._current().tool(call["name"]).pin
                unseen = (Candidate(),) if pin and pin.names_implementation else ()
                spec = ToolSpec(call["name"], candidates=unseen)
                output = await host.guard(spec, call["id"], lambda: call["args"], proceed)
        if place.saver:
            _ledger.save(run, ledger, place)
        return output

    def _guarded(self, tool: BaseTool) -> BaseTool:
        if wrapping_of(tool, self._guard):
            return tool
        if (
            wrapper := self._wrappers.get(id(tool))
        ) is None:  # A wrapper keeps its tool, and so the id, alive.
            if len(self._wrappers) >= _WRAPPERS_KEPT:
                self._wrappers = {}
            wrapper = self._wrappers[id(tool)] = guard_tools([tool], self._guard)[0]
        return wrapper


def _earlier(request: ToolCallRequest) -> list[str]:
    """The calls that the model listed before this one."""
    asked = next((m for m in reversed(request.state["messages"]) if isinstance(m, AIMessage)), None)
    ids = [call["id"] or "" for call in asked.tool_calls] if asked else []
    own = request.tool_call["id"]
    return ids[: ids.index(own)] if own in ids else []
