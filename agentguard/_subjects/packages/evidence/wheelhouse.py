"""A wheelhouse: a folder with the vetted files and nothing else, from which pip and uv install."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from agentguard._core import AgentGuardError
from agentguard._core.policy.packages import Packages
from agentguard._subjects.packages.evidence.collector import FILE_ERRORS, EvidenceCollector, in_parallel
from agentguard._subjects.packages.evidence.indexes import configured
from agentguard._subjects.packages.evidence.model import HASHES, LINKS, PINS, UV_CONFIG, Release
from agentguard._subjects.packages.evidence.pages import render_page
from agentguard._subjects.packages.evidence.target import find_target


class InstallError(AgentGuardError):
    """The vetted files could not be installed."""


def build_wheelhouse(releases: Sequence[Release], settings: Packages) -> Path:
    """Put the files in a wheelhouse. Each is hashed again, and one that the cache has lost is fetched again."""
    collector = EvidenceCollector(settings, configured(settings), find_target(None), {}, all_platforms=True)
    with closing(collector):
        paths = in_parallel(lambda release: _obtain(release, collector), releases)
    listed = [(release.filename, release.sha256) for release in releases]
    key = hashlib.sha256(json.dumps(listed).encode()).hexdigest()[:24]
    wheelhouse = collector.cache.folder / f"{key}.shelf"
    wheelhouse.mkdir(exist_ok=True)
    entries = [{"filename": name, "url": name, "hashes": {"sha256": sha256}} for name, sha256 in listed]
    texts = {
        LINKS: render_page("vetted files", entries, as_json=False)[0].decode(),
        PINS: "".join(f"{each.name}=={each.version}\n" for each in releases),
        HASHES: "".join(f"{each.name}=={each.version} --hash=sha256:{each.sha256}\n" for each in releases),
        UV_CONFIG: "no-index = true\n",
    }
    with tempfile.TemporaryDirectory(dir=collector.cache.folder) as drafts:  # Another install may be reading.
        for name, text in texts.items():
            Path(drafts, name).write_text(text, encoding="utf-8")
        for release, path in zip(releases, paths, strict=True):
            _link(path, Path(drafts, release.filename))
        for draft in Path(drafts).iterdir():
            draft.replace(wheelhouse / draft.name)
    return wheelhouse


def _obtain(release: Release, collector: EvidenceCollector) -> Path:
    """The path of a release's vetted file in the cache, fetched again if it is gone."""
    if release.sha256 is None:
        raise InstallError(f"{release.filename} was not vetted.")
    if path := collector.cache.file(release.sha256):
        return path
    try:
        for file in collector.project(release.name).files:
            if file.filename == release.filename:
                return collector.downloads.download(file, release.sha256)[0]
    except FILE_ERRORS as error:
        raise InstallError(f"The vetted file is no longer to be had: {error}.") from None
    raise InstallError(f"The vetted file {release.filename} is no longer on offer.")


def _link(path: Path, link: Path) -> None:
    """Make a hard link, or a copy where that is not possible."""
    with suppress(OSError):
        return os.link(path, link)
    shutil.copyfile(path, link)
    return None
