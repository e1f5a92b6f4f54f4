"""Reads a script from start to end."""

from dataclasses import dataclass

from agentguard._actions.shell.installs import IndexChange, Install, index_changes, installs
from agentguard._actions.shell.limits import MAX_DEPTH, MAX_LENGTH, LimitError, UnreadableError
from agentguard._actions.shell.model import Change, Code, Command, Problem
from agentguard._actions.shell.paths import UNKNOWN, shown
from agentguard._actions.shell.reader import Reader
from agentguard._actions.shell.state import State
from agentguard._model import Json


@dataclass(frozen=True, slots=True)
class Script:
    """All that a shell text may do. With any `problems`, it may do more than is listed."""

    commands: tuple[Command, ...]
    changes: tuple[Change, ...]
    code: tuple[Code, ...]
    installs: tuple[Install, ...]
    index_changes: tuple[IndexChange, ...]
    problems: tuple[Problem, ...]
    state: State
    """The shell afterwards."""

    @property
    def programs(self) -> list[str]:
        """The name of each program that may run, wrappers included. `…` stands for what is not known."""
        found = [shown(command.program) for command in self.commands if command.argv]
        return list(dict.fromkeys([*found, *(shown(UNKNOWN) for _ in self.problems)]))

    def to_json(self) -> dict[str, Json]:
        """What rules see as `shell`."""
        removals = ("delete", "erase", "move")
        return {
            "commands": [command.to_json() for command in self.commands if command.argv],
            "programs": self.programs,
            "writes": _paths([change for change in self.changes if change.kind not in removals]),
            "deletes": _paths([change for change in self.changes if change.kind in removals]),
            "installs": [install.to_json() for install in self.installs],
            "complete": not self.problems,
        }


def _paths(changes: list[Change]) -> list[str]:
    return list(dict.fromkeys(shown(change.path).removeprefix("~+/") for change in changes))


def read_shell(text: str, state: State | None = None) -> Script:
    """Work out what bash would do with a text, from `state` or in a new shell. It never raises."""
    state = state or State()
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
    moved = index_changes(reader.commands, reader.changes)
    return Script(
        commands=tuple(reader.commands),
        changes=tuple(reader.changes),
        code=tuple(reader.code),
        installs=tuple(installs(reader.commands, reader.changes, moved)),
        index_changes=tuple(moved),
        problems=tuple(reader.problems),
        state=state,
    )
