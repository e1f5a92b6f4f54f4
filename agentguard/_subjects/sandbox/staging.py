"""Copies of the writable paths, which a run changes in place of the real ones."""

import contextlib
import os
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from agentguard._core import InputError
from agentguard._subjects.sandbox.paths import enclosing, sha256

MAX_FILES = 100_000
MAX_BYTES = 4 << 30

_Entry = tuple[str, os.stat_result]


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder for a run. Before Python 3.11.8, tempfile's own cleanup follows the links that a run leaves."""
    folder = Path(tempfile.mkdtemp(prefix="agentguard-run-")).resolve()
    try:
        yield folder
    finally:
        try:
            shutil.rmtree(folder)
        except (OSError, RecursionError):  # The run locked us out, or nested its folders very deeply.
            subprocess.run(["/bin/sh", "-c", 'chmod -R u+rwx "$0"; rm -rf "$0"', folder], capture_output=True)


class Staging:
    """Copies `paths` to below `root`, and later brings back what changed there."""

    def __init__(self, root: str, paths: Sequence[str], skip: Collection[str]) -> None:
        self._root = root
        self._paths = [path for path in paths if not enclosing(os.path.dirname(path), paths)]
        self._skip = set(skip)
        self.before: dict[str, os.stat_result] = {}
        """The real files as they were when the run began."""
        self._copies: dict[str, tuple[int, ...]] = {}
        for path, status in self._survey().items():
            with contextlib.suppress(FileNotFoundError):  # Others may be at work in the same folder.
                self._copies[path] = self._copy_in(path, status)
                self.before[path] = status
        self._changed: dict[str, os.stat_result] = {}
        self.deleted: list[str] = []

    def _walk(self, root: str) -> Iterator[_Entry]:
        """Files, folders and links, each folder before what it holds. No link is followed."""
        # A run can put a link in the place of a folder above a writable path.
        pending = [path for path in self._paths if _is_direct(root + path)]
        while pending:
            if (path := pending.pop()) in self._skip:
                continue
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                status = os.lstat(root + path)
                if stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK):
                    yield path, status
                if stat.S_ISDIR(status.st_mode):
                    pending += [f"{path}/{name}" for name in os.listdir(root + path)]

    def _survey(self) -> dict[str, os.stat_result]:
        """The status of all that the writable paths hold. Raises `InputError` if that is too much to copy."""
        found, size = {}, 0
        for path, status in self._walk(""):
            found[path] = status
            size += status.st_size
            if len(found) > MAX_FILES or size > MAX_BYTES:
                raise InputError(
                    f"The writable paths hold more than {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB, and a"
                    " confined run works on a copy of them. Grant a smaller folder."
                )
        return found

    def _copy_in(self, path: str, status: os.stat_result) -> tuple[int, ...]:
        """Copy one file, folder or link into the root, and return the copy's signature."""
        copy = self._root + path
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        if stat.S_ISDIR(status.st_mode):
            os.mkdir(copy)
            os.chmod(copy, stat.S_IMODE(status.st_mode) | stat.S_IRWXU)
        else:
            shutil.copy2(path, copy, follow_symlinks=False)
        return _signature(os.lstat(copy))

    def collect(self) -> None:
        """Note what the run changed."""
        kinds = {}
        for path, status in self._walk(self._root):
            kinds[path] = stat.S_IFMT(status.st_mode)
            if self._copies.get(path) != _signature(status):
                self._changed[path] = status
                if not stat.S_ISLNK(status.st_mode):  # The run may have locked us out.
                    os.chmod(self._root + path, stat.S_IRWXU)
        self.deleted = [p for p, old in self.before.items() if kinds.get(p) != stat.S_IFMT(old.st_mode)]

    def outputs(self) -> dict[str, str]:
        """The digest of each file that the run wrote."""
        files = sorted(path for path, status in self._changed.items() if stat.S_ISREG(status.st_mode))
        return {path: sha256(self._root + path) for path in files}

    def escaping_links(self) -> list[str]:
        """New links that lead out of the writable paths. Whoever wrote to one later would write there."""
        escaping = []
        for path, status in self._changed.items():
            if stat.S_ISLNK(status.st_mode):
                staged = os.path.realpath(self._root + path).removeprefix(self._root)
                if not enclosing(staged, self._paths) or not enclosing(os.path.realpath(staged), self._paths):
                    escaping.append(f"{path} -> {os.readlink(self._root + path)}")
        return escaping

    def deliver(self, *, metadata: bool) -> None:
        """Apply the changes to the real paths. Each file is replaced in one step."""
        for path in reversed(self.deleted):
            _check_route(path)
            with contextlib.suppress(FileNotFoundError):
                (os.rmdir if stat.S_ISDIR(self.before[path].st_mode) else os.unlink)(path)
        kept = self.before.keys() - self.deleted
        for path, status in self._changed.items():
            _check_route(path)
            old = self.before[path] if path in kept else None
            mode = stat.S_IMODE(old.st_mode) if old and not metadata else status.st_mode & 0o777
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if not stat.S_ISDIR(status.st_mode):
                self._replace(path, status, old, mode)
            elif old is None or metadata:
                os.makedirs(path, exist_ok=True)
                os.chmod(path, mode | stat.S_IRWXU)

    def _replace(self, path: str, status: os.stat_result, old: os.stat_result | None, mode: int) -> None:
        """Put a staged file or link in the place of the real one, keeping the old file's owner."""
        with tempfile.TemporaryDirectory(prefix=".agentguard-", dir=os.path.dirname(path)) as folder:
            fresh = shutil.copyfile(self._root + path, f"{folder}/new", follow_symlinks=False)
            if stat.S_ISREG(status.st_mode):
                if old:
                    with contextlib.suppress(OSError):  # Only root can give a file away.
                        shutil.copystat(path, fresh)
                        os.chown(fresh, old.st_uid, old.st_gid)
                os.chmod(fresh, mode & ~(stat.S_ISUID | stat.S_ISGID))
                os.utime(fresh, ns=(status.st_atime_ns, status.st_mtime_ns))
            os.replace(fresh, path)


def _signature(status: os.stat_result) -> tuple[int, ...]:
    """The parts of a status that show a change. For a folder that is only its mode."""
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode,)
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _is_direct(path: str) -> bool:
    """Whether no folder above a path is a link."""
    return os.path.realpath(os.path.dirname(path)) == os.path.dirname(path)


def _check_route(path: str) -> None:
    if not _is_direct(path):
        raise InputError(f"A folder above {path} became a link during the run, so it was not written.")
