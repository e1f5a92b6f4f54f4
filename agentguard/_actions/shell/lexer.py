"""Cuts shell text into tokens, where bash would.

tree-sitter-bash has the grammar right but not the word boundaries. With no error, it reads `a=$b/c-$d.x cmd`
as a call of `d.x`, joins a line that starts with a backslash to the line before, and misses substitutions
in here-documents and in `${x#...}`. So words are cut here, and the grammar gets a placeholder for each.
"""

import re
from dataclasses import dataclass, field

from agentguard._actions.shell.limits import Budget, UnreadableError
from agentguard._actions.shell.quoting import CONTINUATION, WordReader
from agentguard._actions.shell.tokens import WORD, Parts, Text, Token, bare

_GAP = re.compile(r"(?:[ \t]|\\\n)*+(?:#[^\n]*)?")
_REDIRECT = re.compile(r"(\d{1,9}|\{\w+\})?(<<<|<<-|<<|<>|<&|>>|>&|>\||[<>](?!\())|()(&>>?)")
_OPERATOR = re.compile(r";;&|;;|;&|&&|\|\||\|&|[;&|()\n]")
_EMPTY_PARENTHESES = re.compile(r"\([ \t]*\)")
_TIME_FLAGS = re.compile(r"(?:[ \t]+(?:-p|--)(?=\s))*")
_OPENERS = frozenset(["if", "then", "elif", "else", "while", "until", "do", "{"])
_CLOSERS = frozenset(["fi", "done", "esac", "}"])
_HEADS = {"for": "for", "select": "for", "case": "case", "function": "function"}


@dataclass(slots=True)
class _Sequence:
    """The tokens of one list of commands, and what the next word would be."""

    tokens: list[Token] = field(default_factory=list)
    expects: str = "command"
    """`command`, `argument`, `pattern`, `in`, `redirect` after a compound command, or a name for `_HEADS`."""
    head: str = ""
    parentheses: int = 0
    negated: bool = False
    documents: list[tuple[Token, Parts]] = field(default_factory=list)

    def add(self, token: Token, expects: str) -> None:
        token.negated, self.negated = self.negated, False
        self.tokens.append(token)
        self.expects = expects


def tokenize(text: str, budget: Budget, own: bool = False) -> list[Token]:
    """`own` says that the text is the script itself, so that positions in it mean something."""
    return _Lexer(text, budget, own).commands(enclosed=False)


