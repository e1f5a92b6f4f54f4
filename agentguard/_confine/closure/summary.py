"""What one file defines, refers to and does. It depends on the file's bytes alone, so it can be cached.

A scope is the module's own code (`""`), a top-level function, class or variable, a method, or the
`__main__` block. A reference is *direct* if running the scope runs it: a call or an import. Any other
reference, and all that a nested function does, may or may not run later.
"""

import ast
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeAlias, TypedDict

from agentguard._confine.closure import sinks
from agentguard._confine.closure.sinks import Sink

MAIN = "__main__"
IMPORT = "import "
"""Marks a reference that imports a module."""

Site: TypeAlias = tuple[sinks.Kind, str, int, bool, str | None]
"""An effect's kind, phrase and line, whether it is direct, and its path if that is written out."""


class Summary(TypedDict):
    aliases: dict[str, list[str]]
    """For each imported name, and for `*`, where it comes from. Relative names keep their dots."""
    references: dict[str, dict[str, tuple[int, bool]]]
    """For each scope: the names that it uses, each with a line and whether it is direct."""
    sites: dict[str, list[Site]]


_Use: TypeAlias = tuple[int, bool, ast.Call | None]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_NOT_CODE = {"ctx", "op", "ops", "annotation", "returns", "type_comment", "type_params", "kind"}
_FIELDS: dict[type, list[str]] = {}


def opaque(sink: Sink) -> Summary:
    return {"aliases": {}, "references": {"": {}}, "sites": {"": [(*sink, 0, True, None)]}}


def summarize(source: bytes) -> Summary:
    reader = _Reader()
    try:
        with warnings.catch_warnings(action="ignore"):
            reader.block(ast.parse(source).body, "")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return opaque(sinks.UNREADABLE)
    return reader.summary()


