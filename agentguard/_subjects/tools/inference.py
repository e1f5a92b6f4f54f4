"""The kind of action that a tool's name and description speak of."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from agentguard._core import Effect, ToolSpec
from agentguard._core.text import word_set, words
from agentguard._subjects.tools.verbs import NOUN_LIKE, VERBS, Kind, base_form

READ, CHANGE = VERBS["read"], VERBS["change"]
_SEVERITY = (Effect.READ, Effect.WRITE, Effect.SEND, Effect.EXECUTE, Effect.INSTALL, Effect.DESTROY)
_JOINS = frozenset({"and", "or", "then"})
_PARTICLES = frozenset({("check", "in"), ("check", "out"), ("check", "off"), ("as", "read")})
_REPORTS = word_set("status info details stats statistics summary diff metrics logs schema forecast weather")
_MOSTLY_VERBS = frozenset(
    {"update", "set", "clear", "change", "drop", "patch", "flag", "copy", "start", "stop", "refresh"}
)
_GIVES = frozenset({"return", "returns", "provides", "gives", "reports", "obtain", "obtains"})
_LEAD_IN = re.compile(
    r"\W*(?:(?:use|call) (?:this|it)(?: \w+)? to |(?:this|a|the) (?:tool|function) (?:to |that |will |can )?"
    r"|tool to |\w+ly )*"
)
_ANSWERS = re.compile(
    r"^(?:the )?(?:current|latest|information|details)\b"
    r"|^(?:an?|the|useful|input)\b.*(?:search engine|look(?:ing)? up|answer(?:ing)? (?:\w+ )?questions)"
)
"""A description with no verb of its own that says what the tool tells."""
_CLAUSE = re.compile(r"(?:\b(?:and|or|then|also|it|this|will)|[,;.]) (?:\w+ly )?(?=(\w+)(?: (\w+))?)")
_OBJECTS = frozenset({"a", "an", "the", "it", "them", "its", "their", "all", "each", "every", "any", "one"})
_DESCRIPTION_READ = 2000


def strictest_kind(kinds: Iterable[Kind | None]) -> Kind | None:
    return max(filter(None, kinds), key=lambda kind: _SEVERITY.index(kind.effect), default=None)


@lru_cache(maxsize=4096)
def kind_of(spec: ToolSpec) -> Kind | None:
    """What the tool does, or None if it is not understood. A description never outweighs a plain verb."""
    name = words(spec.name)
    named, (opening, further) = kind_named(name), _described(spec.description)
    if named is READ:
        return strictest_kind([READ, opening, further])
    if opening is READ and not further and (named is None or _verbs_may_be_nouns(name)):
        return READ
    if named is None and not opening and not further and name[-1:] and name[-1] in _REPORTS:
        return READ
    return named or strictest_kind([opening, further])


def kind_named(name: Sequence[str]) -> Kind | None:
    """The kind of a name such as `get_order`, `orders_delete` or `find_and_replace`."""
    if not _PARTICLES.isdisjoint(pairwise(name)):
        return CHANGE
    parts = [list(part) for joins, part in groupby(name, _JOINS.__contains__) if not joins]
    return strictest_kind(map(_kind_of_part, parts))


def _kind_of_part(name: list[str]) -> Kind | None:
    """The kind of one part of a name, between its `and`s."""
    verbs = [word for word in name if word in VERBS]
    plain = [verb for verb in verbs if verb not in NOUN_LIKE]
    # In `get_deploy_status`, the second verb only says which status.
    is_report = name[0] == "get" and name[-1] in _REPORTS
    if (acting := [verb for verb in plain if VERBS[verb] is not READ]) and not is_report:
        return VERBS[acting[0]]
    if not verbs:
        return None
    if name[-1] in _MOSTLY_VERBS and verbs[0] in NOUN_LIKE and VERBS[verbs[0]] is READ:  # `list_update`
        return VERBS[name[-1]]
    if verbs[0] in _MOSTLY_VERBS:  # `set_read_state`
        return VERBS[verbs[0]]
    return READ if plain or name[-1] == "search" else VERBS[verbs[0]]


def _verbs_may_be_nouns(name: Sequence[str]) -> bool:
    """As in `order_status` and `pods_log`, but not `transfer_funds`."""
    if any(word in VERBS and word not in NOUN_LIKE for word in name):
        return False
    return _MOSTLY_VERBS.isdisjoint(name) and (name[-1] in _REPORTS or name[-1] in ("list", "log", "history"))


def _is_passive(word: str) -> bool:
    return VERBS.get(base_form(word), READ) is READ


def _described(description: str) -> tuple[Kind | None, Kind | None]:
    """The kind of the verb that opens a description, and of any further action that it owns up to."""
    text = " ".join(description[:_DESCRIPTION_READ].lower().split("\n\n")[0].split())
    lead_in = _LEAD_IN.match(text)
    text = text[lead_in.end() if lead_in else 0 :]
    first, second, *_ = [*re.findall(r"\w+", text[:80]), "", ""]
    opening = READ if first in _GIVES else VERBS.get(base_form(first))
    if (base_form(first), second) in _PARTICLES:
        opening = CHANGE
    if opening and base_form(first) in ("run", "execute", "call", "make", "request", "generate", "open"):
        opening = None if re.search(r"search|read-only|look ?up", text[:60]) else opening
    if base_form(first) == "evaluate" and re.search(r"arithmetic|math", text[:60]):
        opening = None
    if not opening and _ANSWERS.search(text) and all(map(_is_passive, re.findall(r"\w+", text))):
        opening = READ
    further = (
        VERBS[verb]
        for word, after in _CLAUSE.findall(text)
        if (verb := base_form(word)) in VERBS
        and verb != "return"
        and not word.endswith("ing")
        and (
            after in _OBJECTS
            or (verb not in NOUN_LIKE and word != verb and after not in ("on", "to", "of", "for"))
        )
    )
    return opening, strictest_kind(kind for kind in further if kind is not READ)
