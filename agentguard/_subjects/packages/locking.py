"""A vetted closure as a pylock.toml (PEP 751)."""

from pathlib import Path

import tomli_w
from packaging.markers import Marker
from packaging.pylock import Package, PackageSdist, PackageWheel, Pylock
from packaging.utils import canonicalize_name
from packaging.version import Version

from agentguard._core import InputError, Json
from agentguard._subjects.packages.evidence.fetch import local_path
from agentguard._subjects.packages.evidence.locks import attestation_identity
from agentguard._subjects.packages.evidence.model import Closure, Release
from agentguard._subjects.packages.evidence.target import TargetPython

_PLATFORM = ("sys_platform", "platform_machine", "python_version")


def write_lock(closure: Closure, path: Path) -> None:
    """Write a closure as a lock. It lists only the vetted files, so it is for one platform, and says so."""
    if unlockable := [each.message for each in closure.obstacles]:
        raise InputError(f"Only vetted files can be locked. {' '.join(unlockable)}")
    markers = TargetPython(closure.python, []).markers
    platform = " and ".join(f"{key} == '{markers[key]}'" for key in _PLATFORM)
    lock = Pylock(
        lock_version=Version("1.0"),
        environments=[Marker(platform)],
        created_by="agentguard",
        packages=[_package(release) for release in closure.releases],
    )
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(tomli_w.dumps(lock.to_dict()), encoding="utf-8")
    draft.replace(path)


def _package(release: Release) -> Package:
    """A release as an entry of the lock, with its one file and its verified publishers."""
    file: dict[str, Json] = {
        "name": release.filename,
        "upload_time": release.uploaded,
        "hashes": {"sha256": release.sha256},
    }
    if release.url.startswith("file:"):
        file["path"] = str(local_path(release.url))
    else:
        file["url"] = release.url
    signers = release.provenance.signers if release.provenance else ()
    publishers = dict.fromkeys(forms[0] for forms in signers)
    return Package(
        name=canonicalize_name(release.name),
        version=Version(release.version),
        index=release.source if release.source.startswith("http") else None,
        wheels=[PackageWheel(**file)] if release.is_wheel else None,
        sdist=None if release.is_wheel else PackageSdist(**file),
        attestation_identities=[attestation_identity(publisher) for publisher in publishers] or None,
    )
