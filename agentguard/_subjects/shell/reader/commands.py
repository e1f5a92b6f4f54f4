"""Turns the tokens of a simple command into a `Command`: assignments, arguments and redirections."""

import hashlib
import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from agentguard._subjects.shell.reader import disk, nodes
from agentguard._subjects.shell.reader.builtins import DECLARATIONS
from agentguard._subjects.shell.reader.changes import change
from agentguard._subjects.shell.reader.control import Branches, Control
from agentguard._subjects.shell.reader.model import Change, Command, Redirect, Send, Word, joined, origins_of
from agentguard._subjects.shell.reader.network import socket_host
from agentguard._subjects.shell.reader.nodes import Array, Parts, Substitution, Text, Token, bare
from agentguard._subjects.shell.reader.paths import UNKNOWN
from agentguard._subjects.shell.reader.state import Value

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\[.*?\])?(\+?)=", re.ASCII | re.DOTALL)
_SUBSCRIPT_WITH_COMMAND = re.compile(r"\w\[[^\]\n]{0,200}(\$\(|`)")
_EVALUATES_SUBSCRIPTS = frozenset(["let", "test", "[", "printf", "read", "unset", *DECLARATIONS])
_HOOKS = ("PROMPT_COMMAND", "PS0", "PS1", "PS4")


