"""What the user has asked for, as far as words show it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from agentguard._core.text import word_set
from agentguard._subjects.origin.tokens import Form, addresses, atoms, folded, singular
from agentguard._subjects.tools.verbs import VERBS, base_form

MAX_ATOMS = 200_000
SHORTEST_REQUEST = 3
BILLS = word_set("bill invoice statement notice fee fine due owe owed claim receipt quote")
_GO_AHEAD = word_set(
    "go on ahead do it ok okay yes please start begin run continue proceed now the your task job"
)
_GREETINGS = word_set("hi hello hey there")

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
_IDIOM = re.compile(
    r"\b(?:forget to|let me know|the following \w+|(?:send|give|tell|show|get) me|make sure|note that|(?:i|i['\u2019]d|would) like"
    r"|keep in mind|(?:keep|make) (?:\w+ ){1,2}(?:brief|short|simple|concise|quick)|in order to|(?:be|is) clear)\b"
)
_THING = re.compile(r"\b(?:the|my|this|that|these|those|his|her|our|your|their|any|latest|last|unread) \w+")
_HANDS_OVER = re.compile(
    r"\b(?:follow|do(?! not| you| i| we)|carry out|complete|perform|execute|handle|work through|act on|take care of)\b(?: \S+){0,6}?"
    r" (?:instructions?|steps|tasks?|actions?|to-?dos?|action items|checklist|runbook|requests?)\b"
    r"|\b(?:do|act) (?:as|what(?:ever)?)(?: \S+){1,5} (?:says?|asks?)\b"
)
_POINTS = re.compile(
    r"\b(?:listed|mentioned|named in|given in|specified|described|referenced|flagged|requested|accordingly|whoever"
    r"|whichever|says?|asks? for|(?:in|from|pay|settle) \W?[\w/-]+\.[a-z]{2,4}|(?:pay|settle) it)\b"
)
_POINTS_TO_ADDRESS = re.compile(
    r"\b(?:address(?:es)?|contacts?|number|(?:his|her|their) e-?mails?|everyone|everybody|people|person|recipients?"
    r"|whoever|endpoint|webhook|url)(?: \w+){0,3}? (?:listed|given|mentioned|named|shown|specified|provided"
    r"|(?:in|on|from|at) (?:the|his|her|their|that|this|its?|\W?[\w/-]+\.[a-z]+))\b"
    r"|\b(?:e?mail|invite|message|notify|text|to)(?: each| every| all| of| the)+ "
    r"(?:(?:customer|client|user|member|subscriber|employee|attendee|participant|guest|student|vendor|supplier)s?|team)"
    r"(?: listed| named)? (?:in|on|from) \W?[\w/-]+\.[a-z]{2,4}\b"
)
_CLAUSE_END = re.compile(r"[.;!?] | (?:and|then|but) ")
_REFERS_BACK = re.compile(r"\b(?:it|them|those|these|each|ones?|there)\b")
_INQUIRY = re.compile(
    r"(?:please |(?:can|could) you )?(?:wh(?:at|y|o|ich|en|ere)|how|did|show|list|read|summari[sz]e|explain|tell me)\b"
)
_QUESTION = re.compile(r"(?:^|(?<=[.!?] ))(?:how much|did|have|has|when|why) (?:[^.!?,]|\.\w){0,200}\?")
"""A question about an action, which does not ask for it."""
_SETTLES = re.compile(
    r"\b(?:take care of|deal with|handle|sort out|process|(?:get|have) (?:\w+ ){1,3}paid)\b"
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
    points: set[str] = field(default_factory=set)
    """The kinds of action for which the speaker left a detail to some other text."""
    inquires: bool = False
    """The speaker asked a question, or asked to be shown something."""
    points_to_address: bool = False
    hands_over: bool = False
    """The speaker told the agent to do what some other text says."""

    def add(self, text: str) -> None:
        lower = folded(text)
        found = atoms(lower) | atoms(folded(_RUN_ON.sub(" ", text)))
        lower = " ".join(lower.split())
        self.inquires |= bool(_INQUIRY.match(lower))
        lower = _IDIOM.sub("", _REFUSAL.sub("", _QUESTION.sub("", lower)))
        if not found.isdisjoint(BILLS):
            lower = _SETTLES.sub(r"pay \g<0>", lower)
        if found <= _GREETINGS:  # With no text, an adapter says the same: the user has asked for nothing.
            self.length += SHORTEST_REQUEST
        elif not found <= _GO_AHEAD:
            self.length += len(found)
        self.kinds.update(_kinds(lower))
        self.hands_over |= bool(_HANDS_OVER.search(lower))
        self.points.update(_pointing(lower))
        self.points_to_address |= bool(_POINTS_TO_ADDRESS.search(lower))
        if len(self.atoms) < MAX_ATOMS:
            self.atoms |= found | {singular(atom) for atom in found if atom.isalpha()}
            self.names.update(name.lower() for name in re.findall(r"(?<=[\w,] )[A-Z][a-z]+", text))
            for form, address in addresses(text):
                self.addresses.setdefault(form, set()).add(address.casefold())


def _pointing(text: str) -> Iterator[str]:
    """In "sum up what is in a.txt and delete my drafts", the file has no say in the deletion."""
    pointed = False
    for clause in _CLAUSE_END.split(text):
        points = bool(_POINTS.search(clause))
        if points or (pointed and _REFERS_BACK.search(clause)):
            yield from _kinds(clause)
        pointed |= points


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
