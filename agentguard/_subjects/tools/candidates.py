"""Where a Python function's code comes from.

Names that a function gives itself, such as `__module__` and `__wrapped__`, are copied by any decorator,
so only the code object and the loaded modules are believed.
"""

import base64
import functools
import hashlib
import importlib.metadata
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agentguard._core import Candidate


def candidate_of(*functions: Callable[..., Any]) -> Candidate:
    """The evidence on one implementation. If its functions come from several packages, there is none."""
    found = [_locate(function) for function in functions]
    if len({(module or "").partition(".")[0] for module, _ in found}) != 1:
        return Candidate()
    return candidate_at(*found[0])


def candidate_at(module: str | None, path: Path | None) -> Candidate:
    """The evidence on a module's file, which need not be loaded."""
    if path is None:
        return Candidate(module)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    owners = _owners(path)
    if len(owners) != 1:  # Two distributions that claim one file have overwritten each other.
        return Candidate(module, str(path), digest, record="differs" if owners else "none")
    owner = owners[0]
    intact = all(_matches(file) for file in _recorded(owner) if file.hash)
    return Candidate(module, str(path), digest, owner.name, owner.version, "matches" if intact else "differs")


def code_name(function: Callable[..., Any]) -> str | None:
    """The qualified name that a function's code was compiled under."""
    code = getattr(_plain(function), "__code__", None)
    return code.co_qualname if code else None


def _plain(function: Any) -> Any:
    """The function that a partial, a method or a callable object calls."""
    while isinstance(function, functools.partial):
        function = function.func
    if not inspect.isroutine(function):
        function = type(function).__call__
    return getattr(function, "__func__", function)


def _locate(given: Callable[..., Any]) -> tuple[str | None, Path | None]:
    """The module and the file of a function's code, as far as they can be believed."""
    if not inspect.isfunction(function := _plain(given)):
        return None, None
    name, path = function.__globals__.get("__name__"), Path(function.__code__.co_filename)
    if name in sys.modules and vars(sys.modules[name]) is not function.__globals__:
        name = None
    return name, path.absolute() if path.is_file() else None


def _owners(path: Path) -> list[importlib.metadata.Distribution]:
    """The distributions whose RECORD lists the file. It lies beside one of the file's parent folders."""
    return [
        distribution
        for folder in path.parents
        for distribution in importlib.metadata.distributions(path=[str(folder)])
        if f"\n{path.relative_to(folder).as_posix()}," in f"\n{distribution.read_text('RECORD')}"
    ]


def _recorded(distribution: importlib.metadata.Distribution) -> list[importlib.metadata.PackagePath]:
    return [file for file in distribution.files or () if file.suffix != ".pyc" and ".." not in file.parts]


def _matches(file: importlib.metadata.PackagePath) -> bool:
    """Whether an installed file has the hash that its RECORD lists."""
    assert file.hash
    try:
        digest = hashlib.new(file.hash.mode, file.read_binary()).digest()
    except (OSError, ValueError):
        return False
    return file.hash.value in (base64.urlsafe_b64encode(digest).rstrip(b"=").decode(), digest.hex())
