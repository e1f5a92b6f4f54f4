"""The file system as a confined run sees it.

Its root is a scratch folder. The system, the command's code and the paths to read are mounted into it
read-only, and the paths to write are copies. Nothing else of the host exists there, so no write can reach
the host, whether or not the tracer notices it.
"""

import os
import shutil
from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path

from agentguard._core import InputError
from agentguard._core.policy.contracts import Contract
from agentguard._subjects.sandbox.paths import enclosing, links, upwards
from agentguard._subjects.sandbox.runtime import Runtime
from agentguard._subjects.sandbox.staging import Staging

SCRATCH = "/.scratch"

_KERNEL = ("/proc", "/dev", "/sys")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SYSTEM_SETTINGS = ("/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types", "/etc/os-release")
_PROGRAM_SETTINGS = ("/etc/alternatives", "/etc/fonts")
_NETWORK_SETTINGS = (
    *("/etc/resolv.conf", "/etc/hosts", "/etc/services", "/etc/protocols", "/etc/ssl/cert.pem"),
    *("/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates"),
)
_NOT_SYSTEM = ("/usr/src", "/usr/app", "/usr/local/src", "/usr/local/app", "/usr/local/etc", "/usr/local/var")
_SMALL_FILE = 1 << 20


class Zone(Enum):
    """What a path is to a confined run, which decides whether it may be read or written."""

    SYSTEM = auto()
    CODE = auto()
    READ = auto()
    WRITE = auto()
    SCRATCH = auto()
    HIDDEN = auto()


_READ_ONLY = (Zone.SYSTEM, Zone.CODE, Zone.READ)


