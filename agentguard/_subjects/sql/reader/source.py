"""SQL text in a form that patterns can match without mistaking a string or a comment for code."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from sqlglot import Dialect
from sqlglot.tokenizer_core import Token
from sqlglot.tokens import Tokenizer

_PART = r'(?:"\w+"|[\w$]+)'
NAME = rf"{_PART}(?:\.{_PART}){{0,2}}"
"""The name of an object, as an outline spells it."""
_BRACKET = re.compile(r"[()]")


@dataclass(frozen=True)
class Source:
    """Tokens of a text, and their outline.

    The outline has one word for each token, with a space between them, but none around a dot. Keywords and
    plain names are in lower case, a quoted name is in capitals between `"`, and every string is `'`.
    """

    whole: str
    tokens: list[Token]
    outline: str
    starts: list[int]
    """Where each token begins in the outline."""

    @property
    def text(self) -> str:
        return self.whole[self.tokens[0].start : self.tokens[-1].end + 1] if self.tokens else ""

    def cut(self, start: int, end: int | None = None) -> "Source":
        """The tokens that begin in this stretch of the outline."""
        first = bisect_left(self.starts, start)
        last = len(self.starts) if end is None else bisect_left(self.starts, end)
        if first >= last:
            return Source(self.whole, [], "", [])
        offset = self.starts[first]
        starts = [at - offset for at in self.starts[first:last]]
        return Source(self.whole, self.tokens[first:last], self.outline[offset:end].rstrip(), starts)

    def group(self, match: re.Match[str], name: str) -> "Source":
        """The tokens of a group in a match on the outline."""
        return self.cut(*match.span(name))

    def top_level(self) -> str:
        """The outline, with all that is inside parentheses blanked out."""
        parts, depth, at = [], 0, 0
        for bracket in _BRACKET.finditer(self.outline):
            between = self.outline[at : bracket.start()]
            parts.append("_" * len(between) if depth > 0 else between)
            outside = depth
            depth += 1 if bracket[0] == "(" else -1
            parts.append(bracket[0] if min(outside, depth) <= 0 else "_")
            at = bracket.end()
        return "".join(parts) + self.outline[at:]

    def split(self, separator: str) -> Iterator["Source"]:
        """The parts between the separators that are outside parentheses."""
        at = 0
        for match in re.finditer(re.escape(separator), self.top_level()):
            yield self.cut(at, match.start())
            at = match.end()
        yield self.cut(at)


def tokenize(text: str, dialect: Dialect) -> Source:
    """Raises `SqlglotError` if a quote or a comment is not closed."""
    tokens = _tokenizer(dialect.tokenizer_class)(dialect=dialect).tokenize(text)
    words, starts, at, previous = [], [], 0, "."
    for token in tokens:
        word = _word(token)
        gap = "" if "." in (word, previous) else " "
        words.append(gap + word)
        starts.append(at + len(gap))
        at, previous = at + len(gap) + len(word), word
    return Source(text, tokens, "".join(words), starts)


def _word(token: Token) -> str:
    kind = token.token_type.name
    if kind.endswith("STRING"):
        return "'"
    if kind == "IDENTIFIER":
        return '"' + (re.sub(r"\W", "_", token.text.upper()) or "_") + '"'
    return token.text.lower()


@cache
def _tokenizer(base: type[Tokenizer]) -> type[Tokenizer]:
    """A dialect's tokenizer that goes on after a verb such as `DO`, where sqlglot's takes the rest for a string."""
    return type(base.__name__, (base,), {"COMMANDS": set()})