class _Reader:
    def __init__(self) -> None:
        self._aliases: defaultdict[str, list[str]] = defaultdict(list)
        self._uses: dict[str, defaultdict[str, list[_Use]]] = {}
        self._class = ""
        self._scope("")

    def _scope(self, name: str) -> defaultdict[str, list[_Use]]:
        return self._uses.setdefault(name, defaultdict(list))

    def block(self, statements: Iterable[ast.stmt], owner: str) -> None:
        """Statements that run at import: those of the module, or of the body of the class `owner`."""
        for node in statements:
            if isinstance(node, _FUNCTIONS):
                self._define(node, owner)
                self._class = owner
                self._visit(node.body, self._scope(f"{owner}.{node.name}".lstrip(".")), True)
            elif isinstance(node, ast.ClassDef):
                self._define(node, owner)
                for base in node.bases:
                    self._value(base, owner or node.name)
                self.block(node.body, owner or node.name)
            elif isinstance(node, ast.If) and _dotted(node.test).endswith("TYPE_CHECKING"):
                self._visit(node.body, defaultdict(list), False)  # Its names often stand for lazy imports.
                self.block(node.orelse, owner)
            elif isinstance(node, ast.If) and _is_main_test(node.test):
                self._visit(node.body, self._scope(MAIN), True)
                self.block(node.orelse, owner)
            elif isinstance(node, ast.If):
                self._visit([node.test], self._uses[""], True)
                self.block([*node.body, *node.orelse], owner)
            elif isinstance(node, ast.Try):
                handlers = [statement for handler in node.handlers for statement in handler.body]
                self.block([*node.body, *handlers, *node.orelse, *node.finalbody], owner)
            elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value and (name := _assigned(node)):
                self._value(node.value, owner or name)
            else:
                self._visit([node], self._uses[""], True)

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, owner: str) -> None:
        name = f"{owner}.{node.name}".lstrip(".")
        scope = self._scope(owner or name)
        if owner and isinstance(node, _FUNCTIONS):
            scope[name].append((node.lineno, node.name in ("__init__", "__new__", "__post_init__"), None))
        for decorator in node.decorator_list:
            called = _dotted(decorator.func if isinstance(decorator, ast.Call) else decorator)
            self._uses[""][called].append((node.lineno, True, None))
            self._value(decorator, owner or name)
            if called == "atexit.register":
                self._uses[""][name].append((node.lineno, False, None))
        if isinstance(node, _FUNCTIONS):
            for default in filter(None, (*node.args.defaults, *node.args.kw_defaults)):
                self._value(default, name)

    def _value(self, node: ast.expr, holder: str) -> None:
        """An expression whose calls run at import, and whose other names run only through `holder`."""
        scope = self._scope(holder)
        if alias := _dotted(node):
            scope[alias].append((node.lineno, True, None))
            return
        found: defaultdict[str, list[_Use]] = defaultdict(list)
        self._visit([node], found, True)
        for name, uses in found.items():
            self._uses[""][name] += [use for use in uses if use[1]]
            scope[name] += [(line, False, call) for line, _, call in uses]

    def _visit(self, nodes: Iterable[Any], scope: defaultdict[str, list[_Use]], direct: bool) -> None:
        pending = list(nodes)
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Constant:
                continue
            if kind is ast.Name:
                scope[node.id].append((node.lineno, False, None))
            elif kind is ast.Attribute:
                if name := _dotted(node):
                    scope[self._own(name)].append((node.lineno, False, None))
                else:
                    pending.append(node.value)
            elif kind is ast.Call:
                pending += self._call(node, scope, direct)
            elif kind is ast.Import or kind is ast.ImportFrom:
                for module in self._bind(node):
                    scope[IMPORT + module].append((node.lineno, direct, None))
            elif direct and (kind in _FUNCTIONS or kind is ast.Lambda):
                self._visit([node], scope, False)
            else:
                if kind not in _FIELDS:
                    _FIELDS[kind] = [name for name in getattr(kind, "_fields", ()) if name not in _NOT_CODE]
                for field in _FIELDS[kind]:
                    if type(child := getattr(node, field)) is list:
                        pending += child
                    elif child is not None:
                        pending.append(child)

    def _call(self, node: ast.Call, scope: defaultdict[str, list[_Use]], direct: bool) -> list[ast.AST]:
        """Note a call, and return the parts of it that are still to be visited."""
        name, use = _dotted(node.func), (node.lineno, direct, node)
        if name in ("isinstance", "issubclass", "hasattr"):
            return [argument for argument in node.args if not _dotted(argument)]
        if name == "getattr" and len(node.args) > 1 and (holder := _dotted(node.args[0])):
            scope[self._own(f"{holder}.{_literal(node.args[1]) or sinks.COMPUTED}")].append(use)
            return list(node.args[1:])
        if isinstance(node.func, ast.Attribute) and node.func.attr in sinks.METHODS:
            scope[f".{node.func.attr}"].append(use)
        if name:
            scope[self._own(name)].append(use)
        return [*node.args, *node.keywords, *([] if name else [node.func])]

    def _own(self, name: str) -> str:
        root, dot, rest = name.partition(".")
        return self._class + dot + rest if self._class and root in ("self", "cls") else name

    def _bind(self, node: ast.Import | ast.ImportFrom) -> Iterable[str]:
        for alias in node.names:
            if isinstance(node, ast.Import):
                module, root = alias.name, alias.name.partition(".")[0]
                name, target = (alias.asname, module) if alias.asname else (root, root)
            else:
                source = "." * node.level + (node.module or "")
                member = "" if alias.name == "*" else "." * bool(node.module) + alias.name
                name, module, target = alias.asname or alias.name, source + member, source + member
            if target not in self._aliases[name]:
                self._aliases[name].append(target)
            yield module

    def summary(self) -> Summary:
        """Turn uses of the standard library into sites, and drop the names that lead nowhere."""
        summary: Summary = {"aliases": dict(self._aliases), "references": {}, "sites": {}}
        for scope, names in self._uses.items():
            references = summary["references"][scope] = {}
            sites: dict[tuple[int, Sink], Site] = {}
            for name, uses in names.items():
                for standard in self._standard(name):
                    for line, direct, call in sorted(uses, key=lambda use: use[1]):
                        if standard in sinks.IMPORTERS and (module := _argument(call)) and module[0] != ".":
                            references[IMPORT + module], references[f"{IMPORT}{module}.*"] = (
                                (line, direct),
                                (line, False),
                            )
                        elif sink := _sink(standard, call, direct):
                            sites[line, sink] = (*sink, line, direct, _argument(call))
                if uses and self._leads_on(name):
                    references[name] = uses[-1][0], any(use[1] for use in uses)
            if sites:
                summary["sites"][scope] = list(sites.values())
        return summary

    def _standard(self, name: str) -> list[str]:
        """The names in the standard library that a name may stand for."""
        root, dot, rest = name.partition(".")
        if root in self._aliases:
            return [target + dot + rest for target in self._aliases[root] if is_standard(target)]
        if not root:
            return [name]
        if root in self._uses:
            return []
        starred = [f"{module}.{name}" for module in self._aliases.get("*", ()) if is_standard(module)]
        return [*starred, *([f"builtins.{name}"] if name in sinks.BUILTINS else [])]

    def _leads_on(self, name: str) -> bool:
        if name.startswith(IMPORT):
            return not is_standard(name.removeprefix(IMPORT))
        if (root := name.partition(".")[0]) in self._uses:
            return bool(root)
        return not all(map(is_standard, self._aliases.get(root) or self._aliases.get("*") or []))


def is_standard(name: str) -> bool:
    return name.partition(".")[0] in sys.stdlib_module_names


def _sink(name: str, call: ast.Call | None, direct: bool) -> Sink | None:
    if name.startswith("."):
        return sinks.METHODS.get(name[1:])
    if name.startswith("builtins.") and not (call or direct):
        return None  # Most likely a local variable.
    if call and name in sinks.OPENERS:
        given = [*call.args[1:2], *(word.value for word in call.keywords if word.arg in ("mode", "flags"))]
        mode = _literal(given[0]) if given else "r"
        writes = mode[:1] != "r" or "+" in mode if mode else "O_RDONLY" not in ast.dump(given[0])
        return sinks.WRITES if writes else sinks.READS
    return sinks.sink_of(name)


def _argument(call: ast.Call | None) -> str | None:
    """The first argument of a call, or of the call that it is a method of, if it is written out."""
    if call and isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Call):
        call = call.func.value
    return _literal(call.args[0]) if call and call.args else None


def _literal(node: ast.expr) -> str | None:
    return node.value[:4096] if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _dotted(node: ast.expr) -> str:
    """`a.b.c`, or nothing if the expression is more than a name."""
    tail = ""
    while type(node) is ast.Attribute:
        tail, node = f".{node.attr}{tail}", node.value
    return node.id + tail if type(node) is ast.Name else ""


def _assigned(node: ast.Assign | ast.AnnAssign) -> str | None:
    first, *others = node.targets if isinstance(node, ast.Assign) else [node.target]
    return first.id if isinstance(first, ast.Name) and not others else None


def _is_main_test(test: ast.expr) -> bool:
    return isinstance(test, ast.Compare) and ast.unparse(test) == "__name__ == '__main__'"
