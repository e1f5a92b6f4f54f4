"""A vetted closure as a pylock.toml (PEP 751)."""

from pathlib import Path

import tomli_w

from agentguard._core import InputError, Json
from agentguard._subjects.packages.evidence.fetch import local_path
from agentguard._subjects.packages.evidence.locks import attestation_identity
from agentguard._subjects.packages.evidence.model import Closure, Release
from agentguard._subjects.packages.evidence.target import TargetPython

_PLATFORM = ("sys_platform", "platform_machine", "python_version")


def write_lock(closure: Closure, path: Path) -> None:
    """The lock lists only the files that were vetted, so it is for one platform, and says so."""
    if unlockable := [each.message for each in closure.obstacles]:
        raise InputError(f"Only vetted files can be locked. {' '.join(unlockable)}")
    markers = TargetPython(closure.python, []).markers
    lock = {
        "lock-version": "1.0",
        "environments": [" and ".join(f"{key} == '{markers[key]}'" for key in _PLATFORM)],
        "created-by": "agentguard",
        "packages": [_package(release) for release in closure.releases],
    }
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(tomli_w.dumps(lock), encoding="utf-8")
    draft.replace(path)


def _package(release: Release) -> dict[str, Json]:
    local = release.url.startswith("file:")
    file: dict[str, Json] = {"name": release.filename}
    file |= {"path": str(local_path(release.url))} if local else {"url": release.url}
    file |= {"upload-time": release.uploaded} if release.uploaded else {}
    file["hashes"] = {"sha256": release.sha256}
    package: dict[str, Json] = {"name": release.name, "version": release.version}
    package |= {"index": release.source} if release.source.startswith("http") else {}
    package |= {"wheels": [file]} if release.is_wheel else {"sdist": file}
    if release.provenance and release.provenance.signers:
        publishers = dict.fromkeys(forms[0] for forms in release.provenance.signers)
        package["attestation-identities"] = [attestation_identity(publisher) for publisher in publishers]
    return package
