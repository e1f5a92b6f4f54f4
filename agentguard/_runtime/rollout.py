"""Load a guard's policy, checking its signatures, and load it again when it changes."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from agentguard._core import PolicyError
from agentguard._core.policy import Policy, read_policy
from agentguard._core.policy.catalog import BASES
from agentguard._core.policy.registry import Registry

BUNDLE_SUFFIX = ".sigstore.json"
POLL_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class PolicySigner:
    """Who must have signed every file of a policy, with Sigstore. Each has its bundle beside it."""

    identity: str
    issuer: str
    trusted_root: str | os.PathLike[str] | None = None
    """By default, Sigstore's public root as this release pins it."""


class PolicyFiles:
    """Where one policy comes from: its files, and who must have signed them."""

    def __init__(
        self, name: str | os.PathLike[str] | None, signer: PolicySigner | None, registry: Registry
    ) -> None:
        is_file = name is not None and name not in BASES
        self._name = Path(name).absolute() if name and is_file else name
        self._signer, self._registry = signer, registry
        self._watched: tuple[Path, ...] = ()
        self._stamps: object = None
        self._next_poll = 0.0

    def load(self) -> Policy:
        """Read and verify the policy. Raises `PolicyError`."""
        self._stamps = self._stamp()
        policy = read_policy(self._name, self._registry)
        files = (*policy.files, *([self._name] if isinstance(self._name, Path) else []))
        watched = (*files, *(_bundle(file) for file in policy.files if self._signer))
        if watched != self._watched:
            self._watched = watched
            self._stamps = self._stamp()
        if policy.store is None and any(limit.per for limit in policy.limits):
            raise PolicyError(f"{self._name}: a limit per caller is kept in a store. Add `store: true`.")
        if self._signer:
            _verify(policy, self._signer)
        return policy

    def changed(self) -> bool:
        """Whether a file differs from when it was last read. It looks at most once a second."""
        if time.monotonic() < self._next_poll:
            return False
        self._next_poll = time.monotonic() + POLL_SECONDS
        return self._stamp() != self._stamps

    def _stamp(self) -> object:
        return [_status(path) for path in self._watched]


def _status(path: Path) -> object:
    """What changes when a file does, or None if it is gone."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def _bundle(file: Path) -> Path:
    return file.with_name(file.name + BUNDLE_SUFFIX)


def _verify(policy: Policy, signer: PolicySigner) -> None:
    """Check each file's signature against the bytes that were parsed, so that none can be swapped in between."""
    from agentguard._signing import SignatureError, load_trust, verify_bundle

    trust = load_trust(Path(signer.trusted_root) if signer.trusted_root else None)
    for file in policy.files:
        try:
            content = _bundle(file).read_bytes()
            verify_bundle(
                content, policy.file_digests[file], trust, identity=signer.identity, issuer=signer.issuer
            )
        except OSError as error:
            raise PolicyError(
                f"{file}: its signature {_bundle(file).name} cannot be read: {error.strerror}."
            ) from None
        except SignatureError as error:
            raise PolicyError(f"{file}: its signature does not verify: {error}.") from None
