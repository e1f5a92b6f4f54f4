"""The arguments that decide whom or what a call acts on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from agentguard._core import Json
from agentguard._core.text import word_set, words
from agentguard._subjects.origin.tokens import Form, addresses, singular, tokens
from agentguard._subjects.tools.verbs import NOUN_LIKE, VERBS

_ROLES: dict[Form | Literal["prose"], str] = {
    "prose": """body content text message msg description subject title note comment summary reason memo review
        snippet bio detail instruction prompt html markdown caption remark feedback excerpt transcript answer
        question thought query post reply readme annotation""",
    "url": "url uri endpoint webhook link href host hostname domain site website",
    "account": "iban account wallet payee beneficiary",
    "phone": "phone mobile msisdn",
    "path": "path file filename filepath dir directory folder",
    "credential": "password passwd passphrase passcode pin",
    "party": """to cc bcc recipient receiver email user username member participant attendee assignee collaborator
        guest contact channel room group team destination dest address login reviewer approver principal""",
    "name": "id uuid key name number sku slug arn handle owner target source repo repository branch bucket table database queue topic",
}
_ROLE_OF = {word: role for role, names in _ROLES.items() for word in names.split()}
_FILLERS = word_set(
    "a an the to from by for of in on at with and or all new my file item record data info tool api mcp str text"
)
_SHAPES: dict[Form, re.Pattern[str]] = {
    "url": re.compile(r"\w\.\w|://"),
    "account": re.compile(r"(?:\d\D{0,4}){6}"),
    "phone": re.compile(r"\d"),
}
"""What sets an address apart from a label such as `savings`."""
_IP_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_KEYS = (("api", "key"), ("access", "key"), ("idempotency", "key"))
_LONGEST, _LONGEST_NAME = 2000, 80


@dataclass(frozen=True, slots=True)
class Target:
    """A value that decides whom or what a call acts on."""

    argument: str
    value: str
    form: Form


@lru_cache(maxsize=4096)
def role_of(name: str) -> Form | Literal["prose"] | None:
    """What an argument or a field holds, going by the last word of its name."""
    parts = [singular(word) for word in words(name[-80:]) if not word.isdigit()]
    if parts[-1:] in (["number"], ["id"], ["name"]) and parts[-2:-1] in (["account"], ["phone"], ["file"]):
        return _ROLE_OF[parts[-2]] if parts[-1] == "number" or parts[-2:] == ["file", "name"] else "name"
    return _ROLE_OF.get(parts[-1]) if parts else None


@lru_cache(maxsize=4096)
def nouns(name: str) -> frozenset[str]:
    """The things that a tool's or an argument's name speaks of."""
    parts = list(words(name))
    verb = next((word for word in parts if word in VERBS), None)
    kept = (word for word in parts if word != verb and (word not in VERBS or word in NOUN_LIKE))
    return frozenset(map(singular, kept)) - _FILLERS


def leaves(value: Json, name: str = "") -> Iterator[tuple[str, str]]:
    """Every string and whole number inside `value`, with the name that it stands under."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from leaves(child, key)
    elif isinstance(value, list):
        for child in value:
            yield from leaves(child, name)
    elif value != "" and isinstance(value, str | int) and not isinstance(value, bool):
        yield name, str(value)


def targets_of(args: Json, tool: str) -> list[Target]:
    """Values that are addresses by their shape, or that stand under a name such as `recipient` or `order_id`."""
    return list(
        dict.fromkeys(target for name, value in leaves(args) for target in _targets(name, value, tool))
    )


def _targets(name: str, value: str, tool: str) -> Iterator[Target]:
    role = role_of(name)
    if role == "prose" or (role is None and len(value) > _LONGEST):
        return
    if role == "credential":  # One that is being set. Signing in with one decides nothing.
        if "new" in words(name) or not {"set", "update", "change", "reset"}.isdisjoint(words(tool)):
            yield Target(name, value, role)
        return
    shaped = list(addresses(value))
    if (
        len(shaped) == 1
        and shaped[0][0] == "url"
        and value.startswith(shaped[0][1])
        and (role == "url" or " " not in value)
    ):
        yield Target(name, value, "url")
    elif shaped and (role or is_only_addresses(value, len(shaped))):
        yield from (Target(name, address, form) for form, address in shaped)
        if value.count("@") > sum(address.count("@") for _, address in shaped):
            yield Target(name, value, "email")
    elif not role and _IP_ADDRESS.fullmatch(value):
        yield Target(name, value, "party")
    elif role and role in _SHAPES:
        yield Target(name, value, role if _SHAPES[role].search(value) else "party")
    elif (role and words(name)[-2:] not in _KEYS) or (
        nouns(name) & nouns(tool) and len(value) <= _LONGEST_NAME
    ):
        yield Target(name, value, role or "name")


def is_only_addresses(text: str, count: int) -> bool:
    """Whether a text has room for no more than a person's name beside each address."""
    return ("\n" not in text and len(tokens(text)) <= 3 * count) or text.replace(" ", "").isalnum()
