"""Advisories for pinned releases.

pip-audit's own client has no size limit, ignores `Retry-After`, reads no folder and no second page. So we
fetch the records, and pip-audit audits the releases that have any, against a loopback copy of them.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

from packaging.version import Version

from agentguard._core import AgentGuardError, Json
from agentguard._core.policy.packages import Packages
from agentguard._core.text import excerpt
from agentguard._subjects.packages.evidence.cache import Cache
from agentguard._subjects.packages.evidence.fetch import MIB, Fetcher, FetchError, is_local, local_path
from agentguard._subjects.packages.evidence.indexes import Index
from agentguard._subjects.packages.evidence.loopback import HttpRequest, HttpResponse, LoopbackServer
from agentguard._subjects.packages.evidence.model import Advisory
from agentguard._subjects.packages.evidence.osv import ECOSYSTEM, AdvisoryFolder, FolderError

MAX_ANSWER = 32 * MIB
MAX_PAGES = 20
OFFLINE_HINT = "To work without the service, set `packages.advisories` in the policy to a folder of OSV files"

Pin = tuple[str, str]


class AdvisoryError(AgentGuardError):
    """Advisories could not be checked."""


class Advisories:
    """Looks up the advisories on releases, in an OSV service or a folder of OSV files."""

    def __init__(self, settings: Packages, fetcher: Fetcher, cache: Cache) -> None:
        self._location = Index.at(settings.advisories, flat=True)
        self._fetcher = fetcher
        self._cache = cache
        self._folder: AdvisoryFolder | FolderError | None = None
        self._records: dict[Pin, list[Json]] = {}
        self._lock = threading.Lock()

    @property
    def description(self) -> str:
        """Where the advisories come from, as a verdict states it."""
        return self._folder.description if isinstance(self._folder, AdvisoryFolder) else self._location.label

    def records(self, pin: Pin) -> list[Json]:
        """The source's records on one release, less those that were withdrawn."""
        if pin not in self._records:
            try:
                is_folder = self._location.url.startswith("file:")
                found = self._from_folder(pin) if is_folder else self._from_service(pin)
            except FolderError as error:
                raise AdvisoryError(str(error)) from None
            except FetchError as error:
                raise AdvisoryError(f"{error}. {OFFLINE_HINT}") from None
            self._records[pin] = [record for record in found if not record.get("withdrawn")]
        return self._records[pin]

    def audit(self, pins: Iterable[Pin]) -> dict[Pin, tuple[Advisory, ...]]:
        """pip-audit's findings on releases whose records were fetched. It takes one version of a name a run."""
        affected = {pin: self._records[pin] for pin in sorted(pins) if self._records.get(pin)}
        if not affected:
            return {}
        key = f"audit {affected}"
        report = self._cache.get(key, ages=False) or _run_pip_audit(affected)
        try:
            audited = {each["name"]: each["vulns"] for each in json.loads(report)["dependencies"]}
            found = {pin: _advisories(audited[pin[0]], records) for pin, records in affected.items()}
        except (ValueError, KeyError, TypeError):
            raise AdvisoryError("pip-audit skipped a release, or its report cannot be read") from None
        self._cache.put(key, report)
        return found

    def _from_folder(self, pin: Pin) -> list[Json]:
        """The records on a release in the folder, which is read once, even if that fails."""
        with self._lock:
            if self._folder is None:
                try:
                    self._folder = AdvisoryFolder(local_path(self._location.url), self._cache)
                except FolderError as error:
                    self._folder = error
        if isinstance(self._folder, FolderError):
            raise self._folder
        return self._folder.records(pin[0], Version(pin[1]))

    def _from_service(self, pin: Pin) -> list[Json]:
        """The records on a release from every page of the service's answer, or from the cache."""
        url = self._location.url
        key = f"osv {url} {pin}"
        if not is_local(url) and (cached := self._cache.get(key, ages=True)):
            return list(json.loads(cached))
        query = {"package": {"name": pin[0], "ecosystem": ECOSYSTEM}, "version": Version(pin[1]).public}
        records: list[Json] = []
        for _ in range(MAX_PAGES):
            with self._fetcher.open(url, self._location, MAX_ANSWER, query=query) as response:
                page = self._page(b"".join(response.chunks))
            records += page.get("vulns", ())
            if not page.get("next_page_token"):
                if not is_local(url):
                    self._cache.put(key, json.dumps(records).encode())
                return records
            query["page_token"] = page["next_page_token"]
        raise FetchError(self._location.label, f"has more than {MAX_PAGES} pages of advisories")

    def _page(self, content: bytes) -> Json:
        """Parse one page of the service's answer.

        Only `{}` and a list of `vulns` are answers. An error that came with status 200 is none.
        """
        with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError):
            page = json.loads(content)
            vulns = page.get("vulns", [])
            understood = "vulns" in page or page.keys() <= {"next_page_token"}
            if understood and isinstance(vulns, list) and all(isinstance(each["id"], str) for each in vulns):
                return page
        raise FetchError(self._location.label, "gave an answer that is not in the OSV format")


def outline(record: Json) -> Advisory:
    """A record as it stands, without pip-audit's merging of aliases and its versions with a fix."""
    aliases = record.get("aliases")
    return Advisory(
        id=excerpt(record["id"]),
        aliases=tuple(excerpt(str(alias)) for alias in aliases) if isinstance(aliases, list) else (),
        summary=excerpt(" ".join(str(record.get("summary") or record.get("details") or "").split())),
    )


def _advisories(vulns: list[Json], records: list[Json]) -> tuple[Advisory, ...]:
    """The advisories on one release: those that pip-audit reported, and the records that it left out."""
    found = [
        outline(each | {"summary": each.get("description")}).model_copy(
            update={"fixed_in": tuple(each["fix_versions"])}
        )
        for each in vulns
    ]
    reported = {name for advisory in found for name in (advisory.id, *advisory.aliases)}
    # pip-audit drops, with only a warning, a record that it does not fully understand.
    return (*found, *(outline(record) for record in records if record["id"] not in reported))


def _run_pip_audit(affected: dict[Pin, list[Json]]) -> bytes:
    """Run pip-audit against a loopback copy of the records, and return its JSON report."""
    by_name = {name: records for (name, _), records in affected.items()}

    def answer(request: HttpRequest) -> HttpResponse:
        records = by_name.get(json.loads(request.body)["package"]["name"], [])
        # It does not use the date, yet stops at one that has an offset or nanoseconds.
        return HttpResponse(
            json.dumps({"vulns": [record | {"published": None} for record in records]}).encode()
        )

    with tempfile.TemporaryDirectory() as folder, closing(LoopbackServer(answer)) as server:
        pins = Path(folder, "pins.txt")
        pins.write_text("".join(f"{name}=={version}\n" for name, version in affected))
        command = [sys.executable, "-P", "-m", "pip_audit", "--requirement", str(pins), "--cache-dir", folder]
        command += ["--no-deps", "--disable-pip", "--strict", "--format=json", "--progress-spinner=off"]
        command += ["--vulnerability-service=osv", f"--osv-url={server.url}"]
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("PIP_AUDIT_")}
        try:
            done = subprocess.run(
                command, capture_output=True, cwd=folder, timeout=120, env=inherited | {"no_proxy": "*"}
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise AdvisoryError(f"pip-audit could not be run: {excerpt(str(error))}") from None
    if not done.stdout.strip():  # Its exit status is the same for findings and for a crash.
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise AdvisoryError(f"pip-audit failed: {excerpt(said)}")
    return done.stdout
