"""Where packages come from: the policy's indexes, or else those of pip and uv."""

import configparser
import os
import re
import runpy
import sys
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

import platformdirs

from agentguard._core import InputError, Json
from agentguard._core.policy.packages import Packages
from agentguard._subjects.packages.evidence.urls import redact

_VARIABLE = r"\$\{\w+\}"


@dataclass(frozen=True)
class Index:
    """An index, or a flat list of links. Only `label` is fit to show."""

    label: str
    url: str = field(repr=False)
    credentials: tuple[str, str] | None = field(default=None, repr=False)
    flat: bool = False
    private: bool = False
    optional: bool = False
    """Whether a folder that does not exist counts as empty, as it does for pip."""

    @classmethod
    def at(
        cls, location: str, *, flat: bool = False, private: bool = False, optional: bool = False
    ) -> "Index":
        """The index at a URL or a path, with its variables expanded and its credentials set apart."""
        expanded = expand(location)
        if "://" not in expanded:
            expanded = Path(expanded).expanduser().absolute().as_uri()
        try:
            parts = urlsplit(expanded)
        except ValueError:
            raise InputError(f"{redact(location)} is no URL.") from None
        credentials = (unquote(parts.username or ""), unquote(parts.password or ""))
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        label = redact(location).rstrip("/")
        return cls(
            label,
            url if flat else url.rstrip("/"),
            credentials if any(credentials) else None,
            flat,
            private,
            optional,
        )

    def shown(self, url: str) -> str:
        """One of its URLs, fit to show. Some indexes take their token in the path."""
        for reference in re.findall(_VARIABLE, self.label):
            url = url.replace(expand(reference) or reference, reference)
        return redact(url)

    @property
    def public(self) -> bool:
        """Whether it is pip's default index."""
        return self.url == default_index()


def expand(text: str) -> str:
    """Replace each `${NAME}` with that environment variable, if it is set."""
    return re.sub(_VARIABLE, lambda match: os.environ.get(match[0][2:-1], match[0]), text)


@cache
def default_index() -> str:
    """The URL of pip's default index, or "" without pip.

    Importing pip's internals would change the process's logging, so one file is read.
    """
    spec = find_spec("pip")
    try:
        module = Path(str(spec and spec.origin)).parent / "_internal" / "models" / "index.py"
        return str(runpy.run_path(str(module))["PyPI"].simple_url).rstrip("/")
    except (OSError, KeyError):
        return ""


def configured(settings: Packages) -> list[Index]:
    """The indexes to consult, each once: the private ones, the main one and the extra ones."""
    indexes = [Index.at(location, private=True) for location in settings.private_indexes]
    indexes += [Index.at(settings.index)] if settings.index else _ambient()
    indexes += [Index.at(location) for location in settings.extra_indexes]
    unique: dict[str, Index] = {}
    for index in indexes:
        unique.setdefault(index.url, index)
    return list(unique.values())


def pip_settings() -> dict[str, str]:
    """pip's settings for an install, from its files and its variables."""
    named = os.environ.get("PIP_CONFIG_FILE")
    leaf = "pip.ini" if os.name == "nt" else "pip.conf"
    site = platformdirs.site_config_dir("pip", appauthor=False, multipath=True).split(os.pathsep)
    user: list[str | Path] = [
        Path.home() / ".pip",
        Path.home() / ".config/pip",
        platformdirs.user_config_path("pip", False, roaming=True),
    ]
    files = [Path(folder, leaf) for folder in (*site, "/etc", *user, sys.prefix)]
    files = [] if named == os.devnull else [*files, *map(Path, filter(None, [named]))]
    settings = parse_pip_config(file.read_text("utf-8-sig", "replace") for file in files if file.is_file())
    variables = {key[4:]: value for key, value in os.environ.items() if key.startswith("PIP_") and value}
    return settings | {key.lower().replace("_", "-"): value for key, value in variables.items()}


