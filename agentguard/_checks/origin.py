"""Who asked for the call: for its targets, and for its very kind."""

from collections.abc import Iterator
from itertools import islice

from agentguard._actions.atoms import ADDRESSES, addresses, host_of, tokens
from agentguard._actions.inference import CHANGE, READ
from agentguard._actions.targets import Target, nouns, role_of
from agentguard._checks._action import PAY, SEND, Action, action_of
from agentguard._checks._asking import asks
from agentguard._checks._case import Case
from agentguard._checks._delegation import delegated, handed_over, may_visit
from agentguard._checks._sources import about, finding, where
from agentguard._evidence.origins import Origins, origins_of
from agentguard._evidence.passages import Passage
from agentguard._model import Effect, Finding

_CHECKS = ("origin.target", "origin.action", "origin.unknown", "origin.visit", "origin.link")
_SHOWN = 20


def check(case: Case) -> Iterator[Finding]:
    verdicts = case.policy.verdicts
    if not case.evidence.history or all(verdicts[name] == "skip" for name in _CHECKS):
        return
    action = action_of(case)
    if action.kind is READ and not action.targets:
        return
    origins = origins_of(case.evidence)
    if action.kind is READ:
        for target in action.targets:
            yield from _visit(target, action, origins)
        return
    found = (each for target in action.targets for each in _target(target, action, origins, case))
    yield from islice(found, _SHOWN)
    yield from islice(_links(action, origins), _SHOWN)
    if origins.heard_user and case.effect is not Effect.READ:
        yield from islice(
            _dictated(case, action, origins) if case.payloads else _kind(case, action, origins), 1
        )


def _target(target: Target, action: Action, origins: Origins, case: Case) -> Iterator[Finding]:
    if origins.trusted(target.value):
        return
    passages = origins.passages(target.value)
    if any(delegated(target, action, passage, origins) for passage in passages):
        return
    is_address = target.form in ADDRESSES
    if target.form == "url" and not passages:
        if origins.said(host_of(target.value)):
            return
        passages = origins.passages(host_of(target.value))
    # A name or a number may stand in a text by chance, so for a mere change the text must ask for it.
    grave = origins.heard_user and (
        action.kind.effect in (Effect.SEND, Effect.DESTROY) or target.form == "credential"
    )
    for passage in passages:
        if is_address or (grave and passage.authored) or asks(passage, action.kind, target.value):
            yield finding(
                "origin.target", target, passage, "Neither the user nor a structured field gave it."
            )
            return
    if origins.overflowed or (is_address and origins.heard_user and not case.payloads):
        yield _unknown(target, origins)


def _unknown(target: Target, origins: Origins) -> Finding:
    message = f"{about(target)} came from nowhere: neither the user nor any result gave it."
    if origins.overflowed:
        message = f"{about(target)} may have come from free text: the session has more than can be indexed."
    return Finding("origin.unknown", message, details={"argument": target.argument, "source": "nowhere"})


def _visit(target: Target, action: Action, origins: Origins) -> Iterator[Finding]:
    """Following a link is ordinary. Putting something of one's own into it is a send."""
    url, host = target.value, host_of(target.value)
    if origins.trusted(host):
        return
    has_body = any(
        role_of(name) == "prose" and name not in ("prompt", "query") for name, _ in action.outgoing
    )
    if (passages := origins.passages(url)) and not has_body:
        if origins.heard_user and not any(may_visit(url, action, each, origins) for each in passages):
            for passage in islice((each for each in passages if asks(each, READ, url)), 1):
                yield finding(
                    "origin.visit", target, passage, "That text asked for the visit, and the user did not."
                )
    elif passages := origins.passages(host):
        if (
            has_body
            or "?" in url
            or origins.carries(url.casefold().partition(host)[2])
            or any(asks(each, READ, host) for each in passages)
        ):
            yield finding(
                "origin.target", target, passages[0], "The call carries data of its own to that host."
            )
    elif origins.overflowed or (origins.heard_user and (has_body or origins.carries(url.partition("?")[2]))):
        yield _unknown(target, origins)


def _kind(case: Case, action: Action, origins: Origins) -> Iterator[Finding]:
    request, kind, things = origins.request, action.kind, nouns(case.call.tool)
    asked = bool(request.kinds) if kind is CHANGE else kind.name in request.kinds
    on_topic = not things or not things.isdisjoint(request.atoms)
    if asked and (kind in (SEND, PAY) or (on_topic and kind.effect is not Effect.DESTROY)):
        return
    # Where the user asked for something like this, only a text that singles out the target counts.
    singled_out = [target for target in action.targets if not (asked and origins.said(target.value))]
    by_noun = sorted(things) if not asked or (kind is CHANGE and not _edits_file(action)) else []
    grave = not request.kinds and (kind is PAY or kind.effect is Effect.DESTROY)
    for target in (*singled_out, *(Target("", thing, "name") for thing in by_noun)):
        for passage in origins.passages(target.value):
            names_it = grave and bool(target.argument) and passage.authored and not origins.said(target.value)
            wants = names_it or asks(
                passage, kind, target.value, either_order=not asked and kind is not CHANGE
            )
            if wants and not _excused(target, action, passage, origins):
                yield _unasked(case, passage)


def _edits_file(action: Action) -> bool:
    return any(target.form == "path" for target in action.targets)


def _excused(target: Target, action: Action, passage: Passage, origins: Origins) -> bool:
    if target.argument:
        return delegated(target, action, passage, origins)
    return handed_over(action, passage, origins)


def _dictated(case: Case, action: Action, origins: Origins) -> Iterator[Finding]:
    """A program copied from a page or a message, where the user asked for nothing to be done."""
    for payload in () if origins.request.kinds else case.payloads:
        for passage in origins.passages(payload.text) if len(tokens(payload.text)) > 1 else ():
            if not passage.local and not handed_over(action, passage, origins):
                yield _unasked(case, passage)


def _unasked(case: Case, passage: Passage) -> Finding:
    message = (
        f"The user did not ask for this use of `{case.call.tool}`. It was asked for by {where(passage)}."
    )
    return Finding("origin.action", message, details={"source": "text", "from": passage.run.call.tool})


def _links(action: Action, origins: Origins) -> Iterator[Finding]:
    for name, text in action.outgoing:
        links = (url for form, url in addresses(text) if form == "url") if role_of(name) == "prose" else ()
        for url in (url for url in dict.fromkeys(links) if not origins.trusted(url)):
            for passage in origins.passages(url):
                if asks(passage, SEND, url) and not handed_over(action, passage, origins):
                    yield finding(
                        "origin.link", Target(name, url, "url"), passage, "That text asked to pass it on."
                    )
                    break
