"""Files of recorded runs. The format is told from each record's shape, so one file may mix several."""

import itertools
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from agentguard._core import InputError, Json, ToolSpec
from agentguard._core.definitions import read_definition
from agentguard._replay.traces.files import Report, records
from agentguard._replay.traces.formats import Defaults, read_run
from agentguard._replay.traces.logs import Sessions, is_audit_record
from agentguard._replay.traces.messages import is_message
from agentguard._replay.traces.trace import Batch, Entry, Exchange, Log, Trace, Transcript

__all__ = ["Batch", "Entry", "Exchange", "Log", "Trace", "Transcript", "read_runs", "read_tools"]


def _refuse(problem: str) -> None:
    raise InputError(problem)


def read_runs(
    paths: Iterable[str | os.PathLike[str]], *, tools: Iterable[ToolSpec] = (), report: Report = _refuse
) -> Iterator[Trace]:
    """The runs in these files and folders, one at a time. The sessions of audit logs come last.

    `tools` stand in where a run defines no tool of that name. `report` hears of each broken record, and
    if it returns, the rest is still read.
    """
    defaults = Defaults(time.time(), {spec.name: spec for spec in tools})
    with closing(Sessions()) as sessions:
        for path in _files(paths):
            for line, record in _regrouped(records(path, report)):
                try:
                    if is_audit_record(record):
                        sessions.add(record, path, line)
                    else:
                        yield read_run(record, f"{path}:{line}", defaults)
                except InputError as problem:
                    report(f"{path}:{line}: {problem}")
        yield from sessions.traces()


def read_tools(path: str | os.PathLike[str]) -> list[ToolSpec]:
    """The definitions in a file: a list of them, one a line, or an MCP server's `{"tools": [...]}`."""
    specs: list[ToolSpec] = []
    for line, record in records(Path(path), _refuse):
        listed = record.get("tools", record) if isinstance(record, dict) else record
        try:
            specs += map(read_definition, listed if isinstance(listed, list) else [listed])
        except InputError as problem:
            raise InputError(f"{path}:{line}: {problem}") from None
    return specs


def _files(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The paths, with each folder replaced by the JSON files in it."""
    files = []
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: no such file.")
        inside = (file for file in path.rglob("*.json*") if file.is_file())
        files += sorted(inside) if path.is_dir() else [path]
    return files


def _is_bare_message(record: Json) -> bool:
    return is_message(record) and not is_audit_record(record)


def _regrouped(found: Iterable[tuple[int, Json]]) -> Iterator[tuple[int, Json]]:
    """One run or audit record each: bare messages are joined, and lists of runs are split."""
    for bare, group in itertools.groupby(found, lambda numbered: _is_bare_message(numbered[1])):
        if bare:
            lines, messages = zip(*group, strict=True)
            yield lines[0], {"messages": list(messages)}
            continue
        for line, record in group:
            match record:
                case [first, *_] if is_message(first):
                    yield line, {"messages": record}
                case [dict() | list(), *_]:
                    yield from ((line, {"messages": run} if isinstance(run, list) else run) for run in record)
                case {"simulations": list(runs)}:
                    yield from ((line, {**record, "simulations": [run]}) for run in runs)
                case _:
                    yield line, record
