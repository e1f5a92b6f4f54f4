"""Reads one word: its quotes, escapes and expansions."""

import re
from abc import ABC, abstractmethod

from agentguard._actions.shell.escapes import unescape
from agentguard._actions.shell.limits import Budget, UnreadableError
from agentguard._actions.shell.tokens import (
    Arithmetic,
    Array,
    Parameter,
    Part,
    Parts,
    Substitution,
    Text,
    Token,
    bare,
)

_WORD_ENDS = " \t\n;&|<>()"
_PLAIN = re.compile(r"""[^ \t\n;&|<>()\\'"`$}\[\]]+|.""", re.DOTALL)
_PLAIN_QUOTED = re.compile(r"""[^\\'"`$}\]]+|.""", re.DOTALL)
_NAME = re.compile(r"[A-Za-z_]\w*|[0-9@*#?$!-]", re.ASCII)
_BRACED_NAME = re.compile(r"([!#]?)(\w+|[@*#?$!-])", re.ASCII)
_OPERATOR = re.compile(r":?[-=+?]|##?|%%?|//?|\^\^?|,,?|[:@*]|")
_ANSI_C = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_PARENTHESIS = re.compile(r"""[()]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+\"""", re.DOTALL)
_ARRAY_NAME = re.compile(r"\w+\+?=")
_ARRAY_GAP = re.compile(r"(?:[ \t\n]|\\\n|#[^\n]*)*+")
CONTINUATION = "\\\n"


