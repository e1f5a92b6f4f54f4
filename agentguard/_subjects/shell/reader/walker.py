"""Follows each command into what it starts: functions, aliases, wrappers, nested shells and interpreters."""

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import replace

from agentguard._subjects.shell.reader import disk, syntax
from agentguard._subjects.shell.reader.builtins import BUILTINS, activate
from agentguard._subjects.shell.reader.changes import changes, links
from agentguard._subjects.shell.reader.commands import Commands
from agentguard._subjects.shell.reader.control import Branches, merged
from agentguard._subjects.shell.reader.embedded import shell_in
from agentguard._subjects.shell.reader.installs import is_installer
from agentguard._subjects.shell.reader.interpreters import (
    ProgramInput,
    is_python,
    language_of,
    program_inputs,
    python_target,
)
from agentguard._subjects.shell.reader.limits import Budget
from agentguard._subjects.shell.reader.model import (
    Change,
    Code,
    Command,
    Problem,
    Send,
    Word,
    joined,
    origins_of,
)
from agentguard._subjects.shell.reader.network import transfer
from agentguard._subjects.shell.reader.output import printed
from agentguard._subjects.shell.reader.paths import UNKNOWN
from agentguard._subjects.shell.reader.programs import guessed_command, is_familiar
from agentguard._subjects.shell.reader.state import ShellState, Value, directories
from agentguard._subjects.shell.reader.wrappers import Launch, launches

_SAME_SHELL = ("command", "builtin")


