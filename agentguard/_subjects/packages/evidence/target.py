"""The Python environment that packages are vetted for.

It is read from the disk and never run: an agent can name any program as its interpreter, and even a real
one runs the `.pth` files of its environment.
"""

import os
import re
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from importlib import metadata
from pathlib import Path

from packaging.markers import default_environment
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import compatible_tags, cpython_tags, parse_tag, sys_tags
from packaging.utils import canonicalize_name

from agentguard._core import InputError


@dataclass
class TargetPython:
    """The interpreter that packages are chosen for, on this machine's platform."""

    version: str
    """The version of Python, such as 3.12.1."""
    paths: list[Path]
    """Where its distributions are installed."""
    _ranks: dict[str, int | None] = field(default_factory=dict)

    @cached_property
    def markers(self) -> dict[str, str]:
        """The values of its environment markers."""
        own = {key: str(value) for key, value in default_environment().items()}
        versions = dict.fromkeys(("python_full_version", "implementation_version"), self.version)
        return own | versions | {"python_version": self.version.rpartition(".")[0]}

    @cached_property
    def tags(self) -> dict[str, int]:
        """The wheel tags that it accepts, each with its rank: lower is better."""
        version = tuple(map(int, self.version.split(".")[:2]))
        if version == sys.version_info[:2]:
            tags = list(sys_tags())
        else:
            tags = [*cpython_tags(version), *compatible_tags(version, "cp{}{}".format(*version))]
        return {str(tag): rank for rank, tag in reversed(list(enumerate(tags)))}

    def rank(self, tags: str | None) -> int | None:
        """How well a file fits, or None if it does not. A source distribution fits worst."""
        if tags is None:
            return sys.maxsize
        if tags not in self._ranks:
            fitting = (self.tags[str(tag)] for tag in parse_tag(tags) if str(tag) in self.tags)
            self._ranks[tags] = min(fitting, default=None)
        return self._ranks[tags]

    def accepts(self, requires_python: str | None) -> bool:
        """Whether its version meets a `Requires-Python`. One that cannot be read counts as met."""
        with suppress(InvalidSpecifier):
            return SpecifierSet(requires_python or "").contains(self.version)
        return True

    @cached_property
    def installed(self) -> dict[str, tuple[str, metadata.Distribution]]:
        """Each installed distribution's version and record, by name. Folder names are quickest to read."""
        found: dict[str, tuple[str, metadata.Distribution]] = {}
        for folder in self.paths:
            for path in (*folder.glob("*.dist-info"), *folder.glob("*.egg-info")):
                distribution = metadata.PathDistribution(path)
                name, _, version = path.stem.partition("-")
                if path.suffix == ".egg-info" or "-" in version:
                    name, version = distribution.name or name, distribution.version or ""
                if name[:1].isalnum():  # An interrupted pip leaves folders such as ~umpy-1.0.dist-info.
                    found.setdefault(canonicalize_name(name), (version, distribution))
        return found


def find_python(given: str | os.PathLike[str] | None) -> str:
    """The interpreter for a path, a command or a virtual environment's folder. Links are not followed."""
    if given is None:
        return sys.executable
    if Path(given).is_dir():
        given = Path(given, "Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (found := shutil.which(given)):
        raise InputError(f"There is no Python interpreter at {given}.")
    return str(Path(found).absolute())


def find_target(given: str | None) -> TargetPython:
    """The environment of an interpreter. One that does not exist yet is empty."""
    own = "{}.{}.{}".format(*sys.version_info)
    try:
        python = Path(find_python(given))
    except InputError:
        return TargetPython(_version_in(Path(str(given)).name, own), [])
    if str(python) == sys.executable:
        return TargetPython(
            own, [Path(path) for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
        )
    prefix, named = python.parent.parent, python.resolve().name
    with suppress(OSError, UnicodeError):
        if (config := prefix / "pyvenv.cfg").is_file():
            named = "".join(re.findall(r"(?m)^version(?:_info)? *=(.*)", config.read_text())[:1]) or named
    version = _version_in(named, own)
    library = f"lib/python{version.rpartition('.')[0]}"
    places = (f"{library}/site-packages", f"local/{library}/dist-packages", "Lib/site-packages")
    return TargetPython(version, [prefix / place for place in places])


def _version_in(text: str, own: str) -> str:
    """The full version of Python that a text names. What it leaves out is taken from `own` if that fits."""
    if not (match := re.search(r"(3\.\d{1,2})(\.\d{1,3})?", text)):
        return own
    if match[2]:
        return match[0]
    return own if own.startswith(f"{match[1]}.") else f"{match[1]}.0"
