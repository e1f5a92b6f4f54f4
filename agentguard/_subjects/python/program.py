"""A parsed program, and what the names in it stand for."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from agentguard._core import InputError
from agentguard._subjects.python.parsing import parse

Aliases: TypeAlias = Mapping[str, frozenset[str]]
"""The dotted names that each global name may stand for. Those under `*` were imported whole."""
Value: TypeAlias = ast.AST | str
"""What a name is bound to: an expression, a dotted name, or the node of a binding that says nothing."""

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_IMPORTERS = {"__import__", "builtins.__import__", "importlib.import_module", "importlib.__import__"}
_ADDERS = ("append", "extend", "insert", "add", "update")
_MAX_MEANINGS = 32
_MAX_BINDINGS = 1000


class Program:
    """A parsed program, with what each name in it is bound to.

    Order is ignored: a name may stand for anything that its scope ever binds it to.
    """

    def __init__(self, text: str, inherited: Aliases) -> None:
        self.tree, self.unread = parse(text)
        self.parents: dict[ast.AST, ast.AST] = {}
        self.nodes: list[ast.AST] = [self.tree]
        self._inherited = inherited
        self._scopes: dict[ast.AST, ast.AST] = {self.tree: self.tree}
        self._bound: dict[tuple[ast.AST, str], list[Value]] = defaultdict(list)
        self._meanings: dict[ast.AST, frozenset[str]] = {}
        for node in self.nodes:
            scope = node if isinstance(node, (*_FUNCTIONS, ast.ClassDef)) else self._scopes[node]
            for child in ast.iter_child_nodes(node):
                if child._fields:
                    self.parents[child], self._scopes[child] = node, scope
                    self.nodes.append(child)
        for node in self.nodes:
            for name, value in self._bindings(node):
                self._bound[self.tree if "." in name else self._scopes[node], name].append(value)
        for node in self.nodes:
            for name in node.names if isinstance(node, ast.Global) else ():
                self._bound[self.tree, name] += self._bound.pop((self._scopes[node], name), [])
        if any(len(values) > _MAX_BINDINGS for values in self._bound.values()):
            raise InputError(f"it assigns one name more than {_MAX_BINDINGS:,} times")

    def aliases(self) -> Aliases:
        """The global names that later code, or code that is edited into this, inherits."""
        names = [name for scope, name in self._bound if scope is self.tree]
        own = {name: self._union(self._bound[self.tree, name]) for name in names}
        aliases = dict(self._inherited)
        for name, meanings in own.items():
            aliases[name] = meanings | aliases.get(name, frozenset())
        return aliases

    def imports(self) -> Iterator[str]:
        """The top-level modules that it imports. `?` stands for one whose name is computed."""
        for node in self.nodes:
            names: list[str | None] = []
            if isinstance(node, ast.Import):
                names = [each.name for each in node.names]
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names = [node.module]
            elif isinstance(node, ast.Call) and self.meanings(node.func) & _IMPORTERS:
                names = [self.text(node.args[0]) if node.args else None]
            yield from ((name or "?").partition(".")[0] for name in names)

    def scope(self, node: ast.AST) -> ast.AST:
        """The module, class or function that a node stands in."""
        return self._scopes[node]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def values(self, node: ast.AST) -> list[Value]:
        """All that a name, or an attribute such as `self.key`, is bound to."""
        name, scope = _spelled(node), self._scopes[node]
        while scope is not self.tree:
            visible = scope is self._scopes[node] or not isinstance(scope, ast.ClassDef)
            if visible and (scope, name) in self._bound:
                break
            scope = self._scopes[scope]
        return self._bound.get((scope, name), [])

    def origins(self, node: ast.AST) -> list[Value]:
        """The expressions that may give `node` its value, past names and conditions."""
        found, seen = [], {node}
        pending: list[Value] = [node]
        while pending:
            value = pending.pop()
            steps: list[Value] = []
            if isinstance(value, ast.Name | ast.Attribute) and isinstance(value.ctx, ast.Load):
                steps = self.values(value)
            elif isinstance(value, ast.IfExp):
                steps = [value.body, value.orelse]
            elif isinstance(value, ast.BoolOp):
                steps = [*value.values]
            elif isinstance(value, ast.NamedExpr):
                steps = [value.value]
            found += [] if steps else [value]
            pending += [step for step in steps if step not in seen]
            seen.update(step for step in steps if not isinstance(step, str))
        return found

    def text(self, node: ast.AST) -> str | None:
        """The string that `node` always is."""
        match self.origins(node):
            case [ast.Constant(str(text))]:
                return text
            case [ast.BinOp(ast.Constant(str(left)), ast.Add(), ast.Constant(str(right)))]:
                return left + right
        return None

    def meanings(self, node: ast.AST) -> frozenset[str]:
        """The dotted names that an expression may stand for. The result of a call ends in `()`."""
        if node not in self._meanings:
            self._meanings[node] = frozenset()  # `a = b; b = a`
            self._meanings[node] = frozenset(sorted(self._resolve(node))[:_MAX_MEANINGS])
        return self._meanings[node]

    def _union(self, values: list[Value]) -> frozenset[str]:
        """The dotted names that any of the values may stand for."""
        return frozenset().union(*({v} if isinstance(v, str) else self.meanings(v) for v in values))

    def _resolve(self, node: ast.AST) -> frozenset[str]:
        """Work out `meanings` for one node."""
        match node:
            case ast.Name(name, ast.Load()):
                values = self.values(node)
                if any(self._surely_binds(value, node) for value in values):
                    return self._union(values)
                stars = self._union(self._bound.get((self.tree, "*"), [])) | self._inherited.get("*", set())
                unbound = {name, *(f"{module}.{name}" for module in stars)}
                return self._union(values) | self._inherited.get(name, unbound)
            case ast.Attribute(value, name, ast.Load()):
                return self._member(value, name) | self._union(self.values(node))
            case ast.Subscript(value, key) if entry := self.text(key):
                owners = self.meanings(value)
                if "sys.modules" in owners:
                    return frozenset({entry})
                return frozenset(f"{owner.removesuffix('.__dict__')}.{entry}" for owner in owners)
            case ast.Call(function, args):
                return self._called(self.meanings(function), args)
            case ast.IfExp() | ast.BoolOp() | ast.NamedExpr():
                return self._union(self.origins(node))
        return frozenset()

    def _surely_binds(self, value: Value, use: ast.Name) -> bool:
        """Whether a binding hides the built-in of that name, as `if False: eval = f` does not."""
        if isinstance(value, str) or self._scopes[value] is not self.tree:
            return True
        statement = next(n for n in (value, *self.ancestors(value)) if isinstance(n, ast.stmt))
        earlier = self._scopes[use] is not self.tree or (statement.end_lineno or 0) < use.lineno
        return earlier and self.parents[statement] is self.tree

    def _member(self, owner: ast.AST, name: str) -> frozenset[str]:
        """The dotted names of `owner.name`."""
        return frozenset(f"{meaning}.{name}" for meaning in self.meanings(owner))

    def _called(self, functions: frozenset[str], args: list[ast.expr]) -> frozenset[str]:
        """The dotted names that a call's result may stand for.

        It sees through imports, `getattr` and `partial`.
        """
        if args and functions & _IMPORTERS and (module := self.text(args[0])):
            return frozenset({module, module.partition(".")[0]})
        if len(args) > 1 and "getattr" in functions and (name := self.text(args[1])):
            return self._member(args[0], name)
        if args and functions & {"functools.partial", "staticmethod", "vars"}:
            return self.meanings(args[0])
        return frozenset(f"{function}()" for function in functions)

    def _bindings(self, node: ast.AST) -> Iterator[tuple[str, Value]]:
        """The names that a node binds or adds to, each with its value."""
        match node:
            case ast.Import(names):
                for each in names:
                    root = each.name.partition(".")[0]
                    yield each.asname or root, each.name if each.asname else root
            case ast.ImportFrom(module, names, level):
                module = "." * (level or 0) + (module or "")
                for each in names:
                    yield each.asname or each.name, module if each.name == "*" else f"{module}.{each.name}"
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) | ast.arg(name):
                yield name, node
            case ast.Name(_, ast.Store()) | ast.Attribute(_, _, ast.Store()) if name := _spelled(node):
                if value := self._assigned(node):
                    yield name, value
            case ast.Subscript(owner, _, ast.Store()) if name := _spelled(owner):
                if (self._scopes[node], name) in self._bound:
                    yield name, self.parents[node]
            case ast.Call(ast.Attribute(owner, method)) if method in _ADDERS and (name := _spelled(owner)):
                if (self._scopes[node], name) in self._bound:
                    yield name, node

    def _assigned(self, target: ast.expr) -> ast.AST | None:
        """The expression that is assigned to a target, or else the node that binds it."""
        match parent := self.parents[target]:
            case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.NamedExpr(value=value):
                return value
            case ast.withitem(manager):
                return manager
            case ast.Tuple(targets) | ast.List(targets):
                whole = self._assigned(parent)
                if isinstance(whole, ast.Tuple | ast.List) and len(whole.elts) == len(targets):
                    return whole.elts[targets.index(target)]
                return whole if isinstance(whole, ast.For | ast.comprehension) else target
        return parent


def _spelled(node: ast.AST) -> str:
    """The text of `name` or `owner.name`, or "" for any other expression."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name(owner), name):
            return f"{owner}.{name}"
    return ""
