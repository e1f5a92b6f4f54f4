"""The system call filter, for what namespaces leave open.

A forbidden call raises SIGSYS. Returning an error would be gentler, but the kernel would then skip the
tracer, and the attempt would go unseen.
"""

import errno
import functools
import platform
import struct

MACHINES = ("x86_64", "aarch64")
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
_NUMBERS = {
    "add_key": (248, 217),
    "bpf": (321, 280),
    "chroot": (161, 51),
    "clone": (56, 220),
    "clone3": (435, 435),
    "fork": (57, None),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "mount": (165, 40),
    "open_by_handle_at": (304, 265),
    "perf_event_open": (298, 241),
    "pidfd_getfd": (438, 438),
    "pivot_root": (155, 41),
    "prctl": (157, 167),
    "process_vm_writev": (311, 271),
    "ptrace": (101, 117),
    "request_key": (249, 218),
    "seccomp": (317, 277),
    "setns": (308, 268),
    "socket": (41, 198),
    "socketpair": (53, 199),
    "unshare": (272, 97),
    "userfaultfd": (323, 282),
    "vfork": (58, None),
}
_NEVER = (
    *("add_key", "keyctl", "request_key", "bpf", "ptrace", "process_vm_writev", "pidfd_getfd", "seccomp"),
    *("chroot", "mount", "pivot_root", "setns", "unshare", "open_by_handle_at"),
)
# Libraries try these and fall back to calls that can be filtered and traced.
_ABSENT = ("clone3", "io_uring_setup", "perf_event_open", "userfaultfd")
_FIRST_UNREVIEWED = 452  # fchmodat2 and later: an older strace cannot decode them.

_CLONE_THREAD = 0x00010000
_CLONE_UNTRACED_OR_NEWUSER = 0x00800000 | 0x10000000
_PR_SET_SECCOMP = 22
_AF_UNIX, _AF_INET, _AF_INET6, _AF_NETLINK = 1, 2, 10, 16
_SOCK_DGRAM_OR_RAW = 2  # The bit that these two types have, and stream and seqpacket lack.

_EQUALS, _AT_LEAST, _HAS_BIT = 0x15, 0x35, 0x45

Code = list[bytes]


def _op(code: int, value: int, if_true: int = 0, if_false: int = 0) -> Code:
    """One BPF instruction."""
    return [struct.pack("HBBI", code, if_true, if_false, value)]


def _when(test: int, value: int, then: Code) -> Code:
    """Code that runs `then` if a test of the loaded value holds, and skips it otherwise."""
    return _op(test, value, 0, len(then)) + then


def _unless(test: int, value: int, then: Code) -> Code:
    """Code that runs `then` if a test of the loaded value fails, and skips it otherwise."""
    return _op(test, value, len(then), 0) + then


_NUMBER, _ARCH, _FIRST_ARGUMENT, _SECOND_ARGUMENT = (_op(0x20, offset) for offset in (0, 4, 16, 24))
_ALLOW, _TRAP, _NO_SUCH_CALL = (_op(0x06, action) for action in (0x7FFF0000, 0x30000, 0x50000 | errno.ENOSYS))


@functools.cache
def program(*, network: bool, processes: bool) -> bytes:
    """The filter as classic BPF, in the form that `bwrap --seccomp` reads."""
    rules = dict.fromkeys(_NEVER, _TRAP) | dict.fromkeys(_ABSENT, _NO_SUCH_CALL)
    rules["prctl"] = _FIRST_ARGUMENT + _when(_EQUALS, _PR_SET_SECCOMP, _TRAP) + _ALLOW
    clone = _FIRST_ARGUMENT + _when(_HAS_BIT, _CLONE_UNTRACED_OR_NEWUSER, _TRAP)
    if not processes:
        rules["fork"] = rules["vfork"] = _TRAP
        clone += _unless(_HAS_BIT, _CLONE_THREAD, _TRAP)
    rules["clone"] = clone + _ALLOW
    if not network:
        rules["socket"] = rules["socketpair"] = _sockets_that_stay_inside()

    machine = MACHINES.index(platform.machine())
    code = _ARCH + _unless(_EQUALS, _AUDIT_ARCH[machine], _TRAP) + _NUMBER
    code += _when(_AT_LEAST, _FIRST_UNREVIEWED, _NO_SUCH_CALL)
    for name, rule in rules.items():
        if (number := _NUMBERS[name][machine]) is not None:
            code += _when(_EQUALS, number, rule)
    return b"".join(code + _ALLOW)


def _sockets_that_stay_inside() -> Code:
    """The rule that allows only sockets that cannot reach the host.

    A network namespace holds internet sockets in, but a Unix datagram can reach any socket file.
    """
    code = list(_FIRST_ARGUMENT)
    for family in (_AF_INET, _AF_INET6, _AF_NETLINK):
        code += _when(_EQUALS, family, _ALLOW)
    code += _unless(_EQUALS, _AF_UNIX, _TRAP)
    return code + _SECOND_ARGUMENT + _when(_HAS_BIT, _SOCK_DGRAM_OR_RAW, _TRAP) + _ALLOW