class WordReader(ABC):
    """A position in shell text. Words can hold commands, so the subclass supplies the reading of those."""

    def __init__(self, text: str, budget: Budget) -> None:
        self.text = text
        self.at = 0
        self.budget = budget

    @abstractmethod
    def enclosed(self) -> list[Token]:
        """Read commands up to and over the closing parenthesis."""

    @abstractmethod
    def separately(self, text: str) -> list[Token]:
        """Read commands from text that had to be unescaped first."""

    def sees(self, *prefixes: str) -> bool:
        return self.text.startswith(prefixes, self.at)

    def word(self) -> Parts:
        """Read up to the next blank or operator. Empty if no word starts here."""
        parts: list[Part] = []
        while True:
            parts += self._parts(_WORD_ENDS, quoted=False)
            last = parts[-1] if parts else None
            if self.sees("<(", ">("):
                opener = self.text[self.at : self.at + 2]
                self.at += 2
                parts.append(Substitution(opener, self.enclosed()))
            elif not (self.sees("(") and isinstance(last, Text) and not last.quoted):
                return tuple(parts)
            elif _ARRAY_NAME.fullmatch(bare(tuple(parts)) or ""):
                parts.append(self._array())
            elif last.text[-1] in "?*+@!":
                self.at += 1
                parts += [Text("("), *self._closed_by(")", quoted=False), Text(")")]
            else:
                return tuple(parts)

    def document(self) -> Parts:
        """Read all the text as the body of a here-document whose delimiter is not quoted."""
        return self._parts("", quoted=True)

    def arithmetic(self) -> Arithmetic | None:
        """Read `((...))`. None if the parentheses turn out to open two subshells."""
        depth = 0
        for match in _PARENTHESIS.finditer(self.text, self.at + 1):
            self.budget.spend()
            depth += {"(": 1, ")": -1}.get(match[0], 0)
            if depth == 0:
                if not self.text.startswith(")", match.end()):
                    return None
                inner = type(self)(self.text[self.at + 2 : match.start()], self.budget)
                self.at = match.end() + 1
                with self.budget:
                    return Arithmetic(inner.document())
        return None

    def _closed_by(self, closer: str, quoted: bool) -> Parts:
        with self.budget:
            parts = self._parts(closer, quoted)
        if not self.sees(closer):
            raise UnreadableError(f"a closing {closer} is missing")
        self.at += 1
        return parts

    def _parts(self, ends: str, quoted: bool) -> Parts:
        parts: list[Part] = []
        run: list[str] = []
        while self.at < len(self.text) and (char := self.text[self.at]) not in ends:
            self.budget.spend(0, 8)
            if self.sees(CONTINUATION):
                self.at += 2
            elif (special := self._special(char, ends, quoted)) is not None:
                if run:
                    parts.append(Text("".join(run), quoted))
                    run = []
                parts += special
            elif plain := (_PLAIN_QUOTED if quoted else _PLAIN).match(self.text, self.at):
                run.append(plain[0])
                self.at = plain.end()
        if run:
            parts.append(Text("".join(run), quoted))
        return tuple(parts)

    def _special(self, char: str, ends: str, quoted: bool) -> Parts | None:
        """Read the escape, quotation or expansion that starts here, if one does."""
        if char == "\\":
            escaped = self.text[self.at + 1 : self.at + 2]
            if not escaped or (quoted and escaped not in "$`\\" + ends + ('"' if ends else "")):
                return None
            self.at += 2
            return (Text(escaped, quoted=True),)
        if char == "'" and not quoted:
            self.at += 1
            return (Text(self._up_to_apostrophe(), quoted=True),)
        if char == "'" and ends == "}":
            # In "${x:-'...'}" the apostrophes hide a closing brace, yet what is between them expands.
            self.at += 1
            inner = type(self)(f"'{self._up_to_apostrophe()}'", self.budget)
            return inner.document()
        if char == '"' and ends:
            self.at += 1
            return self._closed_by('"', quoted=True) or (Text("", quoted=True),)
        if char == "`":
            return (self._backquoted(in_string=ends == '"', quoted=quoted),)
        return self._dollar(quoted) if char == "$" else None

    def _up_to_apostrophe(self) -> str:
        start, end = self.at, self.text.find("'", self.at)
        if end < 0:
            raise UnreadableError("a closing ' is missing")
        self.at = end + 1
        return self.text[start:end]

    def _backquoted(self, in_string: bool, quoted: bool) -> Substitution:
        if not (match := _BACKQUOTED.match(self.text, self.at)):
            raise UnreadableError("a closing ` is missing")
        self.at = match.end()
        body = re.sub(r'\\([$`\\"])' if in_string else r"\\([$`\\])", r"\1", match[1])
        return Substitution("$(", self.separately(body), quoted)

    def _dollar(self, quoted: bool) -> Parts | None:
        start = self.at
        if not quoted and (match := _ANSI_C.match(self.text, self.at)):
            self.at = match.end()
            return (Text(unescape(match[1]).partition("\0")[0], quoted=True),)
        self.at += 1
        if self.sees(CONTINUATION):
            raise UnreadableError("a line is continued straight after a $")
        if self.sees("((") and (arithmetic := self.arithmetic()):
            return (arithmetic,)
        if self.sees("("):
            self.at += 1
            return (Substitution("$(", self.enclosed(), quoted),)
        if self.sees("{"):
            return (self._braced(quoted),)
        if self.sees('"') and not quoted:
            return ()
        if name := _NAME.match(self.text, self.at):
            self.at = name.end()
            if re.match(r"\\\n\w", self.text[self.at : self.at + 3]):
                raise UnreadableError("a line is continued inside a variable's name")
            return (Parameter(name[0], quoted),)
        self.at = start
        return None

    def _braced(self, quoted: bool) -> Parameter:
        if not (name := _BRACED_NAME.match(self.text, self.at + 1)):
            raise UnreadableError("${ is not followed by a name")
        self.at = name.end()
        index: Parts = ()
        if self.sees("["):
            self.at += 1
            index = self._closed_by("]", quoted=True)
        operator = match[0] if (match := _OPERATOR.match(self.text, self.at)) else ""
        self.at += len(operator)
        takes_pattern = operator.startswith(("#", "%", "/"))
        operand = self._closed_by("}", quoted and not takes_pattern)
        return Parameter(name[2], quoted, name[1], index, operator, operand)

    def _array(self) -> Array:
        self.at += 1
        items = []
        with self.budget:
            while gap := _ARRAY_GAP.match(self.text, self.at):
                self.at = gap.end()
                self.budget.spend()
                if not (item := self.word()):
                    break
                items.append(item)
        if not self.sees(")"):
            raise UnreadableError("an array is not closed")
        self.at += 1
        return Array(tuple(items))
