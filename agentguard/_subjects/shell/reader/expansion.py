"""Turns a word as it was typed into the arguments that a program gets."""

import re
from abc import ABC, abstractmethod
from fnmatch import fnmatchcase

from agentguard._core.secrets.detection import may_name_secret
from agentguard._subjects.shell.reader.braces import expand_braces
from agentguard._subjects.shell.reader.limits import Budget
from agentguard._subjects.shell.reader.model import Origin, Word, joined, origins_of
from agentguard._subjects.shell.reader.nodes import (
    Arithmetic,
    Array,
    Parameter,
    Part,
    Parts,
    Substitution,
    Text,
)
from agentguard._subjects.shell.reader.paths import HOME, UNKNOWN
from agentguard._subjects.shell.reader.state import ShellState, Value

_INHERITED = {"HOME": HOME, "IFS": " \t\n", "TMPDIR": "/tmp", "SHELL": "/bin/sh", "BASH": "/bin/bash"}
_INHERITED |= {"0": "bash", "XDG_CACHE_HOME": "~/.cache", "XDG_CONFIG_HOME": "~/.config"}
_PATTERN = re.compile(r"[*?(]|\[.+\]")
_SLICE = re.compile(r" *(-?\d{1,9})(?::(\d{1,9}))?")
_MAX_MATCHED = 512


class Expander(ABC):
    """Expands words in `state`. The subclass runs the commands that they hold."""

    def __init__(self, state: ShellState, budget: Budget) -> None:
        self.state = state
        self.budget = budget
        self.hidden: frozenset[Origin] = frozenset()
        """The origins of the unknown stretches in the text that is being read."""

    @abstractmethod
    def substitute(self, substitution: Substitution) -> Word:
        """Follow the commands, and return what stands in their place."""

    @abstractmethod
    def opaque(self, reason: str) -> None:
        """Note that something runs which cannot be worked out."""

    def fields(self, parts: Parts) -> list[Word]:
        """The arguments that one word becomes."""
        return [field for word in expand_braces(parts, self.budget) for field in self._split(word)]

    def string(self, parts: Parts) -> Word:
        """Expand a word where the shell does not split: an assignment's value or a here-document."""
        pieces = [word for part in parts for word in self._spaced(self._values(part))]
        self.budget.spend(1, sum(len(piece.text) for piece in pieces))
        return joined(pieces, "")

    @staticmethod
    def _spaced(value: Value) -> Value:
        """An array's elements as one word."""
        return (joined(value),) if len(value) > 1 else value

    def variable(self, name: str) -> Value:
        """A variable's value. An inherited one is unknown, and carries a secret if its name suggests one."""
        if name.isdecimal() and name != "0" and "@" in self.state.variables:
            arguments, position = self.state.variables["@"], int(name[:9])
            if any(word.text == UNKNOWN for word in arguments[:position]):
                return (Word(UNKNOWN, origins_of(arguments)),)
            return arguments[position - 1 : position]
        if (value := self.state.variables.get("@" if name == "*" else name)) is not None:
            return value
        if name in ("PWD", "OLDPWD"):
            places = self.state.cwds if name == "PWD" else self.state.previous
            return (Word(places[0] if len(places) == 1 else UNKNOWN),)
        origins = frozenset([Origin("secret", f"${name}")] if may_name_secret(name) else [])
        return (Word(_INHERITED.get(name, UNKNOWN), origins),)

    def _split(self, parts: Parts) -> list[Word]:
        """Expand a word with no braces left, and split its unquoted expansions into fields."""
        fields: list[list[Word]] = [[]]
        for part in self._tilde(parts):
            quoted = getattr(part, "quoted", True)
            for number, value in enumerate(self._values(part)):
                self.budget.spend(0, len(value.text))
                splits = not quoted and not isinstance(part, Text)
                pieces = self._at_separators(value.text) if splits else [value.text]
                for position, piece in enumerate(pieces):
                    if number or position:
                        fields.append([])
                    if piece or quoted:
                        pattern = not quoted and bool(_PATTERN.search(piece[:_MAX_MATCHED]))
                        fields[-1].append(Word(piece, value.origins, pattern or value.pattern))
        self.budget.spend(len(fields))
        return [_one_field(pieces) for pieces in fields if pieces]

    def _tilde(self, parts: Parts) -> Parts:
        """Turn a leading `~` into the variable that it stands for.

        `~` stays as it is, unless the script has said where home is.
        """
        if not parts or not isinstance(first := parts[0], Text) or first.quoted:
            return parts
        prefix, slash, rest = first.text.partition("/")
        if name := {"~": "HOME", "~+": "PWD", "~-": "OLDPWD"}.get(prefix):
            return (Parameter(name, quoted=True), Text(slash + rest), *parts[1:])
        return parts

    def _at_separators(self, text: str) -> list[str]:
        """Split text at the characters of `IFS`."""
        separators = joined(self.variable("IFS") or [Word(_INHERITED["IFS"])]).text
        if UNKNOWN in separators:
            return [UNKNOWN]
        return re.split(f"[{re.escape(separators)}]", text) if separators else [text]

    def _values(self, part: Part) -> Value:
        """What one part of a word expands to."""
        match part:
            case Text():
                return (Word(part.text, self.hidden if UNKNOWN in part.text else frozenset()),)
            case Substitution():
                return (self.substitute(part),)
            case Arithmetic():
                return (self.string(part.parts).with_text(UNKNOWN),)
            case Array():
                return (joined([word for item in part.items for word in self.fields(item)]),)
        value = self._parameter(part)
        spreads = part.name == "@" or part.index == (Text("@", quoted=True),)
        return value if spreads or not part.quoted else (self._spaced(value) or (Word(""),))

    def _parameter(self, parameter: Parameter) -> Value:
        """The value of `${...}`, with its index and operator applied."""
        name, operator = parameter.name, parameter.operator
        value = self.variable(name)
        index, operand = self.string(parameter.index).text, self.string(parameter.operand)
        unknown = (Word(UNKNOWN, origins_of((*value, operand))),)
        if operator == "@" and operand.text == "P":
            self.opaque("${…@P} runs whatever commands the variable holds")
        if parameter.prefix == "!" and len(value) == 1 and value[0].text.isidentifier() and not index:
            value = self.variable(value[0].text)
        elif parameter.prefix:
            return (Word(UNKNOWN),) if parameter.prefix == "#" else unknown
        elif name not in "@*" and index not in ("@", "*"):
            if index and not (index.isdecimal() and all(word.known for word in value)):
                return unknown
            value = value[int(index[:9] or 0) :][:1]
        if not operator:
            return value
        if operator[-1] in "-=+?":
            return self._default(parameter, value, operand)
        if operator == ":" and (name in "@*" or index):
            return unknown
        return tuple(word.with_text(_edit(word.text, operator, operand.text)) for word in value)

    def _default(self, parameter: Parameter, value: Value, operand: Word) -> Value:
        """The value of `${name:-word}` and its kin. A variable that nothing has set is taken to be unset."""
        name, kind = parameter.name, parameter.operator[-1]
        listed = ("@" if name.isdecimal() else name) in self.state.variables
        inherited = not listed and not all(word.known for word in value)
        if kind == "?":
            return value
        if inherited and kind == "+":
            return (operand.with_text(UNKNOWN),)
        if inherited and not operand.text:
            return value
        if listed and any(word.text == UNKNOWN for word in value):
            return (Word(UNKNOWN, origins_of((*value, operand))),)
        empty = parameter.operator.startswith(":") and not any(word.text for word in value)
        missing = inherited or not value or empty
        if kind == "+":
            return () if missing else (operand,)
        if missing and kind == "=":
            self.state = self.state.assign(name, operand)
        return (Word(operand.text, origins_of((*value, operand))),) if missing else value


