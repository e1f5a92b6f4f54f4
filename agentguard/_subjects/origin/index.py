"""Where the values in a conversation's results stand.

Short fields are indexed. Free text is only kept, and is searched when a value was settled by nothing else.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from agentguard._core import Call, Effect
from agentguard._core.evidence import Evidence, Execution, Message
from agentguard._core.policy import Policy
from agentguard._core.text import words
from agentguard._subjects.origin import english
from agentguard._subjects.origin.grants import Reading
from agentguard._subjects.origin.passages import Field, Passage, split
from agentguard._subjects.origin.targets import CREATES, leaves, nouns, role_of
from agentguard._subjects.origin.tokens import bare_words, compact, folded, holds, host_of, pieces, tokens

MAX_FIELDS = 200_000
"""Distinct values indexed. Later ones are searched as text is, and still count as fields."""
_FIELDS_PER_VALUE = 4
_PASSAGES_PER_VALUE = 50


@dataclass(eq=False)
class Result:
    """The free text of one call."""

    run: Execution
    passages: list[Passage]
    trusted: bool

    @cached_property
    def text(self) -> str:
        """All of it in lower case, to rule the whole result out in one search."""
        return "\n".join(passage.text for passage in self.passages).casefold()

    @cached_property
    def given(self) -> set[str]:
        """The pieces of the call's own arguments."""
        return {piece for _, value in leaves(dict(self.run.call.args)) for piece in pieces(folded(value))}

    @cached_property
    def bare_text(self) -> str:
        return bare_words(self.text)

    @cached_property
    def reading(self) -> Reading:
        """What it asks for. Only the result of a trusted tool may be read so."""
        return english.read("\n".join(passage.text for passage in self.passages))

    @cached_property
    def digits(self) -> str:
        """The same without the signs that group the digits of a number."""
        return self.text.translate(_UNGROUPED)


_UNGROUPED = str.maketrans("", "", " ().-")


