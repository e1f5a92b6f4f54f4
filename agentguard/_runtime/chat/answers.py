"""Pay for each question once, also when it is asked twice at the same time."""

import asyncio
import hashlib
import threading
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait

from agentguard._core import JsonObject
from agentguard._core.recent import size_of

_REMEMBERED = 10_000
_LARGEST = 4000
"""The bytes of an answer that is remembered. A larger one is only shared with those who wait for it."""


class Answers:
    """The newest answers, shared between threads and event loops. A failure is not remembered."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: OrderedDict[bytes, tuple[Future[JsonObject | None], float]] = OrderedDict()

    async def get(
        self, question: str, ask: Callable[[], Awaitable[JsonObject]], timeout: float, *, asynchronous: bool
    ) -> JsonObject:
        """The answer to a question. `ask` is called only if nobody else has it or is getting it."""
        key, end = hashlib.sha256(question.encode()).digest(), time.monotonic() + timeout
        own: Future[JsonObject | None] = Future()
        while True:
            future, deadline = self._claim(key, own, end)
            if future is own:
                break
            if not future.done():
                left = deadline - time.monotonic()
                if asynchronous:
                    await asyncio.wait([asyncio.wrap_future(future)], timeout=left)
                else:
                    wait([future], left)
            if future.done() and (answer := future.result()):
                return answer
            if time.monotonic() >= end:
                raise TimeoutError("the same question is still open")
        answer = None
        try:
            answer = await ask()
            return answer
        finally:
            own.set_result(answer)
            if size_of(answer) > _LARGEST:
                with self._lock:
                    self._entries.pop(key, None)

    def _claim(
        self, key: bytes, own: "Future[JsonObject | None]", end: float
    ) -> "tuple[Future[JsonObject | None], float]":
        """The attempt that answers this question. It is `own` if every earlier one has failed or is overdue."""
        with self._lock:
            future, deadline = self._entries.pop(key, (own, end))
            if (future.result() is None) if future.done() else (deadline <= time.monotonic()):
                future, deadline = own, end
            self._entries[key] = future, deadline
            if len(self._entries) > _REMEMBERED:
                self._entries.popitem(last=False)
            return future, deadline
