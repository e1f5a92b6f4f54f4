"""Follows lists, pipelines, branches and loops. Every branch counts as one that may run."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

from agentguard._subjects.shell.reader import nodes
from agentguard._subjects.shell.reader.expansion import Expander
from agentguard._subjects.shell.reader.limits import Budget, LimitError
from agentguard._subjects.shell.reader.model import Command, Span, Word, joined, origins_of
from agentguard._subjects.shell.reader.paths import UNKNOWN
from agentguard._subjects.shell.reader.state import ShellState, directories

_MAX_UNROLLED = 64
_MAX_ROUNDS = 16


class Branches(NamedTuple):
    """The shell's state if a command succeeds and if it fails. None where that cannot happen."""

    ok: ShellState | None
    failed: ShellState | None


@dataclass(frozen=True, slots=True)
class Frame:
    """What a command takes over from the commands around it."""

    stdin: Word | None = None
    parent: Command | None = None
    host: str | None = None
    span: Span = (0, 0)
    embedded: bool = False
    expanding: frozenset[str] = frozenset()
    """The aliases, functions and files that are being followed."""


def merged(*states: ShellState | None) -> ShellState | None:
    """What is certain in all of the states that can be reached, or None if none can."""
    reachable = [state for state in states if state is not None]
    return reduce(ShellState.merge, reachable) if reachable else None


class Control(Expander):
    """The layer of the reader that follows compound commands. The subclass runs simple commands."""

    def __init__(self, state: ShellState, budget: Budget) -> None:
        super().__init__(state, budget)
        self.frame = Frame()
        self.output: list[Word] = []
        self.jumps: list[ShellState] = []
        """The states in which `break`, `continue` or `return` left the innermost loop or function."""

    @abstractmethod
    def simple(self, node: nodes.Simple) -> Branches: ...

    @abstractmethod
    def redirected(self, node: nodes.Redirected) -> Branches: ...

    @contextmanager
    def within(self, **changes: Any) -> Iterator[None]:
        """Change fields of the frame for the length of the block."""
        outer = self.frame
        self.frame = replace(outer, **changes)
        yield
        self.frame = outer

    @contextmanager
    def captured(self) -> Iterator[list[Word]]:
        """Collect what is printed inside the block, and keep it from the outer output."""
        outer, self.output = self.output, []
        yield self.output
        self.output = outer

    @contextmanager
    def subshell(self) -> Iterator[None]:
        """Undo what the block does to the shell, but not what it does to the disk."""
        outer, jumps = self.state, len(self.jumps)
        yield
        self.state = outer.with_disk_of(self.state)
        del self.jumps[jumps:]

    @contextmanager
    def _perhaps(self) -> Iterator[None]:
        """Make the block's output unknown, since it is not known whether its commands run."""
        with self.captured() as output:
            yield
        if any(word.text for word in output):
            self.output.append(Word(UNKNOWN, origins_of(output)))

    def either(self) -> Branches:
        """The outcome of a command that may succeed or fail in the present state."""
        return Branches(self.state, self.state)

    def run(self, node: nodes.Node) -> Branches:
        """Follow a node, and leave `state` at what holds whether it succeeds or fails."""
        self.budget.spend()
        outcome = self._dispatch(node)
        self.state = merged(*outcome) or self.state
        return outcome

    def _dispatch(self, node: nodes.Node) -> Branches:
        match node:
            case nodes.Simple():
                return self.simple(node)
            case nodes.Redirected():
                return self.redirected(node)
            case nodes.Block():
                return self._block(node)
            case nodes.Chain():
                return self._chain(node)
            case nodes.Pipeline():
                self._pipeline(node)
            case nodes.Negation():
                entry, outcome = self.state, self.run(node.body)
                return Branches(_after_failure(outcome, entry), outcome.ok)
            case nodes.Conditional():
                with self._perhaps():
                    self._conditional(node)
            case nodes.Choice():
                with self._perhaps():
                    self._choice(node)
            case nodes.Loop():
                self._loop(node)
            case nodes.Function():
                self._define(node)
        return self.either()

    def _block(self, block: nodes.Block) -> Branches:
        if block.isolated:
            with self.subshell():
                self._block(nodes.Block(block.body))
            return self.either()
        outcome = Branches(self.state, None)
        for node in block.body:
            outcome = self.run(node)
        return outcome

    def _chain(self, chain: nodes.Chain) -> Branches:
        entry = self.state
        outcome = self.run(chain.first)
        for operator, node in chain.rest:
            if operator == "&&":
                self.state = outcome.ok or self.state
                following = self.run(node)
                outcome = Branches(following.ok, merged(outcome.failed, following.failed))
            else:
                self.state = _after_failure(outcome, entry) or self.state
                with self._perhaps():
                    following = self.run(node)
                outcome = Branches(merged(outcome.ok, following.ok), following.failed)
        return outcome

    def _pipeline(self, pipeline: nodes.Pipeline) -> None:
        stream = self.frame.stdin
        for stage in pipeline.stages:
            with self.subshell(), self.within(stdin=stream), self.captured() as output:
                self.run(stage)
            stream = joined(output, "")
        self.output += output

    def _conditional(self, node: nodes.Conditional) -> None:
        ends: list[ShellState | None] = []
        otherwise: ShellState | None = self.state
        for condition, body in node.branches:
            entry = self.state = otherwise or self.state
            tested = self.run(condition)
            self.state = tested.ok or self.state
            ends += self.run(body)
            otherwise = _after_failure(tested, entry)
        self.state = merged(*ends, otherwise) or self.state

    def _choice(self, node: nodes.Choice) -> None:
        self.run(node.words)
        for body in node.bodies:
            entry = self.state
            self.state = merged(entry, *self.run(body)) or entry

    def _loop(self, loop: nodes.Loop) -> None:
        name = loop.variable
        values = list(self.variable("@")) if loop.values is None else []
        values += [word for token in loop.values or () for word in self.fields(token.parts)]
        if len(values) > _MAX_UNROLLED:
            values = [Word(UNKNOWN, origins_of(values))]
        jumps = len(self.jumps)
        if not name:
            self._repeat(loop.body)
        for value in values if name else ():
            self.state = self.state.assign(name, value)
            if value.known and not value.pattern:
                self.run(loop.body)
                self.state = merged(self.state, *self.jumps[jumps:]) or self.state
            else:
                self._repeat(loop.body)

    def _repeat(self, body: nodes.Block) -> None:
        """Follow a body until one more round would teach nothing new."""
        with self._perhaps():
            for _ in range(_MAX_ROUNDS):
                entry, jumps = self.state, len(self.jumps)
                self.run(body)
                self.state = merged(entry, self.state, *self.jumps[jumps:]) or entry
                if self.state == entry:
                    return
        raise LimitError(f"a loop still changes the shell after {_MAX_ROUNDS} rounds")

    def _define(self, function: nodes.Function) -> None:
        self.state = replace(self.state, functions={**self.state.functions, function.name: (function,)})
        if function.name == "command_not_found_handle":
            with self.subshell():
                self.run(function.body)


def _after_failure(outcome: Branches, entry: ShellState) -> ShellState | None:
    """The state in which a failed command leaves the shell.

    A `cd` is taken to succeed, except on a branch that the script keeps for failure.
    """
    if outcome.failed is None or outcome.failed.cwds == entry.cwds:
        return outcome.failed
    return replace(outcome.failed, cwds=directories(*outcome.failed.cwds, *entry.cwds))
