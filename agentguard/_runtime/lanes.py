"""The guard's own threads, of which each kind of work has a bounded number."""

import contextvars
import os
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")

MAX_THREADS = 32


@dataclass(slots=True)
class _Lane:
    """The jobs of one kind that wait, and the number of threads that work on them."""

    jobs: dict["Future[Any]", Callable[[], Any]] = field(default_factory=dict)
    threads: int = 0


class _Lanes:
    """Threads that exist only while they have work.

    A source that hangs fills its own lane and no other. They are daemons, so it does not block the exit either.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._lanes: dict[Hashable, _Lane] = {}

    def submit(self, name: Hashable, function: Callable[[], T]) -> "Future[T]":
        """Call the function in a thread of that lane, in the caller's context. Cancel the future to withdraw it."""
        future: Future[T] = Future()
        with self._lock:
            lane = self._lanes.setdefault(name, _Lane())
            lane.jobs[future] = partial(contextvars.copy_context().run, function)
            has_room = lane.threads < MAX_THREADS
            lane.threads += has_room
        future.add_done_callback(partial(self._withdraw, lane))
        if has_room:
            threading.Thread(target=self._work, args=(name, lane), name="agentguard", daemon=True).start()
        return future

    def _withdraw(self, lane: _Lane, future: "Future[Any]") -> None:
        with self._lock:
            lane.jobs.pop(future, None)

    def _work(self, name: Hashable, lane: _Lane) -> None:
        while True:
            with self._lock:
                if not lane.jobs:
                    lane.threads -= 1
                    if not lane.threads:
                        del self._lanes[name]
                    return
                future = next(iter(lane.jobs))
                job = lane.jobs.pop(future)
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except BaseException as error:
                    future.set_exception(error)


_LANES = _Lanes()
submit = _LANES.submit
if hasattr(os, "register_at_fork"):  # A child has none of its parent's threads.
    os.register_at_fork(after_in_child=_LANES.reset)
