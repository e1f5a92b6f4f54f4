"""What a tool's name says that it does."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from agentguard._core.text import word_set, words
from agentguard._subjects.tools.verbs import (
    CHANGE,
    MOSTLY_VERBS,
    NOUN_LIKE,
    PHRASAL_CHANGES,
    READ,
    VERBS,
    Kind,
    kind_of_verb,
    strictest_kind,
)

_SERVER = re.compile(r"^mcp__.+?__")
_JOINS = word_set("and or then")
_QUESTIONS = word_set("is has who what which where how why")
_REPORTS = word_set(
    """status info information detail details stats statistics summary overview diff metrics logs schema forecast
    weather health usage metadata insights analytics trends timeline breakdown capabilities help"""
)
"""Nouns for what a tool tells."""
_RECORDS = word_set("list log history count report results")
"""Nouns for what a tool tells, which are as often what it acts on."""
_GRAVE_KINDS = word_set("delete cancel pay")


@dataclass(frozen=True, slots=True)
class Name:
    """The evidence in a name."""

    kind: Kind | None
    """The kind of its main verb."""
    is_plain: bool = False
    """The verb can hardly be anything else, as in `get_order` and `orders_delete` but not `order_history`."""
    is_topic: bool = False
    """It names what the tool tells, as `order_status` and `is_open` do."""
    candidates: frozenset[str] = frozenset()
    """The words that could be its verb, where it leaves a choice, as `order_refund` and `track_usage` do."""


def read_name(name: str) -> Name:
    """The evidence in a name such as `get_order`, `crm.orders.delete` or `find_and_replace`."""
    *namespaces, method = re.split(r"[./:]|__", _SERVER.sub("", name))
    # A namespace holds nouns: `email.archive` sends nothing.
    prefix = [word for word in words(" ".join(namespaces)) if word not in NOUN_LIKE]
    own = words(method)
    parts = [*prefix, *own] if any(map(kind_of_verb, own)) else words(_SERVER.sub("", name))
    if not PHRASAL_CHANGES.isdisjoint(pairwise(parts)):
        return Name(CHANGE, is_plain=True)
    clauses = [_read_clause(list(part)) for joins, part in groupby(parts, _JOINS.__contains__) if not joins]
    if len(clauses) == 1:
        return clauses[0]
    return Name(strictest_kind(clause.kind for clause in clauses), is_plain=_are_plain(clauses))


def _are_plain(clauses: Sequence[Name]) -> bool:
    """Whether joined clauses leave no doubt: one acts, or all are plain. `check_and_frobnicate` leaves some."""
    acts = any(clause.kind not in (None, READ) for clause in clauses)
    return acts or (bool(clauses) and all(clause.is_plain for clause in clauses))


def _read_clause(name: Sequence[str]) -> Name:
    """The evidence in one part of a name, between its `and`s."""
    while len(name) > 1 and re.fullmatch(r"v|\d+|tool", name[-1]):
        name = name[:-1]
    is_topic = name[-1] in _REPORTS or name[0] in _QUESTIONS
    kinds = {word: kind for word in name if (kind := kind_of_verb(word))}
    if not kinds:
        return Name(None, is_topic=is_topic, candidates=frozenset(name[:1]) - _REPORTS - _QUESTIONS)
    first = next(iter(kinds))
    acting = [verb for verb, kind in kinds.items() if kind is not READ]
    plain = [verb for verb in kinds if verb not in NOUN_LIKE]

    if action := next((verb for verb in acting if verb in plain), None):
        if first == "get" and is_topic:  # `get_deploy_status`
            return Name(READ)
        if first == "get":  # `get_last_deploy`
            return Name(kinds[action], is_topic=True)
        may_qualify_noun = kinds[first] is READ and action != name[-1]  # `list_deploy_keys`
        return Name(kinds[action], is_plain=not may_qualify_noun)
    if kinds[first] is READ and first in NOUN_LIKE and name[-1] in MOSTLY_VERBS:  # `list_update`
        return Name(VERBS[name[-1]], is_plain=True)
    if first in MOSTLY_VERBS:  # `set_read_state`
        return Name(kinds[first], is_plain=True)
    if kinds[first] is READ:
        is_verb = first in plain or (first == name[0] and name[-1] not in acting)
        return Name(READ, is_plain=is_verb or first == "search")
    if plain or name[-1] == "search" or name[0] in ("is", "has"):  # `order_lookup`, `is_open`
        return Name(READ)

    is_topic = is_topic or (name[-1] in _RECORDS and name[-1] != name[0])
    # `post_comments` and `post_message` have an object, but `forum_post` and `forum_post_comments` may have none.
    may_be_noun = first != name[0] and (first == name[-1] or name[-1].endswith("s"))
    is_grave = any(kinds[verb].name in _GRAVE_KINDS for verb in acting)
    is_plain = not is_topic and (is_grave or not may_be_noun)
    return Name(kinds[first], is_plain, is_topic, frozenset(acting))
