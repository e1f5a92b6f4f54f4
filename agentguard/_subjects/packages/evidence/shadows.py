"""Modules in a wheel that belong to someone else."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import Distribution
from pathlib import Path

from agentguard._subjects.packages.evidence.archives import Contents, is_namespace_stub, module_of
from agentguard._subjects.packages.evidence.names import popular
from agentguard._subjects.packages.evidence.target import TargetPython

MAX_REPORTED = 10
_STRAYS = {"test", "tests", "testing", "doc", "docs", "example", "examples", "benchmarks", "scripts"}
"""Folders that many wheels include by mistake, and that nobody imports."""


def find_shadows(
    name: str, closure: Mapping[str, Contents], target: TargetPython
) -> tuple[tuple[str, str], ...]:
    """Each module of one wheel that has another owner, with that owner."""
    found = dict(_shadows(name, closure, target))
    outermost = [module for module in sorted(found) if module.rpartition("/")[0] not in found]
    return tuple((module.replace("/", "."), found[module]) for module in outermost[:MAX_REPORTED])


def _shadows(name: str, closure: Mapping[str, Contents], target: TargetPython) -> Iterator[tuple[str, str]]:
    """Each module of a wheel that a popular, resolved or installed package or the standard library owns."""
    contents = closure[name]
    modules = {module for module in contents.modules if _top(module) not in _STRAYS}
    tops = {_top(module) for module in modules}
    # Of two distributions that hold a module, the one that is named after it is the owner.
    foreign = {module for module in modules if _as_name(_top(module)) != name}

    def rivals(other: str) -> bool:
        both_popular = name in popular() and other in popular()
        return other != name and not both_popular

    if name not in popular():
        famous = (
            top for top in tops & foreign if _as_name(top) in popular() and top not in contents.namespaces
        )
        yield from ((top, _as_name(top)) for top in famous)
    for other, theirs in closure.items():
        if rivals(other):
            shared = set(contents.namespaces).intersection(theirs.namespaces)
            yield from ((module, other) for module in foreign.intersection(theirs.modules) - shared)
    for other, (_, distribution) in target.installed.items():
        if other not in closure and rivals(other):
            for module, path in _installed_modules(distribution, tops):
                if module in modules and not (module in contents.namespaces and _is_stub(distribution, path)):
                    yield module, f"the installed {other}"
    yield from ((top, "the standard library") for top in tops & modules & sys.stdlib_module_names)


def _top(module: str) -> str:
    return module.partition("/")[0]


def _as_name(module: str) -> str:
    return module.lower().replace("_", "-")


def _installed_modules(distribution: Distribution, tops: set[str]) -> Iterator[tuple[str, str]]:
    """The modules of an installed distribution below some top-level names, each with its file."""
    if not tops:
        return
    paths = _record(distribution)
    for top in tops & paths.keys():
        yield from ((module, path) for path in paths[top] if (module := module_of(path)))


@lru_cache(maxsize=1024)
def _record(distribution: Distribution) -> dict[str, list[str]]:
    """A distribution's installed files, by their first name."""
    paths: dict[str, list[str]] = {}
    with suppress(OSError, UnicodeError):
        for path, top in re.findall(r"^((\w+)[^,\n]*)", distribution.read_text("RECORD") or "", re.MULTILINE):
            paths.setdefault(top, []).append(path)
    return paths


def _is_stub(distribution: Distribution, path: str) -> bool:
    with suppress(OSError):
        return is_namespace_stub(Path(str(distribution.locate_file(path))).read_bytes())
    return False
