"""The shapes that a parsed script is made of, before anything is expanded."""

from dataclasses import dataclass
from typing import TypeAlias

from agentguard._subjects.shell.reader.model import Span


@dataclass(frozen=True, slots=True)
class Text:
    """Literal characters in a word."""

    text: str
    quoted: bool = False


@dataclass(frozen=True, slots=True)
class Parameter:
    """`$name`, or `${<prefix>name[index]<operator>operand}`."""

    name: str
    quoted: bool
    prefix: str = ""
    index: "Parts" = ()
    operator: str = ""
    operand: "Parts" = ()


@dataclass(frozen=True, slots=True)
class Substitution:
    """Commands inside a word. `opener` is `$(`, `<(` or `>(`; backquotes count as `$(`."""

    opener: str
    body: "Block"
    quoted: bool = False


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """`$((...))`."""

    parts: "Parts"


@dataclass(frozen=True, slots=True)
class Array:
    """The list in `name=(a b)`."""

    items: "tuple[Parts, ...]"


Part: TypeAlias = Text | Parameter | Substitution | Arithmetic | Array
Parts: TypeAlias = tuple[Part, ...]


@dataclass(frozen=True, slots=True)
class Token:
    """A word or a redirection."""

    parts: Parts
    """The word, a redirection's target or a here-document's body."""
    operator: str = ""
    descriptor: int | None = None


@dataclass(frozen=True, slots=True)
class Simple:
    """A simple command: assignments, words and redirections."""

    tokens: list[Token]
    span: Span | None = None
    """None where the text is not the script's own."""


@dataclass(frozen=True, slots=True)
class Block:
    """Commands in a row. An isolated block runs in a subshell."""

    body: "list[Node]"
    isolated: bool = False


@dataclass(frozen=True, slots=True)
class Chain:
    """Commands joined by `&&` and `||`, each with the operator before it."""

    first: "Node"
    rest: "list[tuple[str, Node]]"


@dataclass(frozen=True, slots=True)
class Pipeline:
    """Commands joined by `|`."""

    stages: "list[Node]"


@dataclass(frozen=True, slots=True)
class Negation:
    """A pipeline after `!`."""

    body: "Node"


@dataclass(frozen=True, slots=True)
class Conditional:
    """`if`: pairs of a condition and a body. The condition of `else` is empty."""

    branches: list[tuple[Block, Block]]


@dataclass(frozen=True, slots=True)
class Choice:
    """`case`: its subject and patterns, and the bodies, of which any may run."""

    words: Block
    bodies: list[Block]


@dataclass(frozen=True, slots=True)
class Loop:
    """`while` and `until`, whose condition is part of the body, and `for`."""

    body: Block
    variable: str = ""
    values: list[Token] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Function:
    """The definition of a function. Each is equal only to itself."""

    name: str
    body: "Node"


@dataclass(frozen=True, slots=True)
class Redirected:
    """A compound command with redirections after it."""

    body: "Node"
    redirects: list[Token]


Node: TypeAlias = (
    Simple | Block | Chain | Pipeline | Negation | Conditional | Choice | Loop | Function | Redirected
)


def bare(parts: Parts) -> str | None:
    """The text of a word that has no quoting and no expansion."""
    if len(parts) == 1 and isinstance(parts[0], Text) and not parts[0].quoted:
        return parts[0].text
    return None
