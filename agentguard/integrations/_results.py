"""An MCP tool's result as evidence, whichever framework it came through."""

from collections.abc import Mapping

from agentguard._core import Json
from agentguard._core.evidence.results import text_of


def mcp_result(structured: Json, blocks: Json) -> Json:
    """The structured content if there is any, and else the content blocks.

    Servers wrap a result that is no object in one: `{"result": [...]}`, or `{"content": TEXT}` for a file.
    """
    if isinstance(structured, Mapping) and len(structured) == 1:
        ((key, value),) = structured.items()
        if key == "result" or (isinstance(value, str) and value == text_of(blocks)):
            return value
    return blocks if structured is None else structured
