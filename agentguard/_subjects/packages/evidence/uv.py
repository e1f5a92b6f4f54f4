"""Running uv, with nothing of its ambient configuration."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from uv import find_uv_bin

from agentguard._core import AgentGuardError
from agentguard._core.text import printable
from agentguard._subjects.packages.evidence.urls import redact


class UvError(AgentGuardError):
    """uv failed. The message is its own."""


def run_uv(arguments: Sequence[str], folder: Path, timeout: float | None) -> str:
    """Run uv and return its output, or raise `UvError`.

    Only the arguments say where packages come from, and its cache is never trusted.
    """
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("UV_", "PIP_"))}
    bypass = ",".join(filter(None, ["127.0.0.1", os.environ.get("NO_PROXY") or os.environ.get("no_proxy")]))
    environment |= {"NO_PROXY": bypass, "no_proxy": bypass, "UV_HTTP_TIMEOUT": "600", "UV_NO_WRAP": "1"}
    isolation = ["--no-config", "--no-cache", "--no-python-downloads", "--no-progress", "--color=never"]
    try:
        done = subprocess.run(
            [find_uv_bin(), *isolation, *arguments],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError("uv did not finish in time (`packages.deadline`)") from None
    if done.returncode:
        words = re.sub("[\u00d7\u2500-\u257f\u25b6]", " ", done.stderr).split()
        raise UvError(printable(redact(" ".join(words)))[:1500])
    return done.stdout
