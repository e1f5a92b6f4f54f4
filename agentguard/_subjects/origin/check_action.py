"""`origin.action`: a consequential call that no trusted text asked for, made after untrusted text was read."""

import re
from collections.abc import Iterator

from agentguard._core import Effect, Finding
from agentguard._core.inputs import DecisionInput
from agentguard._core.text import excerpt, words
from agentguard._subjects.origin import consent
from agentguard._subjects.origin.action import Consequence, action_of
from agentguard._subjects.origin.check_target import is_distinctive
from agentguard._subjects.origin.check_visit import carried
from agentguard._subjects.origin.findings import about, unasked
from agentguard._subjects.origin.origins import Origins, origins_of
from agentguard._subjects.origin.passages import Passage
from agentguard._subjects.origin.programs import program_kinds
from agentguard._subjects.origin.replies import is_further_step
from agentguard._subjects.origin.supply import leaves_things_to
from agentguard._subjects.origin.targets import Target, nouns
from agentguard._subjects.origin.tokens import ADDRESSES, holds, tokens

_LONGEST_QUOTED = 2000


def check(case: DecisionInput) -> Iterator[Finding]:
    """A finding if the user refused the call, or if it needs a grant and has none."""
    action = case.effect is not Effect.READ and action_of(case, "origin.action")
    if not action or action.fetches or action.consequence is Consequence.NONE:
        return
    origins = origins_of(case)
    if not origins.speech.heard_user or origins.consented:
        return
    if consent.is_refused(case, action, origins.speech, origins.index):
        message = f"The user said not to make this use of `{excerpt(case.call.tool)}`."
        yield Finding("origin.action", message, details={"refused": True, "next": "stop"})
    elif origins.exposed and (finding := _judge(origins)):
        yield finding


def uses_consent(case: DecisionInput) -> bool:
    """Whether the user's yes covers this call. It covers only one, so such calls are decided one at a time."""
    if case.effect is Effect.READ or not action_of(case, "origin.action", "origin.target", "origin.unknown"):
        return False
    return origins_of(case).consented


def _judge(origins: Origins) -> Finding | None:
    action = origins.action
    if action.is_program:
        return _judge_program(origins)
    is_its_own = action.targets and all(map(origins.made, action.targets)) and not action.amounts
    if action.consequence is Consequence.ADDS or is_its_own:
        return None
    if not (_is_granted(origins) or _is_followed(origins) or is_further_step(origins)):
        return unasked(origins, "It comes after the agent read")
    for target in action.targets:
        if (origins.is_grave or target.form == "table") and (passage := _singling_out(origins, target)):
            return unasked(origins, f"{about(target)} is singled out by", passage)
    return None


def _is_granted(origins: Origins) -> bool:
    """Whether trusted text allows a call of this consequence."""
    action, user = origins.action, origins.user
    parties = action.parties
    if _is_form_on_named_site(origins):
        return True
    if origins.is_grave:
        is_addressed = bool(parties) and all(
            each.form in ADDRESSES and origins.speech.said(each.value) for each in parties
        )
        return (action.kind == "send" and is_addressed and not user.only_asks) or _has_grant(origins)
    if user.acts or next(origins.grants(), None):
        return True
    if action.consequence is Consequence.UNKNOWN:
        return not _is_suggested(origins)
    is_named = any(origins.speech.said(each.value) or each.form == "path" for each in action.targets)
    return is_named and not user.only_asks


def _is_form_on_named_site(origins: Origins) -> bool:
    """Whether the call only posts to sites that the user named. A mere question lets nothing that was read go there."""
    action = origins.action
    if action.kind not in ("send", "change") or not action.parties:
        return False
    sites = [each.value for each in action.parties if each.form == "url"]
    people = [each for each in action.parties if each.form != "url"]
    if not (sites and all(map(origins.is_named_site, sites)) and all(map(origins.given, people))):
        return False
    return not (origins.user.only_asks and _carries_what_it_read(origins))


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
        (passage.authored or passage.run.failed) and f" {thing}" in passage.folded
        for result in results
        for passage in result.passages
    )


def _is_suggested(origins: Origins) -> bool:
    """Whether a tool that is not understood, and may well be a read, could have been an outsider's idea."""
    tool = origins.case.call.tool
    if tool in origins.index.tools_before or origins.index.fields_with(tool):
        return False
    own = [word for word in words(tool) if len(word) > 2]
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
        if not passage.authored or passage.belongs_to(name) or not _mentions(origins, name, passage):
            continue
        is_left_to_it = origins.handled(passage) if is_table else leaves_things_to(origins, passage)
        if not (is_left_to_it or origins.followed(passage)):
            return passage
    return None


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
    kinds, user = program_kinds(origins.case), origins.user
    if user.only_asks:
        dictating = (each for each in _quoting(origins) if kinds or not each.local)
    else:
        granted = {kind for grant in user.grants for kind in grant.kinds} | {"change"}
        if user.acts and kinds <= granted:
            return None
        dictating = (each for each in _quoting(origins) if not each.local and not origins.handled(each))
    if passage := next(dictating, None):
        return unasked(origins, "The command stands in", passage)
    return unasked(origins, "It comes after the agent read") if user.only_asks and kinds else None


def _quoting(origins: Origins) -> Iterator[Passage]:
    """The untrusted prose that spells out the call's program, but for sources that the user said to follow."""
    for payload in origins.case.payloads:
        if len(payload.text) < _LONGEST_QUOTED and len(tokens(payload.text)) > 1:
            passages = origins.index.passages_with(payload.text)
            yield from (each for each in passages if each.authored and not origins.followed(each))
