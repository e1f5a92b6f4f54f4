"""Starts a process, and stops it at its limits."""

import contextlib
import hashlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from select import POLLIN, poll
from typing import Self

from agentguard._confine.staging import MAX_BYTES
from agentguard._policy.contracts import Contract

MAX_OUTPUT = 256 << 20
LOGS = ("stdout", "stderr", "trace")

_TICK_MS = 50


class Feed:
    """Copies input through a pipe. Given the caller's own descriptor, a run could reopen it for writing."""

    def __init__(self, source: bytes | int) -> None:
        self.digest = hashlib.sha256()
        self.reader, self._writer = os.pipe()
        self._thread = threading.Thread(target=self._copy, args=(source,), daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.reader)
        self._thread.join(1)

    def _copy(self, source: bytes | int) -> None:
        with contextlib.suppress(OSError), os.fdopen(self._writer, "wb") as pipe:
            for chunk in [source] if isinstance(source, bytes) else self._chunks(source):
                self.digest.update(chunk)
                pipe.write(chunk)
                pipe.flush()

    def _chunks(self, source: int) -> Iterator[bytes]:
        """Read until the input ends or the run does, since an inherited pipe may never be closed."""
        waiter = poll()
        waiter.register(source, POLLIN)
        waiter.register(self._writer, 0)
        while self._writer not in dict(waiter.poll()) and (chunk := os.read(source, 1 << 16)):
            yield chunk


def supervise(
    argv: Sequence[str], contract: Contract, folder: Path, stdin: int, pass_fds: Sequence[int]
) -> tuple[int, str | None]:
    """Run with the output in `folder`. Return the exit status and the limit that was reached, if any."""
    limits = f'ulimit -c 0; ulimit -d {contract.memory_mb * 1024}; ulimit -f {MAX_BYTES // 512}; exec "$@"'
    with (folder / "stdout").open("ab") as stdout, (folder / "stderr").open("ab") as stderr:
        process = subprocess.Popen(
            ["/bin/sh", "-c", limits, "sh", *argv],
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            env={},
            pass_fds=pass_fds,
            start_new_session=True,
        )
    try:
        with _undertaker(process.pid):
            limit = _watch(process.pid, contract, folder)
    finally:
        _stop(process)
    return (process.returncode if process.returncode >= 0 else 128 - process.returncode), limit


@contextlib.contextmanager
def _undertaker(group: int) -> Iterator[None]:
    """Should this process be killed, its end of a pipe closes, and a waiting shell ends the run."""
    command = ["/bin/sh", "-c", f"read _; kill -s KILL -- -{group}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env={}, start_new_session=True) as shell:
        try:
            yield
        finally:
            shell.kill()


def _watch(pid: int, contract: Contract, folder: Path) -> str | None:
    seconds = contract.timeout.total_seconds()
    deadline = time.monotonic() + seconds
    exited = os.pidfd_open(pid)
    try:
        waiter = poll()
        waiter.register(exited)
        while True:
            done = waiter.poll(_TICK_MS)
            if sum(path.stat().st_size for name in LOGS if (path := folder / name).exists()) > MAX_OUTPUT:
                return f"{MAX_OUTPUT >> 20} MB of output and trace"
            if done:
                return None
            if time.monotonic() > deadline:
                return f"{seconds:g} s"
            if sum(map(_memory_kb, _family(pid)[1:])) > contract.memory_mb * 1024:
                return f"{contract.memory_mb} MB of memory"
    finally:
        os.close(exited)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Kill bwrap, whose death empties the sandbox. strace then writes out its log and ends."""
    if process.poll() is None:
        for launcher in _family(process.pid)[1:2]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(launcher, signal.SIGKILL)
        try:
            process.wait(2)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _family(pid: int) -> list[int]:
    """A process and all below it, parents first."""
    family = [pid]
    for member in family:
        with contextlib.suppress(OSError):
            for task in Path(f"/proc/{member}/task").iterdir():
                family += map(int, (task / "children").read_bytes().split())
    return family


def _memory_kb(pid: int) -> int:
    """The kernel's limit is per process and leaves out shared memory, so the total is watched too."""
    with contextlib.suppress(OSError):
        lines = Path(f"/proc/{pid}/status").read_bytes().splitlines()
        return sum(int(line.split()[1]) for line in lines if line.startswith((b"RssAnon", b"RssShmem")))
    return 0
