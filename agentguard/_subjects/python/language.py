"""Whether a call's names say that its code is Python."""

from agentguard._core import Call
from agentguard._core.text import words

PYTHONS = frozenset({"python", "py", "ipython", "jupyter", "repl", "interpreter", "pyodide"})
_OTHER_LANGUAGES = frozenset({"js", "javascript", "node", "typescript", "ruby", "r", "lua", "java", "go"})


def names_other_language(call: Call) -> bool:
    """Whether the call says that its code is in a language that the guard does not read."""
    language = words(str(call.args.get("language") or "python"))
    return PYTHONS.isdisjoint(language) or not _OTHER_LANGUAGES.isdisjoint(words(call.tool))
