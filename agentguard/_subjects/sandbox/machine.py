"""Whether this host can confine, and what to do if it cannot."""

import functools
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass

from agentguard._core import AgentGuardError
from agentguard._subjects.sandbox import seccomp

ISOLATE = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
TRACE = ("-f", "--seccomp-bpf", "-qq")
PATIENCE = 30
"""The seconds that the test of one requirement may take."""
UNCONFINED = "This host cannot confine code. Under `unsafe_run_unconfined`, nothing is enforced or observed."

_NAMESPACE_FIX = (
    "Allow unprivileged user namespaces: set the sysctl user.max_user_namespaces above 0; on Ubuntu 24.04"
    " and later, load an AppArmor profile that gives bwrap `userns`; in a container, use a seccomp and"
    " AppArmor profile that permits namespaces and mounts, with /proc unmasked."
)
_TRACE_FIX = (
    "Use strace 5.3 or later, allow ptrace (kernel.yama.ptrace_scope at most 1), and do not run agentguard"
    " under another tracer."
)


class CannotConfineError(AgentGuardError):
    """The code did not run, because this host cannot hold it to a contract."""

    def __init__(self, reason: str | None) -> None:
        super().__init__(
            f"This host cannot confine code, so nothing ran ({reason}). `agentguard doctor` tells how to fix it."
        )


@dataclass(frozen=True, slots=True)
class HostRequirement:
    """One thing that confinement needs from the host."""

    name: str
    ok: bool
    detail: str
    fix: str = ""


def programs() -> tuple[str, str] | None:
    """The paths of bwrap and strace, on a system where they can work."""
    bwrap, strace = shutil.which("bwrap"), shutil.which("strace")
    return (bwrap, strace) if bwrap and strace and _system().ok else None


def requirements() -> list[HostRequirement]:
    """Try each requirement for real. Those that depend on a failed one are left out."""
    found = [_system()]
    if found[0].ok:
        found += [_program("bubblewrap", "bwrap"), _program("strace", "strace")]
    if paths := programs():
        bwrap, strace = paths
        sandbox = (bwrap, *ISOLATE, "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev")
        found.append(_attempt("user namespaces", (*sandbox, "/bin/sh", "-c", ":"), _NAMESPACE_FIX))
        found.append(
            _attempt("tracing", (strace, *TRACE, "-e", "trace=chdir", "/bin/sh", "-c", ":"), _TRACE_FIX)
        )
    return found


def obstacle() -> str | None:
    """Why this host cannot confine, or None if it can."""
    failed = [f"{item.name}: {item.detail}" for item in requirements() if not item.ok]
    return "; ".join(failed) or None


def _system() -> HostRequirement:
    ok = sys.platform == "linux" and platform.machine() in seccomp.MACHINES
    fix = "" if ok else "Run agentguard in a Linux virtual machine (WSL 2 on Windows), on x86-64 or ARM64."
    return HostRequirement("system", ok, f"{sys.platform} on {platform.machine()}", fix)


def _program(package: str, name: str) -> HostRequirement:
    if path := shutil.which(name):
        return HostRequirement(package, True, path)
    fix = f"Install it: `apt-get install {package}`, `dnf install {package}` or `conda install {package}`."
    return HostRequirement(package, False, f"`{name}` is not on the PATH", fix)


@functools.cache
def _attempt(name: str, command: tuple[str, ...], fix: str) -> HostRequirement:
    """Run a command to see whether a requirement is met. The answer stands for the life of the process."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE, env={}
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return HostRequirement(name, False, str(error), fix)
    if done.returncode == 0:
        return HostRequirement(name, True, "available")
    complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return HostRequirement(name, False, complaint or f"exit status {done.returncode}", fix)
