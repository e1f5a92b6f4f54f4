"""The commands that change the shell itself."""

import re
from collections.abc import Callable
from dataclasses import replace

from agentguard._subjects.shell.reader.disk import follow_links
from agentguard._subjects.shell.reader.model import Command, Word, origins_of
from agentguard._subjects.shell.reader.options import names, split
from agentguard._subjects.shell.reader.output import printf
from agentguard._subjects.shell.reader.paths import HOME, UNKNOWN
from agentguard._subjects.shell.reader.state import ShellState, directories

DECLARATIONS = names("export declare typeset local readonly")


def _cd(command: Command, state: ShellState) -> ShellState:
    operands = split(command.args).texts
    if command.program == "pushd":
        state = replace(state, stack=(*state.stack[-15:], state.cwds))
        if not operands or operands[0].startswith("+"):
            operands = [UNKNOWN]
    home = state.variables.get("HOME")
    target = operands[0] if operands else home[0].text if home else HOME
    if state.variables.get("CDPATH") and not target.startswith(("/", ".", "~")):
        target = UNKNOWN
    places = (
        state.previous if target == "-" else [follow_links(path, state) for path in command.paths(target)]
    )
    return replace(state, cwds=directories(*places), previous=state.cwds)


def _popd(command: Command, state: ShellState) -> ShellState:
    if not state.stack:
        return state
    return replace(state, cwds=state.stack[-1], previous=state.cwds, stack=state.stack[:-1])


def _declare(command: Command, state: ShellState) -> ShellState:
    """Apply the attributes of `export`, `declare` and their kin.

    Their assignments were made when the arguments were expanded.
    """
    arguments = split(command.args)
    declared = {re.split(r"[=+\[]", text)[0] for text in arguments.texts}
    if command.program == "export" or arguments.has("-x"):
        withdrawn = command.program == "export" and arguments.has("-n")
        return replace(state, exported=state.exported - declared if withdrawn else state.exported | declared)
    if arguments.has("-n"):
        declared |= {word.text for name in declared for word in state.variables.get(name, ())}
    if arguments.has("-n", "-l", "-u", "-i"):
        state = replace(state, untracked=state.untracked | declared)
        for name in declared:
            state = state.assign(name, *state.variables.get(name, ()))
    return state


def _unset(command: Command, state: ShellState) -> ShellState:
    arguments = split(command.args)
    for name in () if arguments.has("-f") else arguments.texts:
        base, bracket, _ = name.partition("[")
        state = state.assign(base, Word(UNKNOWN)) if bracket else state.assign(name)
    return state


def _alias(command: Command, state: ShellState) -> ShellState:
    definitions = [word.text.partition("=") for word in command.args]
    added = {name: (text,) for name, equals, text in definitions if equals}
    return replace(state, aliases={**state.aliases, **added})


def _hash(command: Command, state: ShellState) -> ShellState:
    """Take `hash -p path name` as an alias."""
    arguments = split(command.args, names("-p"))
    if not (path := arguments.value("-p")):
        return state
    return replace(state, aliases={**state.aliases, **dict.fromkeys(arguments.texts, (path.text,))})


def _set(command: Command, state: ShellState) -> ShellState:
    arguments = split(command.args, names("-o"), stop=True)
    if arguments.has("-a") or Word("allexport") in arguments.values("-o"):
        state = replace(state, exported=state.exported | {"*"})
    if Word("--") in command.args or (arguments.operands and not arguments.verb.startswith("+")):
        state = state.assign("@", *arguments.operands)
    return state


def _shift(command: Command, state: ShellState) -> ShellState:
    count = command.args[0].text if command.args else "1"
    arguments = state.variables.get("@", (Word(UNKNOWN),))
    if not (count.isdecimal() and all(word.known for word in arguments)):
        return state.assign("@", Word(UNKNOWN, origins_of(arguments)))
    return state.assign("@", *arguments[int(count[:9]) :])


def _read(command: Command, state: ShellState) -> ShellState:
    """Set the variables of `read` or `mapfile`.

    A line is unknown, except that each line of a listing of one folder is a name in that folder.
    """
    valued = "-a -d -i -n -N -p -t -u" if command.program == "read" else "-d -n -O -s -u -C -c"
    arguments = split(command.args, names(valued))
    targets = arguments.texts + [word.text for word in arguments.values("-a")] or ["REPLY", "MAPFILE"]
    source = command.stdin or Word(UNKNOWN)
    lines = set(source.text.splitlines())
    is_listing = len(lines) == 1 and len(arguments.texts) == 1 and f"/{UNKNOWN}" in source.text
    line = lines.pop() if is_listing else UNKNOWN
    for name in targets:
        state = state.assign(name, source.with_text(line))
    return state


def _getopts(command: Command, state: ShellState) -> ShellState:
    for name in ["OPTARG", *(word.text for word in command.args[1:2])]:
        state = state.assign(name, Word(UNKNOWN))
    return state


def _printf(command: Command, state: ShellState) -> ShellState:
    """Set the variable of `printf -v`."""
    arguments = split(command.args, names("-v"), stop=True)
    if not (name := arguments.value("-v")):
        return state
    return state.assign(name.text, Word(printf(arguments.texts), origins_of(command.args)))


def activate(folder: str, state: ShellState) -> ShellState:
    """What sourcing a virtual environment's `activate` does."""
    state = state.assign("VIRTUAL_ENV", Word(folder))
    return replace(state, exported=state.exported | {"VIRTUAL_ENV"})


BUILTINS: dict[str, Callable[[Command, ShellState], ShellState]] = {
    **dict.fromkeys(DECLARATIONS, _declare),
    **dict.fromkeys(("read", "mapfile", "readarray"), _read),
    "cd": _cd,
    "pushd": _cd,
    "popd": _popd,
    "unset": _unset,
    "alias": _alias,
    "hash": _hash,
    "set": _set,
    "shift": _shift,
    "getopts": _getopts,
    "printf": _printf,
    "deactivate": lambda _, state: state.assign("VIRTUAL_ENV"),
}
