"""Parses Python source, safely from any thread. Use it in place of `ast.parse`."""

import ast
import gc
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_LOCK = threading.RLock()


def parse_python(source: str | bytes) -> ast.Module:
    """The tree of a module. Raises what `ast.parse` does, and shows none of its warnings."""
    with _undisturbed():
        return ast.parse(source)


def parse_expression(source: str) -> ast.expr:
    """The tree of one expression. Raises what `ast.parse` does, and shows none of its warnings."""
    with _undisturbed():
        return ast.parse(source, mode="eval").body


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Keep other threads from running while a tree is built.

    Python 3.11 counts a tree's depth in one variable for all threads, and raises `SystemError` if another parse
    changes it. Only a garbage collection can switch threads at that point, so it waits. The lock is there because
    the collector's switch and the warning filters belong to the whole process.
    """
    with _LOCK, warnings.catch_warnings(action="ignore"):
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_collecting:
                gc.enable()