def _one_field(pieces: list[Word]) -> Word:
    if len(pieces) == 1:
        return pieces[0]
    whole = joined(pieces, "")
    return Word(whole.text, whole.origins, any(piece.pattern for piece in pieces))


def _edit(text: str, operator: str, operand: str) -> str:
    """Apply an operator that cuts, replaces or changes case."""
    if UNKNOWN in text or "*" in text:
        # A file name that loses its extension stays in its folder.
        return text.rpartition("/")[0] + "/" + UNKNOWN if operator == "%" and "/" in text else _lost(text)
    if UNKNOWN in operand or len(text) > _MAX_MATCHED or len(operand) > _MAX_MATCHED:
        return UNKNOWN
    if operator[0] in "#%":
        sizes = range(len(text) + 1)
        for size in reversed(sizes) if len(operator) == 2 else sizes:
            cut = size if operator[0] == "#" else len(text) - size
            dropped, kept = (text[:cut], text[cut:]) if operator[0] == "#" else (text[cut:], text[:cut])
            if fnmatchcase(dropped, operand):
                return kept
        return text
    if operator[0] == "/":
        old, _, new = operand.partition("/")
        if old and not re.search(r"[*?\[&]|^[#%]", operand):
            return text.replace(old, new, 1 if operator == "/" else -1)
    if operator == ":" and (bounds := _SLICE.fullmatch(operand)):
        return text[int(bounds[1]) :][: int(bounds[2] or len(text))]
    if operator in ("^^", ",,") and not operand:
        return text.upper() if operator == "^^" else text.lower()
    return UNKNOWN


def _lost(text: str) -> str:
    """What is left of a pattern or a partly known name after an edit: at most that it is a relative name."""
    return "./" + UNKNOWN if "/" not in text and not text.startswith(UNKNOWN) else UNKNOWN