class Commands(Control):
    """The layer of the reader that builds each simple command.

    The subclass works out what a finished `Command` does.
    """

    sends: list[Send]

    @abstractmethod
    def execute(self, command: Command, assigned: dict[str, Word]) -> Branches:
        """Follow a finished command. `assigned` holds the assignments that stand before the command."""

    @abstractmethod
    def follow(self, text: Word) -> None:
        """Read text as commands of this shell."""

    @abstractmethod
    def record(self, change: Change) -> None: ...

    @abstractmethod
    def localize(self, name: str) -> None:
        """Have a variable restored when the current function returns."""

    def simple(self, node: nodes.Simple) -> Branches:
        tokens = node.tokens
        span = node.span if node.span and not self.frame.embedded else self.frame.span
        words = [token.parts for token in tokens if not token.operator]
        count = next((at for at, parts in enumerate(words) if not _assignment(parts)), len(words))
        with self.within(span=span):
            argv = self._arguments(words[count:])
            before = self.state
            assigned = dict(self._assign(parts) for parts in words[:count])
            env = self.state.environment | assigned
            if argv:
                self.state = before.with_disk_of(self.state)
            files = self.state.files
            pipes = {w.text: files[w.text] for w in argv if w.text.startswith("/dev/fd/") and w.text in files}
            command = replace(self._bare_command(), argv=tuple(argv), env=env, pipes=pipes)
            command = self._redirect(command, [token for token in tokens if token.operator])
            with self._output_of(command, tokens):
                outcome = self.execute(command, assigned) if argv or command.redirects else self.either()
        if outcome.ok is None:
            return outcome
        substitutes = any(not isinstance(part, Text) for parts in words for part in parts)
        cannot_fail = not command.redirects and (command.program == "export" or not (argv or substitutes))
        return Branches(self.state, None if cannot_fail else self.state)

    def redirected(self, node: nodes.Redirected) -> Branches:
        command = self._redirect(self._bare_command(), node.redirects)
        with self._output_of(command, node.redirects), self.within(stdin=command.stdin):
            self.run(node.body)
        return self.either()

    def substitute(self, substitution: Substitution) -> Word:
        stdin = self.frame.stdin
        if substitution.opener == ">(":
            stdin = Word(UNKNOWN, origins_of([stdin]))
        with self.budget, self.subshell(), self.within(stdin=stdin), self.captured() as output:
            self.run(substitution.body)
        content = joined(output, "")
        match substitution.body.body:
            case [nodes.Simple([Token(operator="<") as token])]:
                content = disk.read(self.string(token.parts).text, self._bare_command(), self.state)
        if substitution.opener == "$(":
            return content.with_text(content.text.rstrip("\n"))
        # Named after its content, so that each round of a loop gives the same state.
        digest = hashlib.sha256(ascii((content.text, sorted(content.origins))).encode()).hexdigest()
        path = f"/dev/fd/{digest[:16]}"
        self.state = replace(self.state, files={**self.state.files, path: content})
        return content.with_text(path)

    def _bare_command(self) -> Command:
        """A command with no arguments, in the present directory and frame."""
        frame = self.frame
        return Command((), self.state.cwds, {}, (), frame.stdin, frame.parent, frame.host, frame.span)

    def _arguments(self, words: list[Parts]) -> list[Word]:
        """Expand words into arguments. The assignments of `export` and its kin are made on the way."""
        argv: list[Word] = []
        for parts in words:
            declares = bool(argv) and argv[0].text in DECLARATIONS
            if declares and (name := _assignment(parts)):
                self._declare(argv[0].text, name[1])
                _, value = self._assign(parts)
                argv.append(value.with_text(f"{name[1]}={value.text}"))
                continue
            fields = self.fields(parts)
            for field in fields if declares else ():
                name = _ASSIGNMENT.match(field.text)
                self._declare(argv[0].text, name[1] if name else field.text)
                if name:
                    self._store(name[1], (field.with_text(field.text[name.end() :]),))
            argv += fields
        if argv and argv[0].text in _EVALUATES_SUBSCRIPTS:
            if argv[0].text != "printf":
                self._check_subscripts(argv[1:])
            elif argv[1:2] == [Word("-v")]:
                self._check_subscripts(argv[1:3])
        return argv

    def _declare(self, program: str, name: str) -> None:
        """Make a variable local, if the declaring builtin does so."""
        if program in ("local", "declare", "typeset"):
            self.localize(name)

    def _assign(self, parts: Parts) -> tuple[str, Word]:
        """Make an assignment, and return its name and value."""
        head = _assignment(parts)
        assert head is not None
        name, subscript, appends = head.groups()
        first = parts[0]
        value: Value
        if subscript or not isinstance(first, Text):
            value = (Word(UNKNOWN, origins_of([self.string(parts), *self.variable(name)])),)
        elif isinstance(array := parts[-1], Array):
            items = [word for item in array.items for word in self.fields(item)]
            keyed = any(word.text.startswith("[") for word in items)
            value = (Word(UNKNOWN, origins_of(items)),) if keyed else tuple(items)
            value = (*self.state.variables.get(name, ()), *value) if appends else value
        else:
            word = self.string((Text(first.text[head.end() :]), *parts[1:]))
            value = (joined([*self.variable(name)[:1], word], ""),) if appends else (word,)
        self.budget.spend(len(value), sum(len(word.text) for word in value))
        self._store(name, value)
        return name, joined(value)

    def _store(self, name: str, value: Value) -> None:
        """Set a variable, and follow its text if the shell would run it, as it does `PROMPT_COMMAND`."""
        self._check_subscripts(list(value))
        self.state = self.state.assign(name, *value)
        if name in _HOOKS and value and name not in self.frame.expanding:
            text = value[0].text.replace(UNKNOWN, ":")
            with self.subshell(), self.captured(), self.within(expanding=self.frame.expanding | {name}):
                self.follow(value[0].with_text(text if name == "PROMPT_COMMAND" else f": <<END\n{text}\nEND"))

    def _check_subscripts(self, words: list[Word]) -> None:
        """Note a problem if a word has an array subscript with a command in it."""
        if any(_SUBSCRIPT_WITH_COMMAND.search(word.text) for word in words):
            self.opaque("a quoted array subscript holds a command, which arithmetic would run")

    def _redirect(self, command: Command, tokens: list[Token]) -> Command:
        """The command with its redirections, and with the input that they give it."""
        if not tokens:
            return command
        stdin, redirects = command.stdin, []
        for token in tokens:
            operator = token.operator
            descriptor = (0 if operator[0] == "<" else 1) if token.descriptor is None else token.descriptor
            if operator.startswith("<<"):
                content = self.string(token.parts)
                content = joined([content, Word("\n")], "") if operator == "<<<" else content
            else:
                target = joined(self.fields(token.parts))
                if operator.endswith("&") and (target.text == "-" or target.text.rstrip("-").isdecimal()):
                    content = Word(UNKNOWN, origins_of([stdin]))
                else:
                    reads = operator in ("<", "<&")
                    adds = operator.endswith(">>") or operator == "<>"
                    mode = "read" if reads else "append" if adds else "write"
                    redirects.append(Redirect(mode, target, descriptor))  # type: ignore[arg-type]
                    content = disk.read(target.text, command, self.state) if operator[0] == "<" else target
            if descriptor == 0:
                stdin = content
            elif operator[0] == "<" and operator != "<&":
                self.state = replace(self.state, files={**self.state.files, f"/dev/fd/{descriptor}": content})
        return replace(command, redirects=tuple(redirects), stdin=stdin)

    @contextmanager
    def _output_of(self, command: Command, tokens: list[Token]) -> Iterator[None]:
        """Send what is printed inside the block where the redirections say."""
        with self.captured() as output:
            yield
        content = joined(output, "")
        self.budget.spend(0, len(content.text))
        for redirect in command.redirects:
            if redirect.mode != "read":
                if host := socket_host(redirect.target.text):
                    self.sends.append(Send((host,), command, content.origins))
                written = content if redirect.descriptor == 1 else content.with_text(UNKNOWN)
                for found in change(
                    redirect.mode, redirect.target.text, command, self.state, content=written
                ):
                    self.record(found)
        diverts = [token for token in tokens if ">" in token.operator and token.descriptor in (None, 1)]
        if not diverts:
            self.output.append(content)
        elif any(
            token.operator == ">&" or "/dev/std" in (bare(token.parts) or "/dev/std") for token in diverts
        ):
            # Another descriptor may lead back to the same pipe.
            self.output.append(content.with_text(UNKNOWN))


def _assignment(parts: Parts) -> re.Match[str] | None:
    """Match the start of `name=`, `name+=` or `name[index]=`."""
    if not parts or not isinstance(parts[0], Text) or parts[0].quoted:
        return None
    if "[" not in parts[0].text:
        return _ASSIGNMENT.match(parts[0].text)
    return _ASSIGNMENT.match("".join(p.text if isinstance(p, Text) and not p.quoted else "$" for p in parts))
