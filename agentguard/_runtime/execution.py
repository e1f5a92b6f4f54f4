"""Run a call that was allowed, between its two records."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from agentguard._core import Decision
from agentguard._runtime.adapter import Adapter, Outcome
from agentguard._runtime.conversation import Conversation
from agentguard._runtime.queue import Ticket
from agentguard._runtime.runners import Runner
from agentguard._runtime.running import RUNNING, Running, setting

T = TypeVar("T")


async def recording(conversation: Conversation, runner: Runner, write: Callable[[], T]) -> T:
    """Write a record. With a store that waits for the disk or the network, so it leaves the event loop."""
    return await runner.blocking(write) if conversation.engine.store else write()


async def execute(
    conversation: Conversation,
    adapter: Adapter,
    runner: Runner,
    decision: Decision,
    start: str,
    *,
    ticket: Ticket | None = None,
    lookup: bool = False,
) -> Outcome:
    """Run the call exactly as it was decided, and record its result under `start`."""
    rewritten = decision.bindings.get("args", {}) if decision.enforced else {}
    call = replace(decision.call, args={**decision.call.args, **rewritten}) if rewritten else decision.call
    try:
        with setting(RUNNING, Running(decision, conversation.evidence.policy, ticket)):
            outcome = await (adapter.look_up(call) if lookup else adapter.run(call, rewritten))
        if not isinstance(outcome, Outcome):
            raise TypeError(f"an adapter must return an Outcome, not {type(outcome).__name__}.")
    except BaseException as error:
        paused = isinstance(error, adapter.pauses)
        conversation.finish(start, None if paused else repr(error), error=True, paused=paused)
        raise
    await recording(
        conversation,
        runner,
        partial(conversation.finish, start, outcome.result, error=outcome.error, beside=outcome.beside),
    )
    return outcome
