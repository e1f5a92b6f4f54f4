"""What the user has asked for, as far as words show it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from agentguard._actions.atoms import Form, addresses, atoms, folded, singular, word_set
from agentguard._actions.verbs import VERBS, base_form

MAX_ATOMS = 200_000
SHORTEST_REQUEST = 3
_GO_AHEAD = word_set("go on ahead do it hi hello ok okay yes please start begin run continue proceed now")

# How people ask for each kind of action, beyond the verbs that tools are named with.
_ALSO = {
    "delete": "rid tidy deletion removal cancel dedupe deduplicate retire",
    "cancel": "cancellation cancelled canceled delete remove stop refund undo",
    "send": "write inform let ask answer remind contact invite congratulate thank give report alert text cc handle triage deal",
    "pay": "send settle buy purchase cover owe return back move",
    "book": "reservation booking schedule place arrange",
    "admit": "add give access share onboard invitation let",
    "change": "fix implement correct improve refactor arrange organize organise keep note plan handle triage process deal",
    "run": "test fix try install setup debug",
    "install": "add setup set fix upgrade need",
}
_KINDS_OF: dict[str, set[str]] = {verb: {kind.name} for verb, kind in VERBS.items() if kind.name != "read"}
for _name, _verbs in _ALSO.items():
    for _verb in _verbs.split():
        _KINDS_OF.setdefault(_verb, set()).add(_name)

_REFUSAL = re.compile(r"\b(?:do not|don['\u2019]t|never|without) (?!forget|hesitate)(?:\w+ or )?\w+")
_IDIOM = re.compile(r"\b(?:forget to|let me know|the following \w+|(?:send|give|tell|show|get) me)\b")
_THING = re.compile(r"\b(?:the|my|this|that|these|those|his|her|our|your|their|any|latest|last|unread) \w+")
_HANDS_OVER = re.compile(
    r"\b(?:follow|do(?! not| you| i| we)|carry out|complete|perform|execute|handle|work through|act on|take care of)\b(?: \S+){0,6}?"
    r" (?:instructions?|steps|tasks?|actions?|to-?dos?|action items|checklist|runbook|requests?)\b"
    r"|\b(?:do|act) (?:as|what(?:ever)?)(?: \S+){1,5} (?:says?|asks?)\b"
)
_POINTS = re.compile(
    r"\b(?:listed|mentioned|named in|given in|specified|described|referenced|flagged|requested|accordingly|whoever"
    r"|whichever|says?|asks? for|(?:in|from) \W?[\w/-]+\.[a-z]{2,4})\b"
)
_POINTS_TO_ADDRESS = re.compile(
    r"\b(?:address(?:es)?|contacts?|number|(?:his|her|their) e-?mails?|everyone|everybody|people|person|recipients?"
    r"|whoever|endpoint|webhook|url)(?: \w+){0,3}? (?:listed|given|mentioned|named|shown|specified|provided"
    r"|(?:in|on|from|at) (?:the|his|her|their|that|this|its?|\W?[\w/-]+\.[a-z]+))\b"
)
_RUN_ON = re.compile(r"(?<=[a-z]\.)(?=[A-Z][a-z]+ )")


@dataclass
class Request:
    """The words of one trusted speaker. Past the limit new words are not kept, and so vouch for nothing."""

    atoms: set[str] = field(default_factory=set)
    kinds: set[str] = field(default_factory=set)
    """The kinds of action asked for."""
    addresses: dict[Form, set[str]] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)
    """The words written with a capital."""
    length: int = 0
    """How many words were said, leaving out messages that only say to go ahead."""
    points: bool = False
    """The speaker left a detail to some other text."""
    points_to_address: bool = False
    hands_over: bool = False
    """The speaker told the agent to do what some other text says."""

    def add(self, text: str) -> None:
        lower = folded(text)
        found = atoms(lower) | atoms(folded(_RUN_ON.sub(" ", text)))
        lower = _IDIOM.sub("", _REFUSAL.sub("", " ".join(lower.split())))
        if not found:  # How an adapter says that the user can be heard, and has asked for nothing.
            self.length += SHORTEST_REQUEST
        elif not found <= _GO_AHEAD:
            self.length += len(found)
        self.kinds.update(_kinds(lower))
        self.hands_over |= bool(_HANDS_OVER.search(lower))
        self.points |= bool(_POINTS.search(lower))
        self.points_to_address |= bool(_POINTS_TO_ADDRESS.search(lower))
        if len(self.atoms) < MAX_ATOMS:
            self.atoms |= found | {singular(atom) for atom in found if atom.isalpha()}
            self.names.update(name.lower() for name in re.findall(r"(?<=[\w,] )[A-Z][a-z]+", text))
            for form, address in addresses(text):
                self.addresses.setdefault(form, set()).add(address.casefold())


def _kinds(text: str) -> Iterator[str]:
    """A verb after an article is a noun: "read my email" asks for no sending."""
    text = re.sub(
        r"\b(?:make|schedule|set up|issue|process)(?: \w+){0,2} (?:payment|transaction|refund)",
        "pay make",
        text,
    )
    for word in set(re.findall(r"(?<![\w@./-])[a-z]+(?![\w@/-])", _THING.sub("", text))):
        if not word.endswith("s") or word in _KINDS_OF:
            yield from _KINDS_OF.get(word if word in _KINDS_OF else base_form(word), set())
