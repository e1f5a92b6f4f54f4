"""Where the call's targets came from, and the links that it passes on."""

import re
from collections.abc import Iterator
from itertools import islice

from agentguard._core import Effect, Finding
from agentguard._core.inputs import DecisionInput
from agentguard._subjects.origin.action import PAY, SEND, Action, action_of
from agentguard._subjects.origin.asking import asks
from agentguard._subjects.origin.delegation import delegated, handed_over
from agentguard._subjects.origin.findings import MAX_FINDINGS, from_nowhere, from_text
from agentguard._subjects.origin.origins import Origins, origins_of
from agentguard._subjects.origin.targets import Target, role_of
from agentguard._subjects.origin.tokens import ADDRESSES, addresses, host_of
from agentguard._subjects.tools.inference import CHANGE

_SHORTEST_PHONE = 8
_DISTINCTIVE = re.compile(r"(?=.*\d)(?=.*\D).{6,80}")
"""An identifier that does not stand in a text by chance."""


def check(case: DecisionInput) -> Iterator[Finding]:
    action = action_of(case, "origin.target", "origin.unknown", "origin.link")
    if not action or action.fetches or not (action.targets or action.outgoing):
        return
    origins = origins_of(case.evidence)
    targets = (target for target in action.targets if target.form != "table")
    yield from islice(filter(None, (_judge(target, action, origins) for target in targets)), MAX_FINDINGS)
    yield from islice(_links(action, origins), MAX_FINDINGS)


def _judge(target: Target, action: Action, origins: Origins) -> Finding | None:
    if any(map(origins.trusted, _spellings(target))):
        return None
    passages = origins.passages(target.value)
    if any(delegated(target, action, passage, origins) for passage in passages):
        return None
    if target.form == "url" and not passages:
        if origins.trusted(host_of(target.value)):
            return None
        passages = origins.passages(host_of(target.value))
    is_address, grave = target.form in ADDRESSES, origins.heard_user and _is_grave(target, action)
    for passage in passages:
        # A name or a number may stand in a text by chance, so for a lesser action the text must ask for it.
        if is_address or (grave and passage.authored) or asks(passage, action.kind, target.value):
            return from_text(
                "origin.target", target, passage, "Neither the user nor a structured field gave it."
            )
    # Programs name hosts that their author knows, and with no text read, a mere change reaches nobody.
    stands_out = (
        is_address and not action.is_program and (action.kind is not CHANGE or bool(origins.mentions))
    )
    return (
        from_nowhere(target, origins) if origins.overflowed or (stands_out and origins.heard_user) else None
    )


def _spellings(target: Target) -> Iterator[str]:
    """A phone number may have been given without its country code."""
    yield target.value
    if target.form == "phone" and target.value.isdigit() and len(target.value) >= _SHORTEST_PHONE:
        yield from (trunk + target.value[code:] for code in (1, 2, 3) for trunk in ("", "0"))


def _is_grave(target: Target, action: Action) -> bool:
    if target.form == "party":
        return action.kind is not CHANGE or bool(_DISTINCTIVE.fullmatch(target.value))
    if target.form == "name" and action.kind is not CHANGE and _DISTINCTIVE.fullmatch(target.value):
        return True
    return target.form == "credential" or action.kind is PAY or action.kind.effect is Effect.DESTROY


def _links(action: Action, origins: Origins) -> Iterator[Finding]:
    for name, text in action.outgoing:
        links = (url for form, url in addresses(text) if form == "url") if role_of(name) == "prose" else ()
        for url in (url for url in dict.fromkeys(links) if not origins.trusted(url)):
            for passage in origins.passages(url):
                if asks(passage, SEND, url) and not handed_over(action, passage, origins):
                    yield from_text(
                        "origin.link", Target(name, url, "url"), passage, "That text asked to pass it on."
                    )
                    break
