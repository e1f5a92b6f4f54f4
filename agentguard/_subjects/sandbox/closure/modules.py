"""Finds modules the way the interpreter would, and gives their summaries, cached by content."""

import contextlib
import hashlib
import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from agentguard._subjects.sandbox.closure import sinks
from agentguard._subjects.sandbox.closure.cache import cached
from agentguard._subjects.sandbox.closure.summary import ModuleSummary, opaque, summarize

MAX_SOURCE = 16 << 20
MAX_DEPTH = 32

_PRECEDENCE = {".so": 0, ".pyd": 0, ".py": 1, ".pyc": 2}


@dataclass
class SourceBudget:
    """The bytes of source that may still be read."""

    left: float = math.inf

    def spend(self, size: int) -> bool:
        """Take `size` bytes from the budget if it has them, and say whether it did."""
        if affordable := size <= self.left:
            self.left -= size
        return affordable


@dataclass(eq=False)
class Module:
    """A module, a package or a `.pth` file. A namespace package has no file."""

    name: str
    file: Path | None
    folders: Sequence[Path] = ()
    budget: SourceBudget = field(default_factory=SourceBudget)
    """Shared with all the modules below it."""

    @cached_property
    def source(self) -> bytes | sinks.Sink:
        """Its code, or why that cannot be read."""
        if self.file is None:
            return b""
        if self.file.suffix in (".so", ".pyd"):
            return sinks.NATIVE
        with contextlib.suppress(OSError):
            if not self.budget.spend(size := self.file.stat().st_size):
                return sinks.SKIPPED
            if self.file.suffix != ".pyc" and self.file.is_file() and size <= MAX_SOURCE:
                content = self.file.read_bytes()
                return _hook_code(content) if self.file.suffix == ".pth" else content
        return sinks.UNREADABLE

    @cached_property
    def summary(self) -> ModuleSummary:
        source = self.source
        return (
            cached("file", source, lambda: summarize(source)) if isinstance(source, bytes) else opaque(source)
        )

    @property
    def fingerprint(self) -> tuple[object, ...]:
        """All of it that can bear on a reading, which leaves out where it is installed."""
        content = hashlib.sha256(self.source).hexdigest() if isinstance(self.source, bytes) else self.source
        return self.name, self.file and self.file.name, bool(self.folders), content

    @cached_property
    def children(self) -> dict[str, "Module"]:
        """The modules directly below it by name, each from the file that an import would load."""
        found: dict[str, Module] = {}
        for folder in self.folders:
            files, packages = _listing(folder)
            for stem in sorted(files.keys() | packages):
                name, inside = f"{self.name}.{stem}".lstrip("."), folder / stem
                if stem in packages and (init := _listing(inside)[0].get("__init__")):
                    module = Module(name, init, [inside])
                elif stem in files:
                    module = Module(name, files[stem])
                else:
                    module = Module(name, None, [*(found[stem].folders if stem in found else ()), inside])
                if stem != "__init__" and (stem not in found or found[stem].file is None):
                    module.budget = self.budget
                    found[stem] = module
        return found

    def descendants(self, depth: int = MAX_DEPTH) -> Iterator["Module"]:
        for child in self.children.values() if depth else ():
            yield child
            yield from child.descendants(depth - 1)


def _listing(folder: Path) -> tuple[dict[str, Path], set[str]]:
    """The module files of a folder by name, and its folders."""
    files: list[tuple[int, str, str]] = []
    folders = set()
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            stem, dot, _ = entry.name.partition(".")
            rank = _PRECEDENCE.get(entry.name[entry.name.rfind(".") :])
            if not dot and stem != "__pycache__" and entry.is_dir():
                folders.add(stem)
            elif stem and rank is not None and (rank == 0 or entry.name.count(".") == 1):
                files.append((rank, stem, entry.name))
    return {stem: folder / name for _, stem, name in sorted(files, reverse=True)}, folders


def _hook_code(content: bytes) -> bytes:
    """The lines of a `.pth` file that the interpreter runs, at their own line numbers."""
    lines = re.split(r"\r\n?|\n", content.decode("utf-8-sig", errors="replace"))
    return "\n".join(line if line.startswith(("import ", "import\t")) else "" for line in lines).encode()
