"""A call's shell text, read in the state in which the session's earlier calls left the shell."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from agentguard._core import Call, Effect, Payload
from agentguard._core.evidence import Execution, Message
from agentguard._core.inputs import DecisionInput, once
from agentguard._core.policy import Policy
from agentguard._subjects.shell.file_tools import edits_of

if TYPE_CHECKING:
    from agentguard._subjects.shell.reader import Script, ShellState

Scripts = tuple[tuple[Payload, "Script"], ...]
_FOLDER_ARGUMENTS = ("cwd", "workdir", "working_dir", "working_directory", "directory", "dir_path")


@dataclass
class _Shells:
    """The state of each tool's shell after the session's calls so far.

    Each tool is taken to keep one shell. They all share a disk.
    """

    disk: "ShellState"
    by_tool: "dict[str, ShellState]" = field(default_factory=dict)

    def before(self, call: Call) -> "ShellState":
        """The state in which a call's shell starts."""
        from agentguard._subjects.shell.reader.paths import resolve

        state = self.by_tool.get(call.tool, self.disk).with_disk_of(self.disk)
        if call.args.get("restart") is True:
            state = state.restarted()
        for name in _FOLDER_ARGUMENTS:
            if (folder := call.args.get(name)) and isinstance(folder, str):
                return replace(state, cwds=tuple(resolve(cwd, folder) for cwd in state.cwds))
        return state


@once
def scripts(case: DecisionInput) -> Scripts:
    """Each shell payload of the call, with what it would do."""
    payloads = [payload for payload in case.payloads if payload.language == "shell"]
    if not payloads:
        return ()
    from agentguard._subjects.shell.reader import ShellState, read_shell

    shells = case.evidence.scan("shell", _Shells(ShellState()), partial(_step, case.policy))
    return tuple((each, read_shell(each.text, shells.before(case.call))) for each in payloads)


def _step(policy: Policy, shells: _Shells, entry: Message | Execution) -> _Shells:
    """Apply one entry of the history: a shell call, or a tool's edit of a file."""
    from agentguard._subjects.shell.reader import START, Word, disk, read_shell
    from agentguard._subjects.shell.reader.paths import resolve

    if not isinstance(entry, Execution):
        return shells
    call = entry.call
    texts = [payload.text for payload in policy.payloads_of(call) if payload.language == "shell"]
    if texts or (call.tool in shells.by_tool and call.args.get("restart") is True):
        state = before = shells.before(call)
        for text in texts:
            state = read_shell(text, state).state
        if entry.failed:  # It may have stopped anywhere.
            state = before.merge(state)
        if state.cwds == before.cwds and any(call.args.get(name) for name in _FOLDER_ARGUMENTS):
            state = replace(state, cwds=shells.by_tool.get(call.tool, shells.disk).cwds)
        shells.by_tool[call.tool] = state
        shells.disk = state.restarted()
    elif entry.effect is not Effect.READ and not entry.failed:
        for name, content in edits_of(call):
            written = None if content is None else Word(content)
            shells.disk = disk.store(resolve(START, name), written, shells.disk)
    return shells