class SandboxRoot:
    """Builds the root in `folder`, and says to which zone a path belongs."""

    def __init__(self, folder: str, contract: Contract, runtime: Runtime, cwd: Path) -> None:
        self._folder = folder
        self._zones = {SCRATCH: Zone.SCRATCH, "/dev/shm": Zone.SCRATCH} | dict.fromkeys(_KERNEL, Zone.SYSTEM)
        self._links: dict[str, str] = {}
        self._mounts: dict[str, str] = {}
        self.reads = self._locate(_readable(contract.read))
        self.writes = self._locate(contract.write)
        self.listable = set(self._locate([cwd, *runtime.searched]))
        self._assign_zones(contract, runtime)

        installed = [path for path, zone in self._zones.items() if zone is Zone.CODE]
        self.staging = Staging(folder, self.writes, skip=[*installed, os.path.dirname(folder)])
        self._plan_mounts()
        for path in (*self.listable, SCRATCH):
            if os.path.isdir(path) or path == SCRATCH:
                os.makedirs(folder + path, exist_ok=True)
        self._add_accounts()
        for link, target in self._links.items():
            if not os.path.lexists(folder + link):
                os.makedirs(os.path.dirname(folder + link), exist_ok=True)
                os.symlink(target, folder + link)

    def zone(self, path: str) -> Zone:
        return self._zones.get(enclosing(path, self._zones) or "", Zone.HIDDEN)

    def arguments(self) -> list[str]:
        """The root as options of bwrap."""
        words = ["--bind", self._folder, "/", "--proc", "/proc", "--dev", "/dev"]
        for path, source in sorted(self._mounts.items()):
            words += ["--ro-bind" if source == path else "--bind", source, path]
        return words

    def _locate(self, paths: Iterable[Path | str]) -> list[str]:
        """Real paths. The links that lead to them are kept, so that the names given still work."""
        found = []
        for path in map(str, paths):
            on_the_way = dict(links(os.path.join(os.getcwd(), path)))
            self._links |= on_the_way
            found.append(os.path.realpath(path) if on_the_way else os.path.abspath(path))
        return list(dict.fromkeys(found))

    def _assign_zones(self, contract: Contract, runtime: Runtime) -> None:
        """Give each visible path its zone. The contract's grants come last, and so win."""
        system = [*_SYSTEM, *_SYSTEM_SETTINGS, *_PROGRAM_SETTINGS, *_NETWORK_SETTINGS * contract.network]
        self._zones |= dict.fromkeys(self._locate(filter(os.path.exists, system)), Zone.SYSTEM)
        self._zones |= {path: Zone.HIDDEN for path in _NOT_SYSTEM if _has_entries(path)}
        for path in self._locate(filter(os.path.exists, runtime.installed)):
            if self.zone(path) is Zone.HIDDEN:
                self._zones[path] = Zone.CODE
        for path in self._locate(filter(os.path.exists, runtime.sources)):
            if self.zone(path) is Zone.HIDDEN and not enclosing(path, self.writes):
                self._zones[path] = Zone.CODE
        for path in self.reads:
            if not enclosing(path, self.writes) and not enclosing(path, _KERNEL):
                self._zones[path] = Zone.READ
        for path in self.writes:
            if path == "/" or enclosing(path, _KERNEL):
                raise InputError(f"{path} cannot be granted for writing. Name the folder that is needed.")
            self._zones[path] = Zone.WRITE

    def _plan_mounts(self) -> None:
        """Make each path appear in the root as its zone demands."""
        for path, zone in sorted(self._zones.items()):
            if zone in _READ_ONLY and not enclosing(path, _KERNEL) and not self._is_mounted(path):
                self._show(path)
            elif zone is Zone.HIDDEN or (zone is Zone.WRITE and os.path.isdir(path)):
                self._open_up(path)
            elif zone is Zone.WRITE:
                self._open_folder_of(path)

    def _is_mounted(self, path: str) -> bool:
        """Whether a path lies in a read-only mount of the host."""
        mount = enclosing(path, self._mounts)
        return mount is not None and self._mounts[mount] == mount

    def _show(self, path: str) -> None:
        """Make a path readable. A small file is copied, since a mount costs far more."""
        copy = self._folder + path
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        if os.path.islink(path):
            self._links[path] = os.readlink(path)
        elif os.path.isfile(path) and os.path.getsize(path) <= _SMALL_FILE and os.access(path, os.R_OK):
            shutil.copy2(path, copy)
        elif os.path.isfile(path) or os.path.isdir(path):
            self._mounts[path] = path

    def _open_up(self, folder: str) -> None:
        """Let the scratch root show through a read-only mount."""
        os.makedirs(self._folder + folder, exist_ok=True)
        if self._is_mounted(folder):
            self._mounts[folder] = self._folder + folder

    def _open_folder_of(self, path: str) -> None:
        """Make the folder of `path` writable, so that it can be created or replaced.

        Readable neighbours stay in sight.
        """
        folder = next((above for above in upwards(os.path.dirname(path)) if os.path.isdir(above)), "/")
        self.listable.add(folder)
        if self._is_mounted(folder):
            self._open_up(folder)
            for entry in os.scandir(folder):
                if self.zone(entry.path) in _READ_ONLY and entry.path not in self._mounts:
                    self._show(entry.path)

    def _add_accounts(self) -> None:
        """Give the C library an account database that holds the current user alone."""
        user, group = os.getuid(), os.getgid()
        name = "user" if user else "root"
        lines = {"passwd": f"{name}:x:{user}:{group}::{Path.home()}:/bin/sh", "group": f"{name}:x:{group}:"}
        os.makedirs(f"{self._folder}/etc", exist_ok=True)
        for file, line in lines.items():
            if self.zone(f"/etc/{file}") is Zone.HIDDEN:
                Path(self._folder, "etc", file).write_text(f"{line}\n", encoding="utf-8")


def _readable(paths: Iterable[Path]) -> list[Path]:
    """The paths to mount for reading. The root cannot be mounted over, so it stands for all that it holds."""
    return [entry for path in paths for entry in (path.iterdir() if path == Path("/") else [path])]


def _has_entries(folder: str) -> bool:
    return os.path.isdir(folder) and (not os.access(folder, os.R_OK) or bool(os.listdir(folder)))
