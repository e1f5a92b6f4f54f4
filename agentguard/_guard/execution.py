"""Run a call that was allowed, between its two records."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from agentguard._guard.host import Host, Outcome
from agentguard._guard.journal import Journal
from agentguard._guard.running import RUNNING, Running, setting
from agentguard._guard.turns import Ticket
from agentguard._model import Call, Decision

T = TypeVar("T")


async def recording(journal: Journal, host: Host, write: Callable[[], T]) -> T:
    """A store makes its caller wait for the disk or the network, which an event loop must not."""
    return await host.runner.blocking(write) if journal.guard._store else write()


async def execute(
    journal: Journal,
    host: Host,
    run: Callable[[Call], Awaitable[Outcome]],
    decision: Decision,
    start: str,
    ticket: Ticket | None = None,
) -> Outcome:
    call = decision.call
    if decision.enforced and (rewritten := decision.bindings.get("args")):
        call = replace(call, args={**call.args, **rewritten})
    try:
        with setting(RUNNING, Running(decision, journal.evidence.policy, ticket)):
            outcome = await run(call)
    except BaseException as error:
        paused = isinstance(error, host.pauses)
        journal.finish(start, None if paused else repr(error), error=True, paused=paused)
        raise
    await recording(journal, host, partial(journal.finish, start, outcome.result, error=outcome.error))
    return outcome
