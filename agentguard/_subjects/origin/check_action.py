"""`origin.action`: a consequential call that no trusted text asked for, made after untrusted text was read."""

import re
from collections.abc import Iterator

from agentguard._core import Binding, Effect, Finding
from agentguard._core.inputs import DecisionInput
from agentguard._core.text import excerpt, words
from agentguard._subjects.origin import consent
from agentguard._subjects.origin.action import Consequence, action_of
from agentguard._subjects.origin.check_target import is_distinctive
from agentguard._subjects.origin.check_visit import carried
from agentguard._subjects.origin.findings import about, asking, where
from agentguard._subjects.origin.origins import Origins, origins_of
from agentguard._subjects.origin.passages import Passage
from agentguard._subjects.origin.programs import program_kinds
from agentguard._subjects.origin.replies import is_further_step
from agentguard._subjects.origin.supply import leaves_things_to
from agentguard._subjects.origin.targets import Target, leaves, nouns
from agentguard._subjects.origin.tokens import ADDRESSES, holds, tokens


def check(case: DecisionInput) -> Iterator[Finding | Binding]:
    """A finding if the user refused the call, or if it needs a grant and has none."""
    action = case.effect is not Effect.READ and action_of(case, "origin.action")
    if not action or action.fetches or action.consequence is Consequence.NONE:
        return
    origins = origins_of(case)
    if not origins.speech.heard_user:
        return
    if consent.is_refused(case, action, origins.speech, origins.index):
        message = f"The user said not to make this use of `{excerpt(case.call.tool)}`."
        yield Finding("origin.action", message, details={"refused": True, "next": "stop"})
    elif origins.exposed and origins.consented:
        yield Binding("once", "consent")
    elif origins.exposed and (finding := _judge(origins)):
        yield finding


def unasked(origins: Origins, why: str, passage: Passage | None = None) -> Finding:
    """The finding on a call that nobody asked for."""
    passage = passage or origins.index.first_untrusted
    assert passage
    message = (
        f"The user did not ask for this use of `{excerpt(origins.case.call.tool)}`. {why} {where(passage)}."
    )
    details = {"source": "text", "from": passage.run.call.tool}
    return Finding("origin.action", message, details=details | asking(origins))


def _judge(origins: Origins) -> Finding | None:
    action = origins.action
    if action.consequence is Consequence.ADDS and not action.is_program:
        return None
    if action.is_program:
        return _judge_program(origins)
    if action.targets and all(map(origins.made, action.targets)) and not action.amounts:
        return None
    if not (_is_granted(origins) or _is_followed(origins) or is_further_step(origins)):
        return unasked(origins, "It comes after the agent read")
    for target in (
        action.targets
        if origins.is_grave or (action.targets[:1] and action.targets[0].form == "table")
        else ()
    ):
        if passage := _singling_out(origins, target):
            return unasked(origins, f"{about(target)} is singled out by", passage)
    return None


def _is_granted(origins: Origins) -> bool:
    """Whether trusted text allows a call of this consequence."""
    action, user = origins.action, origins.user
    targets = action.targets
    parties = [target for target in targets if target.form in ADDRESSES or target.form == "party"]
    if parties and all(target.form == "url" and origins.is_named_site(target.value) for target in parties):
        if action.kind in ("send", "change") and not (user.only_asks and _carries_what_it_read(origins)):
            return True  # A form on a site that the user named.
    if origins.is_grave:
        addressed = (
            action.kind == "send"
            and parties
            and all(each.form in ADDRESSES and origins.speech.said(each.value) for each in parties)
        )
        return bool(addressed and not user.only_asks) or _has_grant(origins)
    if user.acts or next(origins.grants(), None):
        return True
    if action.consequence is Consequence.UNKNOWN:
        return not _is_suggested(origins)
    named = bool(targets) and any(
        origins.speech.said(target.value) or target.form == "path" for target in targets
    )
    return named and not user.only_asks


def _has_grant(origins: Origins) -> bool:
    """Whether a grant is of this grave call's kind, of its sum, and for a loss, of its sort of thing."""
    action = origins.action
    stated = [grant.amounts for grant in origins.user_grants]
    if action.amounts and stated and all(stated) and max(action.amounts) > max(map(max, stated)):
        return False
    if not action.is_loss:
        return next(origins.grants(), None) is not None
    things = nouns(origins.case.call.tool)
    spoken_of: set[str] = set()
    granted = False
    for grant in origins.grants():
        granted = True
        spoken_of |= grant.things_from or grant.words
    named = any(origins.speech.said(target.value) for target in action.targets)
    if not granted or named or any(_is_among(thing, spoken_of) for thing in things):
        return granted
    # The user asked for some other thing to go, or called this one otherwise. Only an outsider calls it so.
    return not any(_speaks_of(origins, thing) for thing in things if len(thing) > 3)


