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
    aliases: dict[str, list[str]]
    """For each imported name, and for `*`, where it comes from. Relative names keep their dots."""
    references: dict[str, dict[str, tuple[int, bool]]]
    """For each scope: the names that it uses, each with a line and whether it is direct."""
    sites: dict[str, list[Site]]


def opaque(sink: Sink) -> ModuleSummary:
    return {"aliases": {}, "references": {"": {}}, "sites": {"": [(*sink, 0, True, None)]}}


def summarize(source: bytes) -> ModuleSummary:
    """Turn uses of the standard library into sites, and drop the names that lead nowhere."""
    try:
        file = Scopes(parse_python(source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return opaque(sinks.UNREADABLE)
    summary: ModuleSummary = {"aliases": dict(file.aliases), "references": {}, "sites": {}}
    for scope, names in file.uses.items():
        references = summary["references"][scope] = {}
        sites: dict[tuple[int, Sink], Site] = {}
        for name, uses in names.items():
            for standard in _standard_names(file, name):
                for line, direct, call in sorted(uses, key=lambda use: use[1]):
                    module = standard in sinks.IMPORTERS and _argument(call)
                    if module and module[0] != "." and not is_standard(module):
                        references[IMPORT + module] = line, direct
                        references[f"{IMPORT}{module}.*"] = line, False
                    elif sink := _sink(standard, call, direct):
                        sites[line, sink] = (*sink, line, direct, _argument(call))
            if uses and _leads_on(file, name):
                references[name] = uses[-1][0], any(use[1] for use in uses)
        if sites:
            summary["sites"][scope] = list(sites.values())
    return summary


def is_standard(name: str) -> bool:
    return name.partition(".")[0] in sys.stdlib_module_names


def _standard_names(file: Scopes, name: str) -> list[str]:
    """The names in the standard library that a name may stand for."""
    root, dot, rest = name.partition(".")
    if root in file.aliases:
        return [target + dot + rest for target in file.aliases[root] if is_standard(target)]
    if not root:
        return [name]
    if root in file.uses:
        return []
    starred = [f"{module}.{name}" for module in file.aliases.get("*", ()) if is_standard(module)]
    return [*starred, *([f"builtins.{name}"] if name in sinks.BUILTINS else [])]


def _leads_on(file: Scopes, name: str) -> bool:
    if name.startswith(IMPORT):
        return not is_standard(name.removeprefix(IMPORT))
    if (root := name.partition(".")[0]) in file.uses:
        return bool(root)
    return not all(map(is_standard, file.aliases.get(root) or file.aliases.get("*") or []))


def _sink(name: str, call: ast.Call | None, direct: bool) -> Sink | None:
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
