"""The audit log: one JSON record per event, written through structlog."""

import logging
import os
from functools import cached_property
from pathlib import Path
from typing import Any

from agentguard._audit.masking import Masker
from agentguard._model import InputError, Json, JsonObject

FORMAT_VERSION = 1
LOGGER = "agentguard.audit"
_CONTENT = ("args", "text", "context", "tool_definition", "answers", "bindings", "findings")
"""The fields that hold other people's data. Those that may label a secret come first."""


def masked(event: JsonObject, masker: Masker) -> dict[str, Json]:
    hidden = {key: masker.mask(event[key]) for key in _CONTENT if key in event}
    if "result" in event:
        hidden["result"] = masker.mask_result(event["result"])
    return {**event, **hidden}


class _AppendingFile:
    """A structlog sink. One write per record keeps the lines of several processes apart."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
        except OSError as error:
            raise InputError(f"the log {path} cannot be written: {error.strerror}.") from None

    def info(self, line: str) -> None:
        with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(line.encode() + b"\n")


class AuditLog:
    """Writes to a file, to a structlog logger, or by default to the standard `agentguard.audit` logger.

    It never configures structlog, which would change the whole process.
    """

    def __init__(self, target: str | os.PathLike[str] | Any | None) -> None:
        self.path = Path(target).absolute() if isinstance(target, str | os.PathLike) else None
        self._given = None if self.path else target
        self._standard = logging.getLogger(LOGGER) if target is None else None
        self._sink = _AppendingFile(self.path) if self.path else self._standard

    @property
    def enabled(self) -> bool:
        return self._standard is None or self._standard.isEnabledFor(logging.INFO)

    def write(self, record: JsonObject) -> None:
        self._logger.info(**record, agentguard=FORMAT_VERSION)

    @cached_property
    def _logger(self) -> Any:
        if self._given is not None:
            return self._given
        import structlog

        renderer = structlog.processors.JSONRenderer()
        return structlog.BoundLogger(self._sink, processors=[renderer], context={})
