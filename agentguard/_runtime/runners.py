"""The few ways in which the guard waits, once for threads and once for asyncio.

The loop around a call is written once, as a coroutine. Under `Threads` it never suspends, so `drive`
runs it to its end with no event loop.
"""

import asyncio
import concurrent.futures
import contextvars
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from typing import Any, Protocol, TypeAlias, TypeVar

T = TypeVar("T")
Work: TypeAlias = Callable[[], Coroutine[Any, Any, None]]

_AT_ONCE = 8


class Runner(Protocol):
    """How the guard waits: by blocking its thread, or on an event loop."""

    async def wait(self, futures: Sequence["Future[None]"], timeout: float | None = None) -> None: ...

    async def together(self, jobs: Sequence[Work], timeout: float) -> None:
        """Run jobs side by side, abandon those that outlast the timeout, and raise what any raised."""

    async def blocking(self, function: Callable[[], T]) -> T: ...


def drive(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never suspends to its end."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    coroutine.close()
    raise RuntimeError("a synchronous call tried to wait for an event loop")


async def abandonable(function: Callable[[], T]) -> T:
    """Call a function that may hang, in a thread of its own.

    In the loop's own pool it would in time block every other call, and the exit.
    """
    future: Future[T] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return await asyncio.wrap_future(future)


class Threads:
    """The runner of synchronous callers. It blocks."""

    async def wait(self, futures: Sequence["Future[None]"], timeout: float | None = None) -> None:
        concurrent.futures.wait(futures, timeout)

    async def together(self, jobs: Sequence[Work], timeout: float) -> None:
        end = time.monotonic() + timeout
        queue, errors = deque(jobs), []

        def work() -> None:
            while time.monotonic() < end:
                try:
                    job = queue.popleft()
                except IndexError:
                    return
                try:
                    drive(job())
                except BaseException as error:
                    errors.append(error)

        # Daemons, unlike an executor's threads, let the process end while a source hangs.
        threads = [
            threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
            for _ in jobs[:_AT_ONCE]
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(0, end - time.monotonic()))
        if errors:
            raise errors[0]

    async def blocking(self, function: Callable[[], T]) -> T:
        return function()


class Tasks:
    """The runner of asyncio callers."""

    async def wait(self, futures: Sequence["Future[None]"], timeout: float | None = None) -> None:
        await asyncio.wait([asyncio.wrap_future(future) for future in futures], timeout=timeout)

    async def together(self, jobs: Sequence[Work], timeout: float) -> None:
        slots = asyncio.Semaphore(_AT_ONCE)

        async def work(job: Work) -> None:
            async with slots:
                await job()

        tasks = [asyncio.create_task(work(job)) for job in jobs]
        try:
            done, _ = await asyncio.wait(tasks, timeout=timeout)
        finally:
            for task in tasks:
                task.cancel()
        for task in done:
            task.result()

    async def blocking(self, function: Callable[[], T]) -> T:
        return await asyncio.to_thread(function)