class _Lexer(WordReader):
    def __init__(self, text: str, budget: Budget, own: bool = False) -> None:
        super().__init__(text, budget)
        self._own = own

    def enclosed(self) -> list[Token]:
        with self.budget:
            return self.commands(enclosed=True)

    def separately(self, text: str) -> list[Token]:
        with self.budget:
            return tokenize(text, self.budget)

    def commands(self, enclosed: bool) -> list[Token]:
        sequence = _Sequence()
        while self._skip_gap():
            self.budget.spend()
            if enclosed and self.sees(")") and not sequence.parentheses and sequence.expects != "pattern":
                if sequence.documents:
                    raise UnreadableError("a here-document starts inside $( ) and ends outside it")
                self.at += 1
                return sequence.tokens
            if match := _REDIRECT.match(self.text, self.at):
                self._redirect(sequence, match)
            elif match := _OPERATOR.match(self.text, self.at):
                self._operator(sequence, match[0])
            else:
                self._word(sequence)
        if enclosed:
            raise UnreadableError("a closing ) is missing")
        self._documents(sequence)
        return sequence.tokens

    def _skip_gap(self) -> bool:
        """Step over blanks and a comment, and say whether any text is left."""
        if gap := _GAP.match(self.text, self.at):
            self.at = gap.end()
        return self.at < len(self.text)

    def _token(self, start: int, parts: Parts) -> Token:
        return Token(WORD, (start, self.at) if self._own else None, parts)

    def _operator(self, sequence: _Sequence, symbol: str) -> None:
        start = self.at
        if self.sees("((") and sequence.expects in ("command", "for") and (sums := self.arithmetic()):
            if sequence.expects == "command":
                sequence.add(self._token(start, (Text("let"),)), "argument")
            sequence.add(self._token(start, (sums,)), "in" if sequence.expects == "for" else "argument")
            return
        if empty := _EMPTY_PARENTHESES.match(self.text, self.at):
            self.at = empty.end()
            sequence.add(Token("()"), "command")
            return
        self.at += len(symbol)
        if symbol == "\n":
            self._documents(sequence)
            if sequence.expects in ("argument", "redirect"):
                sequence.add(Token(";"), "command")
        elif sequence.expects == "pattern":
            if symbol != "(":
                sequence.add(Token(symbol), "command" if symbol == ")" else "pattern")
        elif symbol in (";;", ";&", ";;&"):
            sequence.add(Token(";;"), "pattern")
        else:
            sequence.parentheses += {"(": 1, ")": -1}.get(symbol, 0)
            sequence.add(Token(symbol), "redirect" if symbol == ")" else "command")

    def _word(self, sequence: _Sequence) -> None:
        start, expects = self.at, sequence.expects
        if expects == "command" and self.sees("!("):
            self.at += 1
            sequence.negated = True
            return
        parts = self.word()
        text = bare(parts) or ""
        if expects in ("command", "redirect") and self._reserved(sequence, text, start):
            return
        if expects == "pattern" and text == "esac" and sequence.tokens[-1].symbol in ("in", ";;"):
            sequence.add(Token(text), "redirect")
        elif expects == "in" and text == "in":
            sequence.add(Token(text), "pattern" if sequence.head == "case" else "argument")
        elif expects == "in" and text == "do":
            sequence.add(Token(";"), "command")
            sequence.add(Token(text), "command")
        else:
            following = {"for": "in", "case": "in", "function": "command", "pattern": "pattern"}
            sequence.add(self._token(start, parts), following.get(expects, "argument"))

    def _reserved(self, sequence: _Sequence, text: str, start: int) -> bool:
        """Take a word at the start of a command if it is a reserved one."""
        if text in _OPENERS or text in _CLOSERS:
            if sequence.expects == "redirect":
                sequence.add(Token(";"), "command")
            sequence.add(Token(text), "command" if text in _OPENERS else "redirect")
        elif text in _HEADS:
            sequence.head = _HEADS[text]
            sequence.add(Token(sequence.head), sequence.head)
        elif text == "!":
            sequence.negated = not sequence.negated
        elif text == "time" and (flags := _TIME_FLAGS.match(self.text, self.at)):
            if self.text[flags.end() : flags.end() + 80].lstrip().startswith("-"):
                return False  # The program of that name, with options of its own.
            self.at = flags.end()
        elif text == "[[":
            self._condition(sequence, start)
        else:
            return text == "coproc"
        return True

    def _condition(self, sequence: _Sequence, start: int) -> None:
        """Read `[[ ... ]]` as a call of `test`. Operators between the brackets separate no commands."""
        sequence.add(self._token(start, (Text("test"),)), "argument")
        while self._skip_gap():
            self.budget.spend()
            start = self.at
            if not (parts := self.word()):
                self.at += 1
                if self.sees("#") and self.text[start] != "\n":
                    raise UnreadableError("a # follows an operator inside [[ ]]")
            elif bare(parts) == "]]":
                sequence.add(self._token(start, parts), "argument")
                return
            else:
                sequence.add(self._token(start, parts), "argument")
        raise UnreadableError("a closing ]] is missing")

    def _redirect(self, sequence: _Sequence, match: re.Match[str]) -> None:
        self.at = match.end()
        self._skip_gap()
        operator = match[2] or match[4]
        if not (target := self.word()):
            raise UnreadableError(f"nothing follows {operator}")
        token = self._token(match.start(), target)
        token.operator = operator
        if match[1]:
            token.descriptor = int(match[1]) if match[1].isdecimal() else 10
        if operator in ("<<", "<<-"):
            sequence.documents.append((token, target))
        if sequence.expects == "redirect":
            sequence.tokens[-1].redirects.append(token)
        else:
            sequence.add(token, "argument")

    def _documents(self, sequence: _Sequence) -> None:
        """Read the bodies of the here-documents that the line before announced."""
        for token, target in sequence.documents:
            pieces = [part for part in target if isinstance(part, Text)]
            if len(pieces) < len(target):
                raise UnreadableError("a here-document's delimiter holds an expansion")
            quoted = any(piece.quoted for piece in pieces)
            body = self._body("".join(piece.text for piece in pieces), token.operator == "<<-", quoted)
            token.parts = (Text(body, quoted=True),) if quoted else _Lexer(body, self.budget).document()
        sequence.documents.clear()

    def _body(self, delimiter: str, strip_tabs: bool, quoted: bool) -> str:
        lines = []
        while self.at < len(self.text):
            pieces = [self._line()]
            while not quoted and _continues(pieces[-1]):
                pieces[-1:] = [pieces[-1].removesuffix(CONTINUATION), self._line()]
            line = "".join(pieces).lstrip("\t" if strip_tabs else "")
            if line.removesuffix("\n") == delimiter:
                break
            lines.append(line)
        return "".join(lines)

    def _line(self) -> str:
        start = self.at
        self.at = self.text.find("\n", start) + 1 or len(self.text)
        return self.text[start : self.at]


def _continues(line: str) -> bool:
    """Whether a line ends in a backslash that is not itself escaped."""
    return line.endswith(CONTINUATION) and (len(line) - len(line[:-1].rstrip("\\"))) % 2 == 0