class Reader(Commands):
    """Follows one script, and collects its commands, changes, sends, code and problems."""

    def __init__(self, state: ShellState) -> None:
        super().__init__(state, Budget())
        self.commands: list[Command] = []
        self.changes: list[Change] = []
        self.sends: list[Send] = []
        self.code: list[Code] = []
        self.problems: list[Problem] = []
        self._locals: list[dict[str, Value | None]] = []
        self._earlier_functions = {function for bodies in state.functions.values() for function in bodies}

    def read(self, text: str) -> None:
        """Follow the script's own text."""
        self.run(syntax.parse(text, self.budget, own=True))

    def follow(self, text: Word) -> None:
        outer, self.hidden = self.hidden, text.origins
        with self.budget, self.within(embedded=True):
            self.run(syntax.parse(text.text, self.budget))
        self.hidden = outer

    def opaque(self, reason: str, command: Command | None = None) -> None:
        self.problems.append(Problem("opaque", reason, command))

    def localize(self, name: str) -> None:
        if self._locals:
            self._locals[-1].setdefault(name, self.state.variables.get(name))

    def record(self, change: Change) -> None:
        """Note a change, apply it to the remembered files, and note any program text that it writes."""
        self.budget.spend()
        self.changes.append(change)
        self.state = disk.apply(change, self.state)
        content = change.content
        if content and content.text.strip(UNKNOWN) and (language := language_of(change.path, content.text)):
            self.code.append(Code(language, content, change.command, runs=False, path=change.path))

    def execute(self, command: Command, assigned: dict[str, Word]) -> Branches:
        name = command.argv[0].text if command.argv else ""
        in_shell = command.parent is self.frame.parent
        defined = in_shell and (name in self.state.functions or name in self.state.aliases)
        command = replace(command, defined=True) if defined else command
        self.budget.spend(len(command.argv))
        self.commands.append(command)
        with self.budget, self.within(parent=command, stdin=command.stdin, host=command.host):
            if defined:
                self._with_assignments(assigned, command, definition=True)
                if not is_familiar(command.program):
                    return self.either()
            # The definition may not be in force, so the program of that name counts as well.
            if name in ("eval", "source", ".", "trap"):
                self._with_assignments(assigned, command, definition=False)
            elif name in ("exit", "return", "break", "continue") and not defined:
                if name != "exit":
                    self.jumps.append(self.state)
                return Branches(None, None)
            else:
                self._program(command)
        return self.either()

    def _with_assignments(self, assigned: dict[str, Word], command: Command, definition: bool) -> None:
        """Run something inside this shell, with the assignments before it in force meanwhile."""
        before = self.state
        for name, value in assigned.items():
            self.state = replace(self.state.assign(name, value), exported=self.state.exported | {name})
        if definition:
            self._definition(command)
        else:
            self._in_this_shell(command)
        self._restore({name: before.variables.get(name) for name in assigned})

    def _restore(self, saved: dict[str, Value | None]) -> None:
        """Give variables their saved values back. None means that the script had not set one."""
        if saved:
            variables = {**self.state.variables, **saved}
            kept = {name: value for name, value in variables.items() if value is not None}
            self.state = replace(self.state, variables=kept)

    def _definition(self, command: Command) -> None:
        """Follow each alias and function that the command's name may stand for."""
        name, entry = command.argv[0].text, self.state
        ends = []
        for text in () if f"alias {name}" in self.frame.expanding else entry.aliases.get(name, ()):
            self.state = entry
            # After an alias that ends in a blank, the next word may be an alias too.
            args = [word.with_text(shlex.quote(word.text)) for word in command.args]
            if text.endswith(" ") and args and args[0].text in entry.aliases:
                args[0] = Word(entry.aliases[args[0].text][0])
            with self.within(expanding=self.frame.expanding | {f"alias {name}"}):
                self.follow(joined([Word(text), *args]))
            ends.append(self.state)
        for function in entry.functions.get(name, ()):
            self.state = entry.assign("@", *command.args)
            self._locals.append({"@": entry.variables.get("@")})
            jumps = len(self.jumps)
            with self.within(embedded=self.frame.embedded or function in self._earlier_functions):
                self.run(function.body)
            self.state = merged(self.state, *self.jumps[jumps:]) or self.state
            del self.jumps[jumps:]
            self._restore(self._locals.pop())
            ends.append(self.state)
        self.state = merged(*ends) or entry

    def _in_this_shell(self, command: Command) -> None:
        """Follow `eval`, `trap` or `source`."""
        args = command.args[1:] if command.args[:1] == (Word("--"),) else command.args
        if not args:
            return
        if command.program == "eval":
            self._shell_text(joined(args), command)
        elif command.program == "trap":
            if not args[0].text.startswith("-"):
                with self.subshell(), self.captured():
                    self._shell_text(args[0], command)
        elif content := self._script_file(args[0], command):
            self._shell_text(content, command)
        elif (path := command.paths(args[0].text)[0]).endswith("/bin/activate"):
            self.state = activate(path.removesuffix("/bin/activate"), self.state)

    def _shell_text(self, text: Word, command: Command) -> None:
        """Note text that is run as shell, and follow it."""
        self.code.append(Code("shell", text, command))
        computed = sorted(origin.name for origin in text.origins if origin.kind == "computed")
        if computed and not text.known:
            self.opaque(f"what `{computed[0]}` prints is run as shell text", command)
        self.follow(text)

    def _script_file(self, name: Word, command: Command) -> Word | None:
        """A script's content if commands wrote it. One that was there before is run like any program."""
        content = disk.written(name.text, command, self.state)
        if content is None or content.text.strip(UNKNOWN) or _is_downloaded(content):
            return content
        streamed = name.text in disk.STANDARD_INPUT or name.text.startswith("/dev/fd/")
        from_file = any(
            redirect.mode == "read" and redirect.descriptor == 0 for redirect in command.redirects
        )
        paths = command.paths(name.text)
        made_here = any(change.path in paths and change.command.redirects for change in self.changes)
        piped = any(redirect.target.text.startswith("/dev/fd/") for redirect in command.redirects)
        return content if (streamed and (piped or not from_file)) or made_here else None

    def _program(self, command: Command) -> None:
        """Work out what a builtin or a program prints, sends, changes and starts."""
        if UNKNOWN in command.program and not _is_some_script(command):
            self.opaque("the name of a program cannot be worked out", command)
        if command.argv and (builtin := BUILTINS.get(command.argv[0].text)):
            self.state = builtin(command, self.state)
        if command.program == "exec" and not command.args and command.stdin:
            self._exec_input(command)
        started = launches(command) or self._indirect(command)
        inputs = program_inputs(command) or self._own_file(command)
        if not started or command.program in ("find", "ssh", "git"):
            self.output.append(printed(command, self.state))
        if traffic := transfer(command):
            files = [disk.read(name, command, self.state) for name in traffic.uploads if name]
            data, login = origins_of([*traffic.sent, *files]), origins_of(traffic.login)
            self.sends.append(Send(tuple(traffic.hosts), command, data, login))
        for change in list(changes(command, self.state)):
            self.record(change)
        self.state = links(command, self.state)
        for launch in started:
            self._launch(launch, command)
        for program_input in () if started else inputs:
            self._run_input(program_input, command)

    def _exec_input(self, command: Command) -> None:
        """After `exec <<< text`, a shell that is started later reads that text."""
        if command.stdin and command.stdin.known and command.stdin.text:
            self.opaque("`exec` replaces the input of the commands after it", command)

    def _indirect(self, command: Command) -> list[Launch]:
        """What the command starts as a Python module, through a link, or as an unknown wrapper."""
        if is_python(command.program):
            target = python_target(command)
            if target and target[0].text == UNKNOWN:
                self.opaque("what Python is to run cannot be worked out", command)
            return [Launch(target)] if target and is_installer(posixpath.basename(target[0].text)) else []
        if self.state.links and command.argv and "/" in command.argv[0].text:
            path = command.paths(command.argv[0].text)[0]
            if (target_path := disk.follow_links(path, self.state)) != path:
                return [Launch([Word(target_path), *command.args])]
        guessed = guessed_command(command)
        return [Launch(guessed)] if guessed else []

    def _own_file(self, command: Command) -> list[ProgramInput]:
        """The program's own text, if it is a file that an earlier command wrote."""
        if not (self.state.files and command.argv):
            return []
        name = command.argv[0]
        if "/" not in name.text:
            on_path = [path for path in self.state.files if path.endswith(f"bin/{name.text}")]
            name = Word(on_path[-1] if on_path else "")
        if not name.text or not (content := disk.written(name.text, command, self.state)):
            return []
        default = "shell" if content.text.strip(UNKNOWN) else "binary"
        language = language_of(name.text, content.text) or default
        return [ProgramInput(language, file=name, args=command.args)]

    def _launch(self, launch: Launch, outer: Command) -> None:
        """Follow a command that the wrapper `outer` starts."""
        cwds = directories(*outer.paths(launch.cwd.text)) if launch.cwd else outer.cwds
        env = {**({} if launch.host else outer.env), **launch.env}
        stdin = None if outer.program == "xargs" else outer.stdin
        inner = replace(outer, cwds=cwds, env=env, stdin=stdin, host=launch.host or outer.host, defined=False)
        if launch.script:
            self._new_shell(launch.script, (), inner)
        elif launch.argv:
            inner = replace(inner, argv=tuple(launch.argv), parent=outer, redirects=())
            if outer.program in _SAME_SHELL:
                with self.within(parent=None):
                    self.execute(inner, {})
            else:
                with self.subshell(), self.within(parent=None):
                    self.execute(inner, {})

    def _new_shell(self, text: Word, args: Sequence[Word], command: Command) -> None:
        """Follow text in a child shell, which inherits the command's directory and environment."""
        with (
            self.subshell(),
            self.within(host=command.host, stdin=None if text is command.stdin else command.stdin),
        ):
            variables: dict[str, Value] = {name: (value,) for name, value in command.env.items()}
            self.state = replace(
                self.state.restarted(),
                cwds=command.cwds,
                variables={**variables, "@": tuple(args)},
                exported=frozenset(variables),
                functions=self.state.functions,
            )
            self._shell_text(text, command)

    def _run_input(self, program_input: ProgramInput, command: Command) -> None:
        """Follow the program text that a shell, an interpreter or a database is given."""
        content = program_input.text or (
            self._script_file(program_input.file, command) if program_input.file else None
        )
        path = (
            command.paths(program_input.file.text)[0]
            if program_input.file and program_input.file.text != "-"
            else None
        )
        if content is None or path in self.frame.expanding:
            return
        if program_input.language == "shell":
            with self.within(expanding=self.frame.expanding | {path} if path else self.frame.expanding):
                self._new_shell(content, program_input.args, command)
            return
        code = Code(program_input.language, content, command, path=path, dialect=program_input.dialect)
        self.code.append(code)
        for text in shell_in(code):
            with self.captured():
                self._new_shell(content.with_text(text), (), command)


def _is_some_script(command: Command) -> bool:
    """Whether the command runs one of a folder's files with nothing to act on.

    That is no more opaque than a script that is named.
    """
    name = command.argv[0].text
    in_folder = "/" in name and not any(
        path.startswith(UNKNOWN) or "bin" in path for path in command.paths(name)
    )
    # A loop over a listing passes the listing on as input.
    fed = command.stdin and any(f"/{UNKNOWN}" not in line for line in command.stdin.text.splitlines())
    return in_folder and not command.args and not fed


def _is_downloaded(content: Word) -> bool:
    return any(origin.kind == "download" for origin in content.origins)
