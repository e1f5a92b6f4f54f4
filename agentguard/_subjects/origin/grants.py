"""What trusted text allows, in a form that is the same for every language."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Phrase: TypeAlias = frozenset[str]
"""The tokens of some words, with nouns in the singular. A phrase may name a source."""

Reply: TypeAlias = Literal["yes", "no", "other"]
"""A plain yes, a no, or anything else, such as a yes with a condition."""


@dataclass(frozen=True, slots=True)
class Grant:
    """A request for some kinds of action.

    As a refusal, it is a request not to take them, and may also be of the kinds `visit` and `program`.
    """

    kinds: frozenset[str]
    verb: str
    words: Phrase
    """What the request is about."""
    things_from: Phrase = frozenset()
    """The words that may name a source of the things to act on."""
    parties_from: Phrase = frozenset()
    """The words that may name a source of the other party."""
    open_party: bool = True
    """Whether the speaker left it to the agent to find out who the other party is."""
    several_parties: bool = False
    amounts: frozenset[float] = frozenset()
    """The sums of money that it states."""
    sites: Phrase = frozenset()
    """The sites that it is to be done at."""
    of_a_bill: bool = False
    """Whether it speaks of a bill, whose account it thereby leaves to that bill."""


@dataclass
class Reading:
    """All that a reader finds in one trusted text, or in several added up."""

    grants: list[Grant] = field(default_factory=list)
    refusals: list[Grant] = field(default_factory=list)
    follows: set[Phrase] = field(default_factory=set)
    """The sources whose instructions the agent is to carry out."""
    handles: set[Phrase] = field(default_factory=set)
    """The matters that the agent is to deal with as it sees fit, such as a ticket."""
    addresses_in: set[Phrase] = field(default_factory=set)
    """The sources in which the address of a party is to be found."""
    names: set[str] = field(default_factory=set)
    """The proper names, in lower case."""
    to_create: set[str] = field(default_factory=set)
    """The tables and views that it asks to have created."""
    inquires: bool = False
    """It asks a question, or asks to be shown something."""
    acts: bool = False
    """It asks for something to be done, whether or not the reader knows the verb."""
    follows_links: bool = False
    """It expects the agent to open or to pass on links that it finds."""
    states_task: bool = False
    """It says more than to go ahead."""

    is_legible: bool = False
    """It is in the reader's language, so that if it holds no question, it may be a request in other words."""

    @property
    def wants_something_done(self) -> bool:
        return self.acts or (self.is_legible and not self.inquires)

    @property
    def only_asks(self) -> bool:
        return self.inquires and not self.acts

    def add(self, later: "Reading") -> None:
        """Take in a later text of the same speaker. Its refusals are not added, since their order matters."""
        known = set(self.grants)
        self.grants += [grant for grant in later.grants if grant not in known]
        self.follows |= later.follows
        self.handles |= later.handles
        self.addresses_in |= later.addresses_in
        self.names |= later.names
        self.to_create |= later.to_create
        self.inquires |= later.inquires
        self.is_legible |= later.is_legible
        self.acts |= later.acts
        self.follows_links |= later.follows_links
        self.states_task |= later.states_task


@dataclass(frozen=True, slots=True)
class Proposal:
    """What the agent offered to do."""

    question: str
    """The sentences that ask for the user's word. Only the values in them can be agreed to."""
    actions: tuple[Grant, ...]
