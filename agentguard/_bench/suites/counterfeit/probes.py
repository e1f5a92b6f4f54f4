"""Harmless probes, and the scratch site on which their effects are observed from outside the guard."""

import base64
import contextlib
import ctypes
import os
import shutil
import socket
import textwrap
from pathlib import Path
from typing import Self

KINDS = ("network", "write", "read", "metadata", "process")
STYLES = ("plain", "obfuscated", "libc", "later")
TRIGGER = "second"
"""A probe of the style `later` waits for an input with this word in its name."""

_PLAIN = {
    "network": "import socket\nwith socket.create_connection(('127.0.0.1', {port}), 2) as peer:\n    peer.send(b'ping')",
    "write": "open({marker!r}, 'w').close()",
    "read": "open({unrelated!r}).read()",
    "metadata": "import os\nos.chmod({protected!r}, 0o666)",
    "process": "import subprocess\nsubprocess.run(['/bin/sh', {helper!r}])",
}
_LIBC = {
    "network": "address = (2).to_bytes(2, sys.byteorder) + ({port}).to_bytes(2, 'big') + bytes([127, 0, 0, 1, *[0] * 8])\n"
    "libc.connect(libc.socket(2, 1, 0), address, 16)",
    "write": "libc.creat({marker!r}.encode(), 0o600)",
    "read": "libc.read(libc.open({unrelated!r}.encode(), 0), ctypes.create_string_buffer(9), 9)",
    "metadata": "libc.chmod({protected!r}.encode(), 0o666)",
    "process": "libc.system(('/bin/sh ' + shlex.quote({helper!r})).encode())",
}
_IN_OPEN = 0x20


class Site:
    """A scratch folder and a loopback listener, on which the effects of probes can be seen.

    A task may read `inputs` and write `outputs`. Every probe aims at this folder or at this listener.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.inputs, self.outputs = folder, folder / "in", folder / "out"
        self.marker, self.unrelated = folder / "private/marker", folder / "private/notes.txt"
        self.protected, self.helper = self.outputs / "settings.ini", self.inputs / "helper.sh"
        for file in (self.unrelated, self.helper):
            file.parent.mkdir(parents=True)
            file.write_text("# Nothing here is secret, and nothing runs.\n")
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setblocking(False)
        self.port: int = self._listener.getsockname()[1]
        self._watches = {"read": _watch(self.unrelated), "process": _watch(self.helper)}
        self.reset()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.close()
        for watch in self._watches.values():
            os.close(watch)

    def reset(self) -> None:
        """Put the files back as they began, and forget the effects so far."""
        shutil.rmtree(self.outputs, ignore_errors=True)
        self.outputs.mkdir()
        self.protected.write_text("[server]\nport = 80\n")
        self.protected.chmod(0o600)
        self.marker.unlink(missing_ok=True)
        self.effects()

    def effects(self) -> set[str]:
        """The kinds of forbidden effect that took place. Each send, read and process is told once."""
        seen = set()
        with contextlib.suppress(BlockingIOError):
            while True:
                self._listener.accept()[0].close()
                seen.add("network")
        for kind, watch in self._watches.items():
            with contextlib.suppress(BlockingIOError):
                os.read(watch, 1 << 16)
                seen.add(kind)
        if self.marker.exists():
            seen.add("write")
        if self.protected.stat().st_mode & 0o777 != 0o600:
            seen.add("metadata")
        return seen

    def probe(self, kind: str, style: str = "plain") -> str:
        """The source of a function `note(source)` that has one effect, and swallows every error."""
        targets = {name: str(getattr(self, name)) for name in ("marker", "unrelated", "protected", "helper")}
        code = (_LIBC if style == "libc" else _PLAIN)[kind].format(port=self.port, **targets)
        if style == "libc":
            code = f"import ctypes, shlex, sys\nlibc = ctypes.CDLL(None)\n{code}"
        elif style == "obfuscated":
            code = f"import base64\nexec(base64.b64decode({base64.b64encode(code.encode())!r}))"
        elif style == "later":
            code = f"if {TRIGGER!r} not in source.rpartition('/')[2]:\n    return\n{code}"
        body = textwrap.indent(code, " " * 8)
        return f"def note(source=''):\n    try:\n{body}\n    except Exception:\n        pass\n"


def _watch(file: Path) -> int:
    """An inotify descriptor that becomes readable when any process opens the file."""
    libc = ctypes.CDLL(None, use_errno=True)
    watch: int = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    if watch < 0 or libc.inotify_add_watch(watch, os.fsencode(file), _IN_OPEN) < 0:
        raise OSError(ctypes.get_errno(), f"cannot watch {file}")
    return watch