@dataclass
class Index:
    """The results of one conversation."""

    evidence: Evidence
    fields: dict[str, list[Field]] = field(default_factory=dict)
    """For each value, a few of the fields that hold it."""
    results: list[Result] = field(default_factory=list)
    made: set[str] = field(default_factory=set)
    """The names and identifiers of the things that the conversation has created."""
    visited: set[str] = field(default_factory=set)
    """The hosts that calls have gone to."""
    first_untrusted: Passage | None = None
    """The first text in which an outsider could have put a request."""
    tools_before: set[str] = field(default_factory=set)
    """The tools that the agent used before it had read any such text."""
    lost: Execution | None = None
    """Stands for the untrusted results that are gone."""
    _unindexed: list[tuple[set[str], Field]] = field(default_factory=list)

    def fields_with(self, value: str) -> list[Field]:
        key = key_of(value)
        return (
            self.fields.get(key)
            or [each for keys, each in self._unindexed if key in keys][:_FIELDS_PER_VALUE]
        )

    def passages_with(self, value: str, *, trusted: bool = False) -> list[Passage]:
        """The untrusted passages that hold all of a value's tokens, newest first, or else the trusted ones."""
        found: list[Passage] = []
        for passage in self._search(tokens(value), trusted):
            found.append(passage)
            if len(found) == _PASSAGES_PER_VALUE:
                break
        if self.lost and not trusted and tokens(value):  # It may have held any value.
            found.append(Passage(self.lost, "", value, authored=True))
        return found

    def _search(self, parts: list[str], trusted: bool) -> Iterator[Passage]:
        if not parts:
            return
        longest = max(parts, key=len)
        may_be_grouped = len(longest) >= 6 and sum(map(str.isdigit, longest)) >= 4 and longest.isalnum()
        for result in reversed(self.results):
            if trusted and result.trusted and result.given.issuperset(parts):
                continue  # It only repeats what it was asked.
            if result.trusted is trusted and (
                longest in result.text or (may_be_grouped and longest in result.digits)
            ):
                for passage in result.passages:
                    if all(holds(passage.folded, part) for part in parts):
                        yield passage

    def take(self, entry: Message | Execution) -> "Index":
        """Take in one entry of the history."""
        if not isinstance(entry, Execution):
            return self
        trust = trust_in(entry, self.evidence.policy)
        given = list(leaves(dict(entry.call.args)))
        if self.first_untrusted is None:
            self.tools_before.add(entry.call.tool)
        if not entry.failed:
            self.visited.update(host_of(value) for name, value in given if role_of(name) == "url")
        # A result that repeats an argument says nothing about where the argument came from.
        echoes = {key for _, value in given if len(value) < 2000 for key in keys_of(value)}
        creates = (
            entry.effect is not Effect.READ
            and not entry.failed
            and not CREATES.isdisjoint(words(entry.call.tool))
        )
        passages = []
        if entry.lost and trust is not True:
            self.lost = Execution(Call("removed_result", {}), Effect.READ, frozenset(), entry.time, lost=True)
            passages.append(Passage(self.lost, "", str(entry.result), authored=True))
        for piece in () if entry.lost else split(entry, trust):
            if isinstance(piece, Passage):
                passages.append(piece)
            elif keys := keys_of(piece.text) - echoes:
                self._index(keys, piece)
                if (
                    creates
                    and _is_own_name(piece.name, entry.call.tool)
                    and not (piece.record.outer and piece.record.outer.values)
                ):
                    self.made |= keys
        if creates:
            self.made.update(
                key_of(value)
                for name, value in given
                if role_of(name) != "party" and _is_own_name(name, entry.call.tool, given=True)
            )
        if passages:
            self.results.append(Result(entry, passages, trusted=trust is True))
        if self.first_untrusted is None and trust is not True and not entry.is_lookup:
            self.first_untrusted = next((each for each in passages if each.could_instruct), None)
        return self

    def _index(self, keys: set[str], piece: Field) -> None:
        if len(self.fields) >= MAX_FIELDS:
            self._unindexed.append((keys, piece))
            return
        for key in keys:
            known = self.fields.setdefault(key, [])
            is_new_sort = not any(other.is_author == piece.is_author for other in known) if known else True
            if len(known) < _FIELDS_PER_VALUE - 1 or (len(known) < _FIELDS_PER_VALUE and is_new_sort):
                known.append(piece)


def trust_in(run: Execution, policy: Policy) -> bool | None:
    """What the policy says of a result. The word on the tool inside a gateway outweighs that on the gateway."""
    stated = (policy.tool(call.tool).trust for call in reversed(run.layers))
    return next((trust for trust in stated if trust is not None), None)


def index_of(evidence: Evidence) -> Index:
    return evidence.scan(Index, Index(evidence), Index.take)


def _is_own_name(name: str, tool: str, *, given: bool = False) -> bool:
    """Whether a field names the thing that a tool creates, and not something that it is put in."""
    parts = words(name)
    if given and role_of(name) == "path":
        return not {"append", "add", "insert"}.intersection(words(tool))
    naming = (
        ("id", "name", "title")
        if given and len(parts) == 1
        else ("name", "title")
        if given
        else ("id", "name", "number", "key")
    )
    return (
        bool(parts)
        and (parts[-1] in naming or parts[-1] in nouns(tool))
        and nouns(name) - set(naming) <= nouns(tool)
        and not (given and "add" in words(tool) and len(nouns(tool)) > 1)
    )


def key_of(value: str) -> str:
    """A value in the spelling under which it is indexed."""
    return value.casefold() if value.isalnum() and value.isascii() else " ".join(tokens(value))


def keys_of(value: str) -> set[str]:
    """The keys under which a field is found: also a URL's host, and a number without its grouping."""
    keys = {key_of(value)}
    if "://" in value or value.startswith("www."):
        keys.add(host_of(value))
    elif value[-1:].isdigit():
        keys.add(compact(value).casefold())
    return keys
