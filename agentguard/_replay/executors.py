"""Spread pure work over processes or a Dask cluster, with the results of a serial run."""

import importlib
import itertools
import multiprocessing
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from agentguard._core import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 3
"""Tasks in flight for each worker."""


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    chunk: int = 1,
) -> Iterator[Result]:
    """`map(function, items)`, reading `items` only a little ahead. One task takes `chunk` items.

    The function, the items and the results must pickle. A cluster repeats the task of a worker that dies.
    """
    if jobs < 1:
        raise InputError("--jobs must be at least 1.")
    if jobs == 1 and scheduler is None:
        yield from map(function, items)
        return
    remaining = iter(items)
    pending: deque[Future[list[Result]]] = deque()
    with _cluster(scheduler) if scheduler else _processes(jobs) as (executor, workers):
        while part := list(itertools.islice(remaining, chunk)):
            pending.append(executor.submit(_apply, function, part))
            if len(pending) >= _AHEAD * max(jobs, workers):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _apply(function: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    return [function(item) for item in items]


@contextmanager
def _processes(jobs: int) -> Iterator[tuple[Executor, int]]:
    """A pool of worker processes, and their number."""
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(jobs, mp_context=multiprocessing.get_context("spawn")) as executor:
        try:
            yield executor, jobs
        except BaseException:  # Else Ctrl-C waits for every queued task. Python 3.14 has `terminate_workers`.
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on a Dask cluster, and its number of threads."""
    try:
        distributed = importlib.import_module("distributed")
    except ImportError:
        raise InputError("--scheduler needs Dask: install agentguard-middleware[dask].") from None
    try:
        distributed.comm.registry.get_backend(distributed.comm.parse_address(address)[0])
        client = distributed.Client(address, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"the Dask scheduler at {address} cannot be reached: {error}") from None
    with client:
        yield client.get_executor(pure=False), sum(client.nthreads().values())
