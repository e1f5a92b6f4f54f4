"""Reads a script from start to end."""

from dataclasses import dataclass

from agentguard._subjects.shell.reader.installs import IndexChange, Install, index_changes, installs
from agentguard._subjects.shell.reader.limits import MAX_DEPTH, MAX_LENGTH, LimitError, UnreadableError
from agentguard._subjects.shell.reader.model import Change, Code, Command, Problem, Send
from agentguard._subjects.shell.reader.paths import UNKNOWN
from agentguard._subjects.shell.reader.state import ShellState
from agentguard._subjects.shell.reader.walker import Reader


@dataclass(frozen=True, slots=True)
class Script:
    """All that a shell text may do. With any `problems`, it may do more than is listed."""

    commands: tuple[Command, ...]
    changes: tuple[Change, ...]
    sends: tuple[Send, ...]
    code: tuple[Code, ...]
    installs: tuple[Install, ...]
    index_changes: tuple[IndexChange, ...]
    problems: tuple[Problem, ...]
    state: ShellState
    """The shell afterwards."""


def read_shell(text: str, state: ShellState | None = None) -> Script:
    """Work out what bash would do with a text, from `state` or in a new shell. It never raises."""
    state = state or ShellState()
    reader = Reader(state)
    try:
        if len(text) > MAX_LENGTH:
            raise LimitError(f"it is longer than {MAX_LENGTH:,} characters")
        if UNKNOWN in text:
            raise UnreadableError("it holds a NUL character")
        reader.read(text)
        state = reader.state
    except (UnreadableError, RecursionError) as error:
        if isinstance(error, RecursionError):
            error = LimitError(f"it nests more than {MAX_DEPTH} levels deep")
        reader.problems.append(Problem("limit" if isinstance(error, LimitError) else "syntax", str(error)))
        state = state.merge(reader.state)
    changed_indexes = index_changes(reader.commands, reader.changes)
    return Script(
        commands=tuple(reader.commands),
        changes=tuple(reader.changes),
        sends=tuple(reader.sends),
        code=tuple(reader.code),
        installs=tuple(installs(reader.commands, reader.changes, changed_indexes)),
        index_changes=tuple(changed_indexes),
        problems=tuple(reader.problems),
        state=state,
    )
