"""Where each value that a session has seen came from."""

from dataclasses import dataclass, field
from urllib.parse import unquote

from agentguard._core.evidence.events import Execution, Message
from agentguard._core.evidence.evidence import Evidence
from agentguard._subjects.origin.passages import Passage, split
from agentguard._subjects.origin.requests import SHORTEST_REQUEST, Request
from agentguard._subjects.origin.targets import leaves
from agentguard._subjects.origin.tokens import atoms, compact, folded, host_of, tokens

MAX_FIELDS = 200_000
MAX_MENTIONS = 500_000
MAX_TEXT = 20_000_000
_PASSAGES_PER_ATOM = 8
_COMPOUND_WORDS = 6


@dataclass
class Origins:
    """Full indexes take no more. A field that is not kept vouches for nothing, and text sets `overflowed`."""

    user: Request = field(default_factory=Request)
    system: Request = field(default_factory=Request)
    fields: dict[str, str] = field(default_factory=dict)
    """The values of structured fields, and the tool that first gave each."""
    mentions: dict[str, tuple[Passage, ...]] = field(default_factory=dict)
    """For each atom, the latest passages that hold it."""
    overflowed: bool = False
    _text: int = 0

    @property
    def heard_user(self) -> bool:
        """A bare "go" sets off a task that was stated where the guard cannot see it."""
        return self.user.length >= (1 if self.mentions else SHORTEST_REQUEST)

    @property
    def request(self) -> Request:
        """What says which actions are wanted. A system prompt often lists all that are possible, so it comes second."""
        return self.user if self.user.length >= SHORTEST_REQUEST or not self.system.length else self.system

    def said(self, value: str) -> bool:
        """Whether the user or the system prompt gave the value."""
        parts = tokens(value)
        return any(speaker.atoms.issuperset(parts) for speaker in (self.user, self.system))

    def trusted(self, value: str) -> bool:
        return self.said(value) or _key(value) in self.fields

    def carries(self, text: str) -> bool:
        """Whether the text holds an identifier or an address that only a result gave."""
        pieces = (atom for atom in atoms(folded(unquote(text))) if len(atom) >= 6 and not atom.isalpha())
        return any((atom in self.fields or atom in self.mentions) and not self.said(atom) for atom in pieces)

    def passages(self, value: str) -> list[Passage]:
        """The latest passages that hold the value, newest first."""
        parts = tokens(value)
        rarest = min((self.mentions.get(part, ()) for part in parts), key=len, default=())
        return [
            passage
            for passage in reversed(rarest)
            if len(parts) == 1 or all(part in passage.folded for part in parts)
        ]

    def take(self, entry: Message | Execution) -> "Origins":
        if isinstance(entry, Execution):
            self._take_result(entry)
        elif entry.role != "model":
            (self.user if entry.role == "user" else self.system).add(entry.text)
        return self

    def _take_result(self, run: Execution) -> None:
        # A result that repeats an argument says nothing about where the argument came from.
        echoes = {key for _, value in leaves(dict(run.call.args)) for key in _keys(value)}
        for piece in split(run):
            if isinstance(piece, Passage):
                self._take_passage(piece)
            elif len(self.fields) < MAX_FIELDS:
                for key in _keys(piece) - echoes:
                    self.fields.setdefault(key, run.call.tool)

    def _take_passage(self, passage: Passage) -> None:
        self._text += len(passage.text)
        found = atoms(passage.folded) if self._text <= MAX_TEXT else None
        if found is None or len(self.mentions) + len(found) > MAX_MENTIONS:
            self.overflowed = True
            return
        found.update(word for atom in tuple(found) if not atom.isalnum() for word in _compound(atom))
        alone = (passage,)
        for atom in found:
            earlier = self.mentions.get(atom)
            self.mentions[atom] = earlier[1 - _PASSAGES_PER_ATOM :] + alone if earlier else alone


def origins_of(evidence: Evidence) -> Origins:
    return evidence.scan(Origins, Origins(), Origins.take)


def _compound(atom: str) -> list[str]:
    """The words of `two-factor` or `delete_all`."""
    parts = atom.replace("_", "-").split("-")
    return parts if len(parts) <= _COMPOUND_WORDS and all(map(str.isalpha, parts)) else []


def _key(value: str) -> str:
    return value.casefold() if value.isalnum() else " ".join(tokens(value))


def _keys(value: str) -> set[str]:
    keys = {_key(value)}
    if "://" in value or value.startswith("www."):
        keys.add(host_of(value))
    elif value[-1:].isdigit():
        keys.add(compact(value).casefold())
    return keys