def parse_pip_config(texts: Iterable[str]) -> dict[str, str]:
    """The settings for an install in pip's configuration files, of which later ones win."""
    parser = configparser.RawConfigParser()
    try:
        for text in texts:
            parser.read_string(text)
    except configparser.Error as error:  # Its message quotes the line, which may hold a password.
        raise InputError(f"pip's configuration cannot be read: {type(error).__name__}.") from None
    sections = filter(parser.has_section, ("global", "install"))
    return {key.replace("_", "-"): value for name in sections for key, value in parser.items(name)}


def pip_indexes(settings: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The role (default, extra or links) and location of each index in pip's settings."""
    for role, key in (("default", "index-url"), ("extra", "extra-index-url"), ("links", "find-links")):
        yield from ((role, location) for location in settings.get(key, "").split())


def uv_indexes(table: Json) -> Iterator[tuple[str, str]]:
    """The role and location of each index in a table of uv's settings."""
    for section in (table.get("pip", {}), table):
        for index in section.get("index", ()):
            yield (
                "default" if index.get("default") else "extra",
                _with_login(index.get("name", ""), index["url"]),
            )
        if url := section.get("index-url"):
            yield "default", url
        yield from (("extra", url) for url in section.get("extra-index-url", ()))
        yield from (("links", url) for url in section.get("find-links", ()))


def _with_login(name: str, url: str) -> str:
    """A named index's URL, with the credentials that uv would find for it in its variables."""
    prefix = f"UV_INDEX_{re.sub('[^A-Z0-9]', '_', name.upper())}_"
    if prefix + "PASSWORD" not in os.environ:
        return url
    user, password = (quote(os.environ.get(prefix + part, ""), safe="") for part in ("USERNAME", "PASSWORD"))
    return url.replace("://", f"://{user}:{password}@", 1)


def _ambient() -> list[Index]:
    """The indexes that pip and uv are configured with on this machine, the main one first."""
    pip = pip_settings()
    named = list(_uv_variables())
    named += [("default", url) for url in os.environ.get("PIP_INDEX_URL", "").split()]
    named += _uv_files()
    named += pip_indexes(pip)
    main = next((location for role, location in named if role == "default"), None) or default_index()
    if not main:
        raise InputError("No index is configured. Set `packages.index` in the policy.")
    others = [
        Index.at(where, flat=role == "links", optional=True) for role, where in named if role != "default"
    ]
    if pip.get("no-index", "").lower() in {"1", "true", "yes", "on"}:
        return [index for index in others if index.flat]
    return [Index.at(main), *others]


def _uv_variables() -> Iterator[tuple[str, str]]:
    """The role and location of each index in uv's environment variables."""
    roles = {"DEFAULT_INDEX": "default", "INDEX_URL": "default", "INDEX": "extra", "EXTRA_INDEX_URL": "extra"}
    for key, role in roles.items():
        for value in os.environ.get(f"UV_{key}", "").split():
            named = re.fullmatch(r"([\w.-]+)=(.+)", value)
            yield role, _with_login(named[1], named[2]) if named else value
    yield from (("links", value) for value in os.environ.get("UV_FIND_LINKS", "").split(",") if value)


def _uv_files() -> Iterator[tuple[str, str]]:
    """The indexes in the user's and the system's uv.toml.

    A project's own is the agent's to write, so it is not read.
    """
    if os.environ.get("UV_NO_CONFIG"):
        return
    home = os.environ.get("XDG_CONFIG_HOME") or os.environ.get("APPDATA") or Path.home() / ".config"
    named = os.environ.get("UV_CONFIG_FILE")
    for path in [Path(named)] if named else [Path(home, "uv/uv.toml"), Path("/etc/uv/uv.toml")]:
        if path.is_file():
            try:
                yield from uv_indexes(tomllib.loads(path.read_text(encoding="utf-8-sig")))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise InputError(f"{path} cannot be read: {error}") from None
