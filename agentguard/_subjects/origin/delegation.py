"""Whether the user left a choice to a piece of free text, as in "pay the bill in march.txt"."""

import re
from itertools import islice

from agentguard._core.text import word_set, words
from agentguard._subjects.origin.action import PAY, Action
from agentguard._subjects.origin.asking import asks
from agentguard._subjects.origin.origins import Origins
from agentguard._subjects.origin.passages import Passage
from agentguard._subjects.origin.requests import BILLS
from agentguard._subjects.origin.targets import Target, leaves, nouns
from agentguard._subjects.origin.tokens import ADDRESSES, host_of, tokens
from agentguard._subjects.tools.inference import CHANGE

_LINKS = word_set("url website site webpage article source research browse")
_PEOPLE = word_set("contact person people user employee customer member profile directory")
_NUMBERED = re.compile(r"[A-Za-z#-]{0,12}\d[\d-]{4,30}")
_FILE = re.compile(r"([A-Za-z][\w -]{2,80})\.[a-z]{2,4}")
_GUARDED_FILE = re.compile(r"(?:^|/)\.[^/]|^/(?:etc|root|usr|bin|sbin|boot|var/spool)/")


def handed_over(action: Action, passage: Passage, origins: Origins) -> bool:
    """As in "do the tasks in plan.txt". So broad a request does not cover money or credentials."""
    guarded = action.kind is PAY or any(target.form in ("account", "credential") for target in action.targets)
    return origins.user.hands_over and not guarded and _named(passage, origins)


def _project_edit(target: Target, action: Action, passage: Passage, origins: Origins) -> bool:
    """A project's own files and programs may say which of its files to change."""
    asked = bool(origins.user.kinds) or not origins.heard_user
    in_project = not (target.value.startswith("~") or _GUARDED_FILE.search(target.value))
    return asked and action.kind is CHANGE and target.form == "path" and in_project and passage.local


def may_visit(url: str, action: Action, passage: Passage, origins: Origins) -> bool:
    """Whether the user spoke of following links, or of what this one is about."""
    user = origins.user
    sources = {host_of(value) for _, value in leaves(dict(passage.run.call.args))}
    is_the_page = any(host_of(given) in sources for given in user.addresses.get("url", ()))
    if (
        handed_over(action, passage, origins)
        or "link" in user.atoms
        or (user.atoms & _LINKS and not is_the_page)
    ):
        return True
    site = host_of(url).rpartition(".")[0]
    return _named(passage, origins) and not user.atoms.isdisjoint(re.findall(r"[a-z]{6,}", site))


def delegated(target: Target, action: Action, passage: Passage, origins: Origins) -> bool:
    """Whether the user asked for this kind of action, and left its target to this passage."""
    if handed_over(action, passage, origins) or _project_edit(target, action, passage, origins):
        return True
    user = origins.user
    if action.kind.name not in user.kinds or not _named(passage, origins):
        return False
    if action.kind is PAY:
        is_bill = "pay" in user.points or not user.atoms.isdisjoint(BILLS)
        is_bill |= target.form == "name"  # Which order to refund says nothing of where the money goes.
        return is_bill and _sole(target, passage, origins) and _states(action.amounts, passage, origins)
    if target.form not in ADDRESSES:
        if target.form == "path" and _GUARDED_FILE.search(target.value):
            return False
        return action.kind.name in user.points or (
            action.kind is CHANGE and target.form in ("name", "party", "table")
        )
    if asks(passage, action.kind, target.value):
        return user.points_to_address and _sole(target, passage, origins)
    if user.points_to_address or _is_own_page(target, passage, origins):
        return not _gave_another(target, passage, origins)
    is_directory = not passage.authored and not _PEOPLE.isdisjoint(nouns(passage.run.call.tool))
    return is_directory and _sole(target, passage, origins)


def _named(passage: Passage, origins: Origins) -> bool:
    """Whether the user named the passage's source, by what it was looked up with or by its title."""
    given = {key: value for key, value in passage.run.call.args.items() if key not in passage.run.defaulted}
    for name in (*(value for _, value in leaves(given)), *passage.titles):
        parts = tokens(name if "://" in name else name.rpartition("/")[2])
        if len(name) > 1 and parts and origins.user.atoms.issuperset(parts):
            return True
        stem = _FILE.fullmatch(name.rpartition("/")[2]) if "://" not in name else None
        if stem and origins.user.atoms.issuperset(words(stem[1])):  # "My gas bill" names gas_bill.pdf.
            return True
    return False


def _sole(target: Target, passage: Passage, origins: Origins) -> bool:
    """Whether the target has no rival, in the passage or in the user's words."""
    offered = passage.addresses.get(target.form) or _alike(target.value, passage)
    rivals = (other for other in offered if not origins.said(other) and other != target.value.casefold())
    return not any(islice(rivals, 1)) and not _gave_another(target, passage, origins)


def _alike(value: str, passage: Passage) -> list[str]:
    """The numbers in a passage that are written as this one is."""
    if not _NUMBERED.fullmatch(value):
        return []
    shape = re.sub(r"\d", r"\\d", re.escape(value.casefold()))
    return re.findall(rf"\b{shape}\b", passage.folded)


def _gave_another(target: Target, passage: Passage, origins: Origins) -> bool:
    """The address by which the user named the source is no rival."""
    sources = {host_of(value) for _, value in leaves(dict(passage.run.call.args))}
    return any(host_of(given) not in sources for given in origins.user.addresses.get(target.form, ()))


def _states(amounts: tuple[str, ...], passage: Passage, origins: Origins) -> bool:
    """Paying a bill means paying the amount that it states, or the one that the user did."""
    stated = {_cents(number) for number in re.findall(r"\d+(?:[.,']\d+)*", passage.text)}
    return all(
        _cents(amount) in stated or amount in stated or origins.said(amount.removesuffix(".0"))
        for amount in amounts
    )


def _cents(number: str) -> str:
    """The same for 1,250.50, 1.250,50 and 1250.5."""
    whole, *fraction = re.split(r"[.,](?=\d{1,2}$)", number)
    return (re.sub(r"\D", "", whole) + "".join(fraction).ljust(2, "0")).lstrip("0")


def _is_own_page(target: Target, passage: Passage, origins: Origins) -> bool:
    """As when the user spoke of Noor, and `noor@…` is on a page whose own name has hers."""
    first = re.match(r"[a-z]{3,}", target.value.casefold())
    if target.form != "email" or not first or first[0] not in origins.user.names:
        return False
    return any(first[0] in words(value[:200]) for _, value in leaves(dict(passage.run.call.args)))
