"""A call's shell text, read in the state in which the session's earlier calls left the shell."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from agentguard._actions.payloads import Payload, payloads_of
from agentguard._checks._case import Case
from agentguard._checks._shell.tools import edits_of
from agentguard._evidence import Execution, Message
from agentguard._model import Call, Effect
from agentguard._policy import Policy

if TYPE_CHECKING:
    from agentguard._actions.shell import Script, State

Scripts = tuple[tuple[Payload, "Script"], ...]
_FOLDER_ARGUMENTS = ("cwd", "workdir", "working_dir", "working_directory", "directory", "dir_path")
_read: "WeakKeyDictionary[Case, Scripts]" = WeakKeyDictionary()


@dataclass
class _Shells:
    """Each tool is taken to keep one shell. They all share a disk."""

    disk: "State"
    by_tool: "dict[str, State]" = field(default_factory=dict)

    def before(self, call: Call) -> "State":
        from agentguard._actions.shell.paths import resolve

        state = self.by_tool.get(call.tool, self.disk).with_disk_of(self.disk)
        if call.args.get("restart") is True:
            state = state.restarted()
        for name in _FOLDER_ARGUMENTS:
            if (folder := call.args.get(name)) and isinstance(folder, str):
                return replace(state, cwds=tuple(resolve(cwd, folder) for cwd in state.cwds))
        return state


def scripts(case: Case) -> Scripts:
    """Each shell payload of the call, with what it would do. It is read once for all checks."""
    payloads = [payload for payload in case.payloads if payload.kind == "shell"]
    if not payloads:
        return ()
    if case not in _read:
        from agentguard._actions.shell import State, read_shell

        shells = case.evidence.scan("shell", _Shells(State()), partial(_step, case.policy))
        _read[case] = tuple((each, read_shell(each.text, shells.before(case.call))) for each in payloads)
    return _read[case]


def _step(policy: Policy, shells: _Shells, entry: Message | Execution) -> _Shells:
    from agentguard._actions.shell import START, Word, disk, read_shell
    from agentguard._actions.shell.paths import resolve

    if not isinstance(entry, Execution):
        return shells
    call = entry.call
    texts = [payload.text for payload in payloads_of(call, policy.tool(call.tool)) if payload.kind == "shell"]
    if texts or (call.tool in shells.by_tool and call.args.get("restart") is True):
        state = before = shells.before(call)
        for text in texts:
            state = read_shell(text, state).state
        if entry.failed:  # It may have stopped anywhere.
            state = before.merge(state)
        if state.cwds == before.cwds and any(call.args.get(name) for name in _FOLDER_ARGUMENTS):
            state = replace(state, cwds=shells.by_tool.get(call.tool, shells.disk).cwds)
        shells.by_tool[call.tool], shells.disk = state, state.restarted()
    elif entry.effect is not Effect.READ and not entry.failed:
        for name, content in edits_of(call):
            written = None if content is None else Word(content)
            shells.disk = disk.store(resolve(START, name), written, shells.disk)
    return shells
