"""Finds modules the way the interpreter would, and gives their summaries, cached by content."""

import contextlib
import hashlib
import json
import os
import sys
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agentguard._confine.closure import sinks
from agentguard._confine.closure.summary import Summary, opaque, summarize
from agentguard._policy import cache_folder

MAX_SOURCE = 16 << 20
MAX_DEPTH = 32

_CACHE_VERSION = 1
_PRECEDENCE = {".so": 0, ".pyd": 0, ".py": 1, ".pyc": 2}


@dataclass(eq=False)
class Module:
    """A module, a package or a `.pth` file. A namespace package has no file."""

    name: str
    file: Path | None
    folders: Sequence[Path] = ()

    @cached_property
    def summary(self) -> Summary:
        if self.file is None:
            return {"aliases": {}, "references": {"": {}}, "sites": {}}
        if self.file.suffix in (".so", ".pyd"):
            return opaque(sinks.NATIVE)
        try:
            if self.file.suffix == ".pyc" or not self.file.is_file() or self.file.stat().st_size > MAX_SOURCE:
                return opaque(sinks.UNREADABLE)
            source = self.file.read_bytes()
        except OSError:
            return opaque(sinks.UNREADABLE)
        return _cached(_hook_code(source) if self.file.suffix == ".pth" else source)

    @cached_property
    def children(self) -> dict[str, "Module"]:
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
    lines = content.removeprefix(b"\xef\xbb\xbf").splitlines()
    return b"\n".join(line if line.startswith((b"import ", b"import\t")) else b"" for line in lines)


def _cached(source: bytes) -> Summary:
    folder = f"closure/v{_CACHE_VERSION}-{sys.implementation.cache_tag}"
    entry = cache_folder() / f"{folder}/{hashlib.sha256(source).hexdigest()}.json"
    with contextlib.suppress(OSError, ValueError):
        summary: Summary = json.loads(entry.read_bytes())
        if isinstance(summary, dict) and summary.keys() == Summary.__required_keys__:
            return summary
    summary = summarize(source)
    with contextlib.suppress(OSError):  # With no cache it is only slower.
        entry.parent.mkdir(parents=True, exist_ok=True)
        draft = entry.with_name(uuid.uuid4().hex)
        draft.write_text(json.dumps(summary, separators=(",", ":")))
        draft.replace(entry)
    return summary
