"""OSV records: which versions they affect, and folders of them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import yaml
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from agentguard._core import AgentGuardError, Json
from agentguard._core.text import excerpt
from agentguard._subjects.packages.evidence.cache import Cache

ECOSYSTEM = "PyPI"
MAX_RECORD = 8 * 2**20
# Every value is read as text, or version 1.10 would become the number 1.1.
_TEXT_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class FolderError(AgentGuardError):
    """A folder of advisories cannot vouch for anything."""


def affects(record: Json, name: str, version: Version) -> bool:
    """Whether a record covers a version. A bound that cannot be read errs towards yes."""
    for package, affected in _python_entries(record):
        if package != name:
            continue
        if any(
            _version(listed) in (version, Version(version.public))
            for listed in affected.get("versions") or ()
        ):
            return True
        ranges = [each for each in affected.get("ranges") or () if each["type"] in {"ECOSYSTEM", "SEMVER"}]
        if any(_in_range(each["events"], Version(version.public)) for each in ranges):
            return True
        if not ranges and not affected.get("versions"):
            return True
    return False


def _in_range(events: list[Json], version: Version) -> bool:
    """Whether a version lies in an OSV range, given as its events."""
    bounds = []
    for event in events:
        for kind, text in event.items():
            bound = None if text == "0" else _version(text)
            if kind == "introduced":
                bounds.append((bound or Version("0.dev0"), 1, kind))
            elif bound and kind in {"fixed", "last_affected"}:
                bounds.append((bound, 0 if kind == "fixed" else 2, kind))
    inside = False
    for bound, _, kind in sorted(bounds):
        if version > bound or (version == bound and kind != "last_affected"):
            inside = kind == "introduced"
    return inside


def _version(text: object) -> Version | None:
    with suppress(InvalidVersion):
        return Version(str(text))
    return None


def _python_entries(record: Json) -> Iterator[tuple[str, Json]]:
    """Each Python package that a record affects: its canonical name and its entry."""
    for affected in record.get("affected") or ():
        package = affected.get("package") or {}
        if package.get("ecosystem") == ECOSYSTEM:
            yield canonicalize_name(package["name"]), affected


class AdvisoryFolder:
    """A folder of OSV files, in JSON or YAML. One unreadable file could be the one that matters."""

    def __init__(self, path: Path, cache: Cache) -> None:
        if not path.is_dir():
            raise FolderError(f"the advisory folder {path} does not exist")
        try:
            files = sorted(_files(path))
            stamps = [(str(file), (found := file.stat()).st_ctime_ns, found.st_size) for file in files]
        except OSError as error:
            raise FolderError(f"the advisory folder {path} cannot be read: {error}") from None
        key = f"folder {stamps}"
        if cached := cache.get(key, ages=False):
            self._by_name, count, newest = json.loads(cached)
        else:
            self._by_name, count, newest = _catalogue(files)
            cache.put(key, json.dumps([self._by_name, count, newest]).encode())
        if not count:
            raise FolderError(f"the advisory folder {path} holds no OSV advisory for Python packages")
        size = "1 advisory" if count == 1 else f"{count} advisories"
        self.description = f"the folder {path} ({size}, the newest from {newest or 'an unknown date'})"

    def records(self, name: str, version: Version) -> list[Json]:
        records = (_load(Path(file)) for file in self._by_name.get(name, ()))
        return [record for record in records if affects(record, name, version)]


def _files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _files(path)
        elif path.suffix.lower() in {".json", ".yaml", ".yml"}:
            yield path


def _catalogue(files: list[Path]) -> tuple[dict[str, list[str]], int, str]:
    """The files on each package, the number of advisories, and the date of the newest."""
    by_name: dict[str, list[str]] = defaultdict(list)
    dates = []
    for file in files:
        record = _load(file)
        if names := {name for name, _ in _python_entries(record)}:
            dates.append(str(record.get("modified") or record.get("published") or "")[:10])
        for name in names:
            by_name[name].append(str(file))
    return by_name, len(dates), max(dates, default="")


def _load(file: Path) -> Json:
    """Read and validate one OSV file. Raises `FolderError`."""
    try:
        if not file.is_file() or file.stat().st_size > MAX_RECORD:
            raise ValueError(f"it is no file of at most {MAX_RECORD // 2**20} MiB")
        content = file.read_bytes()
        record = json.loads(content) if file.suffix.lower() == ".json" else yaml.load(content, _TEXT_LOADER)
        if not isinstance(record, dict) or not isinstance(record.get("id"), str):
            raise ValueError("it is no OSV record: it has no `id`")
        if record.get("withdrawn") in ("", "null", "~"):
            del record["withdrawn"]
        if not record.get("affected") and not record.get("withdrawn"):
            raise ValueError("it does not say what is `affected`")
        for name, _ in _python_entries(record):
            affects(record, name, Version("0"))
    except (
        OSError,
        ValueError,
        yaml.YAMLError,
        KeyError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else excerpt(" ".join(str(error).split()))
        raise FolderError(f"the advisory {file} cannot be read: {cause}") from None
    return record
