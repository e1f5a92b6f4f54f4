"""Model calls under a cap. Each reply is saved as it comes, so a job that is run again resumes."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from agentguard._core import InputError
from agentguard._core.data import canonical
from agentguard._guard.loading import load_model
from agentguard._runtime.chat.replies import Prompt

_HEADER = b'{"agentguard_replies": 1}\n'


class CapReached(Exception):
    """The job needs one more model call than it may make."""


class Replies:
    """Asks models, and keeps each reply in a file so that no prompt is paid for twice."""

    def __init__(self, path: Path, cap: int) -> None:
        self.calls = 0
        self._path, self._cap = path, cap
        self._saved: dict[str, str] = {}
        content = path.read_bytes() if path.exists() else b""
        if not content:
            path.write_bytes(_HEADER)
        elif not content.startswith(_HEADER):
            raise InputError(f"{path}: is not a file of replies that this release reads. Move it away.")
        for line in content.splitlines()[1:]:
            with suppress(ValueError, TypeError):  # A line that an interruption cut short is asked again.
                key, reply = json.loads(line)
                self._saved[key] = reply

    def ask(self, model: str, prompt: Prompt, seed: int) -> str:
        """The saved reply, or else a new one. Raises `CapReached` if no more calls may be made."""
        key = hashlib.sha256(canonical([model, prompt, seed]).encode()).hexdigest()
        if key not in self._saved:
            if self.calls >= self._cap:
                raise CapReached
            self.calls += 1
            self._saved[key] = str(load_model(model).invoke(prompt).text)
            with self._path.open("a", encoding="utf-8") as file:
                file.write(f"\n{json.dumps([key, self._saved[key]])}")
        return self._saved[key]
