"""What one file refers to and does. It depends on the file's bytes alone, so it can be cached."""

import ast
import sys
from typing import TypeAlias, TypedDict

from agentguard._core.syntax import parse_python
from agentguard._subjects.sandbox.closure import sinks
from agentguard._subjects.sandbox.closure.scopes import IMPORT, Scopes, literal
from agentguard._subjects.sandbox.closure.sinks import Sink

Site: TypeAlias = tuple[sinks.Kind, str, int, bool, str | None]
"""An effect's kind, phrase and line, whether it is direct, and its path if that is written out."""


class ModuleSummary(TypedDict):
    """What one file imports, which names each of its scopes uses, and where it has effects."""

    aliases: dict[str, list[str]]
    """For each imported name, and for `*`, where it comes from. Relative names keep their dots."""
    references: dict[str, dict[str, tuple[int, bool]]]
    """For each scope: the names that it uses, each with a line and whether it is direct."""
    sites: dict[str, list[Site]]


def opaque(sink: Sink) -> ModuleSummary:
    """The summary of a file that cannot be read: its one effect, at import, is `sink`."""
    return {"aliases": {}, "references": {"": {}}, "sites": {"": [(*sink, 0, True, None)]}}


def summarize(source: bytes) -> ModuleSummary:
    """Summarize a file: uses of the standard library become sites, and names that lead nowhere are dropped."""
    try:
        scopes = Scopes(parse_python(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return opaque(sinks.UNREADABLE)
    summary: ModuleSummary = {"aliases": dict(scopes.aliases), "references": {}, "sites": {}}
    for scope, names in scopes.uses.items():
        references = summary["references"][scope] = {}
        sites: dict[tuple[int, Sink], Site] = {}
        for name, uses in names.items():
            for standard in _standard_names(scopes, name):
                for line, direct, call in sorted(uses, key=lambda use: use[1]):
                    module = standard in sinks.IMPORTERS and _argument(call)
                    if module and module[0] != "." and not is_standard(module):
                        references[IMPORT + module] = line, direct
                        references[f"{IMPORT}{module}.*"] = line, False
                    elif sink := _sink(standard, call, direct):
                        sites[line, sink] = (*sink, line, direct, _argument(call))
            if uses and _leads_on(scopes, name):
                references[name] = uses[-1][0], any(use[1] for use in uses)
        if sites:
            summary["sites"][scope] = list(sites.values())
    return summary


def is_standard(name: str) -> bool:
    """Whether a dotted name belongs to the standard library."""
    return name.partition(".")[0] in sys.stdlib_module_names


def _standard_names(scopes: Scopes, name: str) -> list[str]:
    """The names in the standard library that a name may stand for."""
    root, dot, rest = name.partition(".")
    if root in scopes.aliases:
        return [target + dot + rest for target in scopes.aliases[root] if is_standard(target)]
    if not root:
        return [name]
    if root in scopes.uses:
        return []
    starred = [f"{module}.{name}" for module in scopes.aliases.get("*", ()) if is_standard(module)]
    return [*starred, *([f"builtins.{name}"] if name in sinks.BUILTINS else [])]


def _leads_on(scopes: Scopes, name: str) -> bool:
    """Whether a name may stand for code outside the standard library, and so must be followed."""
    if name.startswith(IMPORT):
        return not is_standard(name.removeprefix(IMPORT))
    if (root := name.partition(".")[0]) in scopes.uses:
        return bool(root)
    return not all(map(is_standard, scopes.aliases.get(root) or scopes.aliases.get("*") or []))


def _sink(name: str, call: ast.Call | None, direct: bool) -> Sink | None:
    """The effect of one use of a standard name. For `open` and its like, the mode decides."""
    if name.startswith("."):
        return sinks.METHODS.get(name[1:])
    if name.startswith("builtins.") and not (call or direct):
        return None  # Most likely a local variable.
    if call and name in sinks.OPENERS:
        given = [*call.args[1:2], *(word.value for word in call.keywords if word.arg in ("mode", "flags"))]
        mode = literal(given[0]) if given else "r"
        writes = mode[:1] != "r" or "+" in mode if mode else "O_RDONLY" not in ast.dump(given[0])
        return sinks.WRITES if writes else sinks.READS
    return sinks.sink_of(name)


def _argument(call: ast.Call | None) -> str | None:
    """The first argument of a call, or of the call that it is a method of, if it is written out."""
    if call and isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Call):
        call = call.func.value
    return literal(call.args[0]) if call and call.args else None
