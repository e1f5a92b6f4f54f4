"""Keep the guard's slow work off the event loop, and its quick work on it."""

from collections.abc import Callable
from typing import TypeVar

from agentguard._core.recent import size_of
from agentguard._runtime.conversation import Conversation
from agentguard._runtime.runners import Runner, Tasks

T = TypeVar("T")

LARGE = 8000
"""The bytes from which reading, masking or searching takes far longer than a change of thread."""


async def computing(
    conversation: Conversation, runner: Runner, work: Callable[[], T], data: object = None
) -> T:
    """Do work on the conversation and on `data`. It leaves the event loop if either is large."""
    if isinstance(runner, Tasks) and (conversation.evidence.size > LARGE or _may_be_large(data)):
        return await runner.aside(work, "computing")
    return work()


async def recording(
    conversation: Conversation, runner: Runner, write: Callable[[], T], data: object = None
) -> T:
    """As `computing`, for work that writes records. With a store it waits for the disk or the network."""
    if conversation.engine.store:
        return await runner.aside(write)
    return await computing(conversation, runner, write, data)


def _may_be_large(data: object) -> bool:
    is_plain = isinstance(data, str | bytes | dict | list | tuple | int | float | None)
    return not is_plain or size_of(data, LARGE) > LARGE
