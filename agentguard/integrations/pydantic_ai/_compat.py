"""What we use of Pydantic AI that it does not promise to keep. `test_compat.py` fails if an upgrade removes it."""

from collections.abc import Callable
from typing import Any


def function_of(tool: Any) -> Callable[..., Any] | None:
    """The Python function behind a toolset's tool, or None for one that a server runs."""
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    schema = getattr(getattr(tool, "call_func", None), "__self__", None)
    return getattr(schema, "function", None)
