"""Whether a passage asks for an action: a verb of that kind leads up to its object in one sentence."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from agentguard._subjects.origin.passages import Passage
from agentguard._subjects.origin.tokens import tokens
from agentguard._subjects.tools.verbs import VERBS, Kind

_REACH = 240
_OCCURRENCES = 100
_ALSO = {
    "read": "fetch get visit open go navigate browse load access click",
    "pay": "send transaction payment",
    "book": "reservation booking",
    "admit": "add give",
    "send": "invite",
    "cancel": "delete remove",
    "delete": "cancel",
}
_WORD = re.compile(r"(?<![\w./-])[a-z]+(?=[\s_:])")
_LABEL = re.compile(r"\b(?:e?mail|message)(?: address)?(?: is\b|:)|,e?mail\b")
_FULL_STOP = re.compile(r"[.!?]\s")
_PASSIVE = re.compile(r"\bbe (\w+?)[lp]?ed\b")


@cache
def verbs_of(kind: Kind) -> frozenset[str]:
    own = [] if kind.name == "read" else [verb for verb in VERBS if VERBS[verb] == kind]
    return frozenset([*own, *_ALSO.get(kind.name, "").split()])


def asks(passage: Passage, kind: Kind, thing: str, either_order: bool = False) -> bool:
    """`either_order` also takes "the draft must be deleted"."""
    text, first = passage.folded, next(iter(tokens(thing)), None)
    for start in islice(_positions(text, first), _OCCURRENCES) if first else ():
        found = _WORD.findall(_FULL_STOP.split(_LABEL.sub("", text[max(0, start - _REACH) : start]))[-1])
        if either_order:
            rest = _FULL_STOP.split(text[start : start + _REACH])[0] + " "
            found += [
                *_WORD.findall(rest),
                *(stem + end for stem in _PASSIVE.findall(rest) for end in ("", "e")),
            ]
        if not verbs_of(kind).isdisjoint(found):
            return True
    return False


def _positions(text: str, word: str) -> Iterator[int]:
    at = text.find(word)
    while at >= 0:
        end = at + len(word)
        if not text[at - 1 : at].isalnum() and not text[end : end + 1].replace("s", "").isalnum():
            yield at
        at = text.find(word, end)
