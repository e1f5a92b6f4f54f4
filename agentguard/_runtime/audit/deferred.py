"""Work on the store that no call has to wait for."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable

from agentguard._core import StoreError

MAX_JOBS = 10_000
_LONGEST_WAIT = 5.0
_POLL = 0.02


class Deferred:
    """Runs jobs in order on one thread, which the process waits for at its exit.

    Args:
        is_blocked: Says whether the store is making its writers wait.
    """

    def __init__(self, is_blocked: Callable[[], bool]) -> None:
        self._is_blocked = is_blocked
        self._lock = threading.Lock()
        self._jobs: deque[tuple[Callable[[], object], threading.Event, float]] = deque()
        self._thread: threading.Thread | None = None

    def run(self, job: Callable[[], object], *, wait: bool = True) -> None:
        """Run the job, and wait for it only while the store answers. A `StoreError` is logged."""
        done = threading.Event()
        with self._lock:
            if len(self._jobs) >= MAX_JOBS:
                logging.getLogger("agentguard").error(
                    "The store is too far behind, so an update was dropped."
                )
                return
            self._jobs.append((job, done, time.monotonic()))
            give_up = self._jobs[0][2] + _LONGEST_WAIT
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._work, name="agentguard", daemon=False)
                self._thread.start()
        while wait and not self._is_blocked() and time.monotonic() < give_up:
            if done.wait(_POLL):
                return

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._jobs:
                    self._thread = None
                    return
                job, done, _ = self._jobs[0]
            try:
                job()
            except StoreError as error:
                logging.getLogger("agentguard").error("The store cannot be updated: %s.", error)
            finally:
                with self._lock:
                    self._jobs.popleft()
                done.set()
