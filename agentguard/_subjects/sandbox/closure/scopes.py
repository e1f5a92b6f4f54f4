"""Collects the names that each scope of a file uses.

A scope is the module's own code (`""`), a top-level function, class or variable, a method, or the
`__main__` block. A use is *direct* if running the scope runs it: a call or an import. Any other use, and
all that a nested function does, may or may not run later.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeAlias

from agentguard._subjects.sandbox.closure import sinks

MAIN = "__main__"
IMPORT = "import "
"""Marks a name as a module that is imported."""

Use: TypeAlias = tuple[int, bool, ast.Call | None]
"""A line, whether the use is direct, and the call if it is one."""
Namespace: TypeAlias = defaultdict[str, list[Use]]

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_NOT_CODE = {"ctx", "op", "ops", "annotation", "returns", "type_comment", "type_params", "kind"}
_FIELDS: dict[type, list[str]] = {}


class Scopes:
    """The scopes of one file, and where its imported names come from."""

    def __init__(self, tree: ast.Module) -> None:
        self.aliases: defaultdict[str, list[str]] = defaultdict(list)
        self.uses: dict[str, Namespace] = {}
        self._class = ""
        self._scope("")
        self._block(tree.body, "")

    def _scope(self, name: str) -> Namespace:
        return self.uses.setdefault(name, defaultdict(list))

    def _block(self, statements: Iterable[ast.stmt], owner: str) -> None:
        """Statements that run at import: those of the module, or of the body of the class `owner`."""
        for node in statements:
            if isinstance(node, _FUNCTIONS):
                self._define(node, owner)
                self._class = owner
                self._visit(node.body, self._scope(f"{owner}.{node.name}".lstrip(".")), True)
            elif isinstance(node, ast.ClassDef):
                self._define(node, owner)
                for base in (*node.bases, *(word.value for word in node.keywords)):
                    self._value(base, owner or node.name)
                self._block(node.body, owner or node.name)
            elif isinstance(node, ast.If) and _dotted(node.test).endswith("TYPE_CHECKING"):
                self._visit(node.body, defaultdict(list), False)  # Its names often stand for lazy imports.
                self._block(node.orelse, owner)
            elif isinstance(node, ast.If) and _is_main_test(node.test):
                self._visit(node.body, self._scope(MAIN), True)
                self._block(node.orelse, owner)
            elif isinstance(node, ast.If):
                self._visit([node.test], self.uses[""], True)
                self._block([*node.body, *node.orelse], owner)
            elif isinstance(node, ast.Try):
                self._visit([handler.type for handler in node.handlers], self.uses[""], True)
                handlers = [statement for handler in node.handlers for statement in handler.body]
                self._block([*node.body, *handlers, *node.orelse, *node.finalbody], owner)
            elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value and (name := _assigned(node)):
                self._value(node.value, owner or name)
            else:
                self._visit([node], self.uses[""], True)

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, owner: str) -> None:
        """Note what a definition runs at import: its decorators and its default values."""
        name = f"{owner}.{node.name}".lstrip(".")
        scope = self._scope(owner or name)
        if owner and isinstance(node, _FUNCTIONS):
            scope[name].append((node.lineno, node.name in ("__init__", "__new__", "__post_init__"), None))
        for decorator in node.decorator_list:
            called = _dotted(decorator.func if isinstance(decorator, ast.Call) else decorator)
            self.uses[""][called].append((node.lineno, True, None))
            self._value(decorator, owner or name)
            if called == "atexit.register":
                self.uses[""][name].append((node.lineno, False, None))
        if isinstance(node, _FUNCTIONS):
            for default in filter(None, (*node.args.defaults, *node.args.kw_defaults)):
                self._value(default, name)

    def _value(self, node: ast.expr, holder: str) -> None:
        """An expression whose calls run at import, and whose other names run only through `holder`."""
        scope = self._scope(holder)
        if alias := _dotted(node):
            scope[alias].append((node.lineno, True, None))
            return
        found: Namespace = defaultdict(list)
        self._visit([node], found, True)
        for name, uses in found.items():
            self.uses[""][name] += [use for use in uses if use[1]]
            scope[name] += [(line, False, call) for line, _, call in uses]

    def _visit(self, nodes: Iterable[Any], scope: Namespace, direct: bool) -> None:
        """Note in `scope` each name that some nodes use."""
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

    def _call(self, node: ast.Call, scope: Namespace, direct: bool) -> list[ast.AST]:
        """Note a call, and return the parts of it that are still to be visited."""
        name, use = _dotted(node.func), (node.lineno, direct, node)
        if name in ("isinstance", "issubclass", "hasattr"):
            return [argument for argument in node.args if not _dotted(argument)]
        if name == "getattr" and len(node.args) > 1 and (holder := _dotted(node.args[0])):
            scope[self._own(f"{holder}.{literal(node.args[1]) or sinks.COMPUTED}")].append(use)
            return list(node.args[1:])
        if isinstance(node.func, ast.Attribute) and node.func.attr in sinks.METHODS:
            scope[f".{node.func.attr}"].append(use)
        elif isinstance(node.func, ast.Attribute) and node.func.attr == "open":
            mode = literal(node.args[0]) if node.args else None
            scope[".write_text"] += [use] * (mode in sinks.WRITING_MODES)
        if name:
            scope[self._own(name)].append(use)
        return [*node.args, *node.keywords, *([] if name else [node.func])]

    def _own(self, name: str) -> str:
        """A name with its leading `self` or `cls` replaced by the current class."""
        root, dot, rest = name.partition(".")
        return self._class + dot + rest if self._class and root in ("self", "cls") else name

    def _bind(self, node: ast.Import | ast.ImportFrom) -> Iterable[str]:
        """Note the aliases that an import makes, and yield the modules that it imports."""
        for alias in node.names:
            if isinstance(node, ast.Import):
                module, root = alias.name, alias.name.partition(".")[0]
                name, target = (alias.asname, module) if alias.asname else (root, root)
            else:
                source = "." * node.level + (node.module or "")
                member = "" if alias.name == "*" else "." * bool(node.module) + alias.name
                name, module, target = alias.asname or alias.name, source + member, source + member
            if target not in self.aliases[name]:
                self.aliases[name].append(target)
            yield module


def literal(node: ast.expr) -> str | None:
    """The text of a string constant, or None for any other expression."""
    return node.value[:4096] if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _dotted(node: ast.expr) -> str:
    """`a.b.c`, or nothing if the expression is more than a name."""
    tail = ""
    while type(node) is ast.Attribute:
        tail, node = f".{node.attr}{tail}", node.value
    return node.id + tail if type(node) is ast.Name else ""


def _assigned(node: ast.Assign | ast.AnnAssign) -> str | None:
    """The name that a statement assigns to, if it is a single plain one."""
    first, *others = node.targets if isinstance(node, ast.Assign) else [node.target]
    return first.id if isinstance(first, ast.Name) and not others else None


def _is_main_test(test: ast.expr) -> bool:
    return isinstance(test, ast.Compare) and ast.unparse(test) == "__name__ == '__main__'"
