"""A mapping that keeps only its most recently used entries."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """At most `limit` values by key. The least recently used is let go. It is safe to share between threads."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._values: dict[Hashable, T] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """The value under the key, which is made if there is none."""
        with self._lock:
            value = self._values[key] = self._values.pop(key) if key in self._values else make()
            if len(self._values) > self._limit:
                del self._values[next(iter(self._values))]
        return value

    def pop(self, key: Hashable) -> T | None:
        """Take out the value under the key, if there is one."""
        with self._lock:
            return self._values.pop(key, None)

    def values(self) -> list[T]:
        with self._lock:
            return list(self._values.values())
