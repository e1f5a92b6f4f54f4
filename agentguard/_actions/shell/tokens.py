"""The pieces of shell text, before anything is expanded."""

from dataclasses import dataclass, field
from typing import TypeAlias

from agentguard._actions.shell.model import Span


@dataclass(frozen=True, slots=True)
class Text:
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
    tokens: "list[Token]"
    quoted: bool = False


@dataclass(frozen=True, slots=True)
class Arithmetic:
    parts: "Parts"


@dataclass(frozen=True, slots=True)
class Array:
    """The list in `name=(a b)`."""

    items: "tuple[Parts, ...]"


Part: TypeAlias = Text | Parameter | Substitution | Arithmetic | Array
Parts: TypeAlias = tuple[Part, ...]

WORD = "w"


@dataclass(slots=True)
class Token:
    """A word, a redirection, an operator or a reserved word."""

    symbol: str
    """What the grammar sees: `WORD` for a word or a redirection, else the text itself."""
    span: Span | None = None
    """None where the text is not the script's own."""
    parts: Parts = ()
    """The word, a redirection's target or a here-document's body."""
    operator: str = ""
    """A redirection's operator."""
    descriptor: int | None = None
    negated: bool = False
    """Whether `!` stands before it."""
    redirects: "list[Token]" = field(default_factory=list)
    """On the token that closes a compound command, that command's redirections."""


def bare(parts: Parts) -> str | None:
    """The text of a word that has no quoting and no expansion."""
    if len(parts) == 1 and isinstance(parts[0], Text) and not parts[0].quoted:
        return parts[0].text
    return None