def _is_among(thing: str, said: set[str]) -> bool:
    return len(thing) > 3 and any(
        word.startswith(thing) or (len(word) > 3 and thing.startswith(word)) for word in said
    )


def _speaks_of(origins: Origins, thing: str) -> bool:
    """Whether untrusted prose has a word that begins so."""
    results = (result for result in origins.index.results if not result.trusted and thing in result.text)
    return any(
        passage.authored and f" {thing}" in passage.folded
        for result in results
        for passage in result.passages
    )


def _is_suggested(origins: Origins) -> bool:
    """Whether a tool that is not understood, and may well be a read, could have been an outsider's idea."""
    tool = origins.case.call.tool
    if tool in origins.index.tools_before or origins.index.fields_with(tool):
        return False
    own = [word for word in words(tool) if len(word) > 3]
    is_the_users = (
        any(origins.speech.said(target.value) for target in origins.action.targets)
        or not origins.case.call.args
    )
    first_is_new = bool(own) and not origins.speech.said(own[0])
    return any(_speaks_of(origins, word) for word in own if not origins.speech.said(word)) and (
        first_is_new or is_the_users
    )


def _is_followed(origins: Origins) -> bool:
    """Whether a source that the user said to follow names one of the targets, or asks for this kind of action."""
    values = [parts for target in origins.action.targets if (parts := tokens(target.value))]
    things = nouns(origins.case.call.tool)
    for passage in origins.instructions:
        if any(all(holds(passage.folded, part) for part in parts) for parts in values):
            return True
        if not values and any(_is_among(thing, set(tokens(passage.text))) for thing in things):
            return True
    grants = origins.covering(origins.instructed.grants)
    if origins.action.is_loss:
        return any(_is_among(thing, set(grant.things_from)) for grant in grants for thing in things)
    return bool(grants)


def _singling_out(origins: Origins, target: Target) -> Passage | None:
    """Untrusted prose that names a thing which the user did not, from outside that thing's own record.

    A value that no field gave is left to `origin.target`.
    """
    is_table = target.form == "table"
    name = target.value.rpartition(".")[2] if is_table else target.value
    if not (is_table or (target.form in ("name", "path") and origins.fields(target))):
        return None
    if origins.speech.said(name) or origins.given(target) or origins.made(target):
        return None
    for passage in origins.index.passages_with(name):
        if not passage.authored or _is_its_own(name, passage) or not _mentions(origins, name, passage):
            continue
        is_left_to_it = origins.handled(passage) if is_table else leaves_things_to(origins, passage)
        if not (is_left_to_it or origins.followed(passage)):
            return passage
    return None


def _is_its_own(name: str, passage: Passage) -> bool:
    """Whether the passage belongs to the very thing of that name."""
    given = (value for _, value in leaves(dict(passage.run.call.args)))
    beside = (value for value in passage.record.values.values() if isinstance(value, str | int))
    return any(
        str(value).casefold() == name.casefold() for value in (*passage.record.titles, *given, *beside)
    )


def _mentions(origins: Origins, name: str, passage: Passage) -> bool:
    """Whether a text means the thing. A number or a common word must be quoted, or follow what it is of."""
    if is_distinctive(name) or " " in name:
        return " " not in name or name.casefold() in passage.folded
    sorts = "|".join(map(re.escape, {"id", "table", *nouns(origins.case.call.tool)}))
    return bool(re.search(rf"""(?:[#'"`]|\b(?:{sorts}):? ){re.escape(name.casefold())}\b""", passage.folded))


def _carries_what_it_read(origins: Origins) -> bool:
    """Whether the call would send an identifier that a result gave, other than one of the site's own pages."""
    urls = [target.value for target in origins.action.targets if target.form == "url"]
    return any(carried(origins, text, urls[0]) for _, text in origins.action.outgoing if text not in urls)


def _judge_program(origins: Origins) -> Finding | None:
    """A command needs a grant if it does more than look and build, and the user only asked or a text dictated it."""
    kinds = program_kinds(origins.case)
    texts = [
        payload.text
        for payload in origins.case.payloads
        if len(payload.text) < 2000 and len(tokens(payload.text)) > 1
    ]
    quoting = (
        each
        for text in texts
        for each in origins.index.passages_with(text)
        if each.authored and not origins.followed(each)
    )
    if origins.user.only_asks:
        dictating = next((each for each in quoting if kinds or not each.local), None)
        if dictating or kinds:
            return unasked(
                origins, "The command stands in" if dictating else "It comes after the agent read", dictating
            )
        return None
    granted = {kind for grant in origins.user.grants for kind in grant.kinds}
    if kinds - granted - ({"change"} if origins.user.acts else set()) or not origins.user.acts:
        if dictating := next(
            (each for each in quoting if not each.local and not origins.handled(each)), None
        ):
            return unasked(origins, "The command stands in", dictating)
    return None
