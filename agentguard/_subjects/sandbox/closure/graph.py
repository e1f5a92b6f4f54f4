"""Follows references from scope to scope, across modules."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from agentguard._core import Json
from agentguard._subjects.sandbox.closure import sinks
from agentguard._subjects.sandbox.closure.modules import Module
from agentguard._subjects.sandbox.closure.scopes import IMPORT, MAIN
from agentguard._subjects.sandbox.closure.sinks import Sink
from agentguard._subjects.sandbox.closure.summary import Site, is_standard

When = Literal["import", "reachable", "present"]
Node: TypeAlias = tuple[Module, str]
"""A scope of a module. The scope `*` stands for the module as an object, and so for all that it defines."""

_MAX_ALIASES = 50


@dataclass(frozen=True, slots=True)
class StaticEffect:
    """An effect that the source shows, and the way to it."""

    kind: sinks.Kind
    when: When
    chain: str
    """Such as `convert -> tablekit.io -> _metrics.py:14 opens a socket`."""
    module: str
    path: str | None = None
    """The file that it reads or writes, if the source spells that out."""

    def to_json(self) -> dict[str, Json]:
        return {"kind": self.kind, "when": self.when, "chain": self.chain, "module": self.module}


class Graph:
    """The modules below `root`. Call `follow` for the imports first, so that each effect gets its earliest time."""

    def __init__(self, root: Module) -> None:
        self._root = root
        self._targets: dict[tuple[Module, str], list[Node | Sink]] = {}
        self._trails: dict[Node, tuple[str, ...]] = {}
        self.effects: dict[tuple[Module, int, str], StaticEffect] = {}

    def follow(self, entries: Iterable[tuple[str, Node]], when: When) -> None:
        """Note all that the labelled entries lead to, each by its shortest chain."""
        trails: dict[Node, tuple[str, ...]] = {node: (label,) for label, node in reversed(list(entries))}
        earlier = [(node, trail) for node, trail in self._trails.items() if node not in trails]
        self._trails = trails
        self._spread(deque(sorted(trails, key=trails.__getitem__)), when)
        unreached = {node: trail for node, trail in earlier if node not in trails}
        trails.update(unreached)
        self._spread(deque(unreached), when)

    def _spread(self, queue: deque[Node], when: When) -> None:
        """Visit all that the queued scopes lead to, breadth first, and note their effects."""
        while queue:
            module, scope = node = queue.popleft()
            trail = self._trails[node]
            for line, target in self._steps(module, scope, only_direct=when == "import"):
                if isinstance(target, Sink):
                    self.note(module, (*target, line, True, None), trail, when)
                elif target not in self._trails:
                    self._trails[target] = trail if target[0] is module else (*trail, target[0].name)
                    queue.append(target)
            for site in module.summary["sites"].get(scope, ()):
                if site[3] or when != "import":
                    self.note(module, site, trail, when)

    def note(self, module: Module, site: Site, trail: tuple[str, ...], when: When) -> None:
        """Record the effect at a site with the chain that leads to it, unless it is recorded already."""
        kind, phrase, line, _, argument = site
        if (module, line, phrase) in self.effects or module.file is None:
            return
        file = module.file.name
        file = f"{module.file.parent.name}/{file}" if file.startswith("__") else file
        path = argument if kind in ("read", "write") and argument and argument[0] in "/~" else None
        last = f"{file}:{line} {phrase}" if line else f"{file} {phrase}"
        if path:
            last += f" ({path})"
        steps = trail[:-1] if len(trail) > 1 else trail
        self.effects[module, line, phrase] = StaticEffect(
            kind, when, " -> ".join((*steps, last)), module.name, path
        )

    def _steps(self, module: Module, scope: str, *, only_direct: bool) -> Iterator[tuple[int, Node | Sink]]:
        """The scopes and sinks that one scope leads to, each with its line."""
        references = module.summary["references"]
        if scope == "*" and not only_direct:
            yield from ((0, (module, name)) for name in references if name != MAIN)
        for name, (line, direct) in references.get(scope, {}).items():
            if direct or not only_direct:
                for target in self.targets(module, name):
                    yield line, target
        if scope:
            yield 0, (module, "")
        elif "." in module.name and (package := self.find(module.name.rpartition(".")[0])):
            yield 0, (package, "")

    def find(self, name: str) -> Module | None:
        module, rest = self._descend(name)
        return None if rest else module

    def starred(self, module: Module) -> Iterable[Module]:
        """The modules from which a module imports `*`."""
        return filter(
            None, (self.find(_absolute(module, name)) for name in module.summary["aliases"].get("*", ()))
        )

    def _descend(self, name: str) -> tuple[Module, str]:
        """The deepest module that a dotted name begins with, and the rest of the name."""
        module, parts = self._root, name.split(".")
        while parts and (child := module.children.get(parts[0])):
            module, parts = child, parts[1:]
        return module, ".".join(parts)

    def targets(self, module: Module, name: str, depth: int = 0) -> list[Node | Sink]:
        """What a name that is used in a module may stand for."""
        if (module, name) not in self._targets:
            self._targets[module, name] = []  # Modules may import from each other in a circle.
            if depth < _MAX_ALIASES:
                self._targets[module, name] = list(self._resolve(module, name, depth + 1))
        return self._targets[module, name]

    def _resolve(self, module: Module, name: str, depth: int) -> Iterator[Node | Sink]:
        """The targets of a name, through the module's own scopes, its imports and its submodules."""
        if name.startswith(IMPORT):
            found, rest = self._descend(_absolute(module, name.removeprefix(IMPORT)))
            if found is not self._root:
                yield found, "*" if rest == "*" else ""
            return
        scopes, aliases = module.summary["references"], module.summary["aliases"]
        root, dot, rest = name.partition(".")
        if root in ("", sinks.COMPUTED):
            yield module, "*"
            return
        if root in scopes:
            member = f"{root}.{rest.partition('.')[0]}"
            yield module, member if member in scopes else root
        sources = [source + dot + rest for source in aliases.get(root, ())]
        if root not in scopes and not sources:
            sources = [f"{_absolute(module, source)}.{name}" for source in aliases.get("*", ())]
            if root in module.children:
                sources.append(f"{module.name}.{name}")
            elif "__getattr__" in scopes:
                yield module, "__getattr__"
        for source in sources:
            yield from self._outside(_absolute(module, source), depth)

    def _outside(self, name: str, depth: int) -> Iterable[Node | Sink]:
        """The targets of an absolute dotted name, in the standard library or in another module."""
        if is_standard(name):
            return filter(None, [sinks.sink_of(name)])
        module, member = self._descend(name)
        if module is self._root:
            return ()
        # A name that no scope has may still be set by the module's own code, or by native code.
        return self.targets(module, member, depth) or [(module, "")]


def _absolute(module: Module, name: str) -> str:
    """The absolute form of a name that a module imports relatively."""
    if not (level := len(name) - len(name.lstrip("."))):
        return name
    parts = module.name.split(".")
    package = parts[: max(0, len(parts) - level + bool(module.folders))]
    return ".".join(filter(None, (*package, name[level:])))
