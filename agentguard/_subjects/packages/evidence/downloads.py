"""Package files: streamed to the cache, checked against their hash, and inspected once."""

import hashlib
import io
import zipfile
from contextlib import suppress
from pathlib import Path

from agentguard._core import AgentGuardError
from agentguard._core.policy.packages import Packages
from agentguard._subjects.packages.evidence.archives import (
    BROKEN,
    MAX_METADATA,
    ArchiveError,
    Contents,
    Metadata,
    inspect,
    parse_metadata,
    wheel_metadata,
)
from agentguard._subjects.packages.evidence.cache import Cache
from agentguard._subjects.packages.evidence.fetch import MIB, Fetcher, FetchError
from agentguard._subjects.packages.evidence.pages import File

SMALL = MIB
"""A wheel up to this size is fetched whole even for its metadata, since it will probably be chosen."""
_AS_STORED = {"accept-encoding": "identity"}


class HashError(AgentGuardError):
    """A file is not the one that was expected."""


class Downloads:
    """Fetches package files, and reads their contents and metadata."""

    def __init__(self, settings: Packages, fetcher: Fetcher, cache: Cache) -> None:
        self._max_download = settings.max_download_mb * MIB
        self._max_unpacked = settings.max_unpacked_mb * MIB
        self._fetcher = fetcher
        self._cache = cache
        self._inspected: dict[File, Contents] = {}

    def download(self, file: File, expected: str | None) -> tuple[Path, str]:
        """Fetch a file into the cache, and return its path and sha256. Raises `HashError` on a mismatch."""
        listed = file.other_hashes
        digests = {kind: hashlib.new(kind, usedforsecurity=False) for kind in ("sha256", *listed)}
        with self._cache.draft() as draft:
            request = self._fetcher.open(
                file.url, file.index, self._max_download, headers=_AS_STORED, download=True
            )
            with request as response, draft.open("wb") as out:
                for chunk in response.chunks:
                    out.write(chunk)
                    for digest in digests.values():
                        digest.update(chunk)
            sha256 = digests["sha256"].hexdigest()
            for kind, wanted in {**listed, "sha256": expected or sha256}.items():
                if (found := digests[kind].hexdigest()) != wanted:
                    raise HashError(
                        f"{file.filename} from {file.index.label} has {kind} {found}, not {wanted}"
                    )
            return self._cache.keep(draft, sha256), sha256

    def contents(self, file: File) -> Contents:
        """What a file holds. It is downloaded unless that is cached."""
        if known := self._known(file):
            return known
        path, sha256 = self.download(file, file.sha256)
        self._inspected[file] = contents = inspect(path, file, sha256, self._max_unpacked)
        self._cache.put(self._key("contents", file), contents.model_dump_json().encode())
        return contents

    def metadata(self, file: File) -> Metadata:
        """A file's requirements. A resolver may try many versions, so a large wheel is not fetched for it."""
        if known := self._known(file):
            return known.metadata
        if file.tags is not None and file.sha256 and (file.size is None or file.size > SMALL):
            key = self._key("metadata", file)
            if cached := self._cache.get(key, ages=False):
                return Metadata.model_validate_json(cached)
            with suppress(FetchError, ArchiveError, *BROKEN):  # The whole file will name the cause.
                if metadata := self._peek(file):
                    self._cache.put(key, metadata.model_dump_json().encode())
                    return metadata
        return self.contents(file).metadata

    def _peek(self, file: File) -> Metadata | None:
        """A wheel's metadata from its index's metadata file or by range requests, if either is on offer."""
        if file.has_metadata:
            with self._fetcher.open(f"{file.url}.metadata", file.index, MAX_METADATA) as response:
                return parse_metadata(b"".join(response.chunks), file)
        if file.size is None or file.url.startswith("file:"):
            return None
        with zipfile.ZipFile(_RemoteFile(file, file.size, self._fetcher)) as archive:
            return wheel_metadata(archive, file)

    def _known(self, file: File) -> Contents | None:
        """A file's contents, if it was inspected before."""
        if file not in self._inspected and file.sha256:
            cached = self._cache.get(self._key("contents", file), ages=False)
            if cached:
                self._inspected[file] = Contents.model_validate_json(cached)
        return self._inspected.get(file)

    def _key(self, kind: str, file: File) -> str:
        return (
            f"{kind} {file.index.url} {file.filename} {file.sha256} {self._max_download} {self._max_unpacked}"
        )


class _RemoteFile(io.RawIOBase):
    """A file on a server, read in ranges. A wheel keeps its metadata near its end, so one is often enough."""

    WINDOW = MIB // 4

    def __init__(self, file: File, size: int, fetcher: Fetcher) -> None:
        self._file = file
        self._size = size
        self._fetcher = fetcher
        self._position = self._start = 0
        self._window = b""

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        end = self._size if size < 0 else min(self._size, self._position + size)
        if not self._start <= self._position <= end <= self._start + len(self._window):
            self._start = max(0, min(self._position, self._size - self.WINDOW))
            last = min(self._size, max(end, self._start + self.WINDOW)) - 1
            headers = _AS_STORED | {"range": f"bytes={self._start}-{last}"}
            with self._fetcher.open(
                self._file.url, self._file.index, MAX_METADATA, headers=headers
            ) as response:
                if response.status != 206:
                    raise FetchError(self._file.url, "does not serve ranges")
                self._window = b"".join(response.chunks)
        content = self._window[self._position - self._start : end - self._start]
        self._position += len(content)
        return content
