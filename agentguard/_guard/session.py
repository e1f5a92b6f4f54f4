"""A conversation under the guard, for use with no framework."""

import inspect
import itertools
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from agentguard._guard.candidates import candidate_of
from agentguard._guard.claims import Claims
from agentguard._guard.flow import Flow, conclude, refusal, unreadable, unrecorded
from agentguard._guard.host import Host, Outcome
from agentguard._guard.journal import Journal
from agentguard._guard.messages import held_message
from agentguard._guard.runners import Runner, Tasks, Threads, abandonable, drive
from agentguard._model import Call, Decision, HeldError, InputError, JsonObject, StoreError, ToolSpec
from agentguard._model.data import to_data

Functions = Mapping[str, Callable[..., Any]]


class Session:
    """One conversation with one caller. Get one from `Guard.session`."""

    def __init__(self, journal: Journal, context: JsonObject) -> None:
        self._journal, self._context = journal, context
        self._numbers = itertools.count(1)
        self._given = dict(journal.evidence.tools)
        self._functions: dict[str, object] = {}

    def user(self, text: str) -> None:
        """Record what the user said. Pass nothing here that a model or a tool wrote."""
        self._journal.message("user", str(text))
        self._journal.flush()

    def observe(self, tool: str, args: Mapping[str, Any], result: object, *, error: bool = False) -> None:
        """Record a call that ran, and its result."""
        journal = self._journal
        case = journal.case(self._call(tool, args), self._context)
        counted = journal.decide(case) if journal.guard._store and case.policy.limits_on(tool) else None
        journal.finish(journal.start(case.call, case.effect, ran=True), result, error=error)
        if counted and (store := journal.guard._store):
            Claims(journal, store).record(case, counted)

    def check(self, tool: str, args: Mapping[str, Any]) -> Decision:
        """Decide on a call. Nothing is fetched and nothing runs."""
        journal, began = self._journal, time.perf_counter()
        try:
            case = journal.case(self._call(tool, args), self._context)
        except InputError as problem:
            return unreadable(journal, self._context, Call(tool, {}), problem)
        decision, store = journal.decide(case), journal.guard._store
        try:
            if (
                store
                and not decision.held
                and (used := Claims(journal, store).count(case, decision, take=False))
            ):
                decision = refusal(case, used)
            if not conclude(journal, case, decision, began).held:
                journal.flush(required=decision.enforced)
        except StoreError as error:
            return conclude(journal, case, unrecorded(case, error), began)
        return decision

    def run(self, tool: str, args: Mapping[str, Any], tools: Functions) -> Any:
        """Recover what is missing through `tools`, then run the call and return its result.

        Raises `HeldError` if the call is held.
        """
        return drive(self._run(tool, args, tools, Threads()))

    async def arun(self, tool: str, args: Mapping[str, Any], tools: Functions) -> Any:
        """As `run`. The tools may be coroutine functions."""
        return await self._run(tool, args, tools, Tasks())

    async def _run(self, tool: str, args: Mapping[str, Any], tools: Functions, runner: Runner) -> Any:
        if tool not in tools:
            raise InputError(f"`{tool}` is not among the tools given.")
        for name, function in tools.items():
            self._define(name, function)
        given = {**_defaults(tools[tool]), **args}
        host = _FunctionHost(self._journal, self._context, tools, given, runner)
        try:
            call = self._call(tool, given)
        except InputError as problem:
            decision = unreadable(self._journal, self._context, Call(tool, {}), problem)
            raise HeldError(held_message(decision), decision) from None
        return (await Flow(self._journal, host, call).run()).output

    def _define(self, name: str, function: Callable[..., Any]) -> None:
        pin = self._journal.guard._current().tool(name).pin
        if self._functions.get(name) == (function, pin):
            return
        self._functions[name] = function, pin
        properties = {name: {"default": to_data(value)} for name, value in _defaults(function).items()}
        spec = self._given.get(name) or ToolSpec(
            name, inspect.getdoc(function) or "", {"properties": properties}
        )
        pinned = pin and pin.names_implementation
        self._journal.define(replace(spec, candidates=(candidate_of(function),)) if pinned else spec)

    def _call(self, tool: str, args: Mapping[str, Any]) -> Call:
        if not isinstance(args, Mapping):
            raise InputError(f"they must be a mapping of names to values, not {type(args).__name__}.")
        given = to_data(args)
        spec = self._journal.evidence.tools.get(tool)
        return Call(tool, spec.defaults | given if spec else given, f"call_{next(self._numbers)}")


def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Some built-in functions state none.
        return {}
    return {p.name: p.default for p in parameters if p.default is not p.empty}


class _FunctionHost(Host):
    def __init__(
        self,
        journal: Journal,
        context: JsonObject,
        tools: Functions,
        given: Mapping[str, Any],
        runner: Runner,
    ) -> None:
        self.context, self.runner = context, runner
        self._journal, self._tools, self._given = journal, tools, given

    def spec(self, tool: str) -> ToolSpec | None:
        return self._journal.evidence.spec(tool) if tool in self._tools else None

    async def run(self, call: Call) -> Outcome:
        """The tool gets the caller's own objects, wherever they are still what was decided on."""
        kept = {name: value for name, value in self._given.items() if to_data(value) == call.args.get(name)}
        return await self._invoke(call.tool, {**to_data(call.args), **kept}, self.runner.blocking)

    async def look_up(self, call: Call) -> Outcome:
        wait = abandonable if isinstance(self.runner, Tasks) else self.runner.blocking
        return await self._invoke(call.tool, to_data(call.args), wait)

    async def _invoke(self, tool: str, args: JsonObject, wait: Callable[[Any], Awaitable[Any]]) -> Outcome:
        result = await wait(partial(self._tools[tool], **args))
        if inspect.iscoroutine(result):
            if isinstance(self.runner, Threads):
                result.close()
                raise InputError(f"`{tool}` is asynchronous. Use `arun`.")
            result = await result
        return Outcome(result, result)
