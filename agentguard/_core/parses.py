"""Recent parses, kept so that a call's checks, its rules and its later entry in the history share one."""

import ast
import re
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

from agentguard._core.syntax import parse_python

T = TypeVar("T")

_MAX_TEXTS = 128
_MAX_CHARACTERS = 250_000


class ParseCache(Generic[T]):
    """Decorates a parser, to keep its latest results. Callers must not change them.

    A tree is many times the size of its text, so the texts' total length is bounded as well as their number.
    The last result is kept whatever its size.
    """

    def __init__(self, parse: Callable[[str], T]) -> None:
        self._parse = parse
        self._results: OrderedDict[str, T] = OrderedDict()
        self._characters = 0
        self._lock = threading.Lock()

    def __call__(self, text: str) -> T:
        with self._lock:
            if text in self._results:
                self._results.move_to_end(text)
                return self._results[text]
        result = self._parse(text)
        with self._lock:
            if text not in self._results:
                self._results[text] = result
                self._characters += len(text)
                self._evict()
        return result

    def _evict(self) -> None:
        while len(self._results) > (1 if self._characters > _MAX_CHARACTERS else _MAX_TEXTS):
            oldest, _ = self._results.popitem(last=False)
            self._characters -= len(oldest)


def python_source(text: str) -> str:
    """The text as Python reads it from a UTF-8 file: with no byte order mark, and with plain line ends."""
    decoded = text.encode(errors="surrogatepass").decode("utf-8-sig", "surrogatepass")
    return re.sub(r"\r\n?", "\n", decoded)


def python_tree(source: str) -> ast.Module | None:
    """A new tree, or None if the source is not Python. Deep nesting raises `RecursionError` or `MemoryError`."""
    try:
        return parse_python(source)
    except (SyntaxError, ValueError):
        return None


shared_python_tree = ParseCache(python_tree)
