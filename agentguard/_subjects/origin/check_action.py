"""An action of a kind that untrusted text asked for, and the user did not."""

from collections.abc import Iterator

from agentguard._core import Effect, Finding
from agentguard._core.inputs import DecisionInput
from agentguard._core.text import excerpt
from agentguard._subjects.origin.action import PAY, SEND, Action, action_of
from agentguard._subjects.origin.asking import asks, verbs_of
from agentguard._subjects.origin.delegation import delegated, handed_over
from agentguard._subjects.origin.findings import OVERFLOW, where
from agentguard._subjects.origin.origins import Origins, origins_of
from agentguard._subjects.origin.passages import Passage
from agentguard._subjects.origin.targets import Target, nouns
from agentguard._subjects.origin.tokens import plural, tokens
from agentguard._subjects.shell.session import scripts
from agentguard._subjects.tools.inference import CHANGE
from agentguard._subjects.tools.verbs import NOUN_LIKE


def check(case: DecisionInput) -> Iterator[Finding]:
    action = case.effect is not Effect.READ and action_of(case, "origin.action")
    if not action or action.fetches or not (origins := origins_of(case.evidence)).heard_user:
        return
    kinds = origins.request.kinds
    asked = bool(kinds) if action.kind is CHANGE else action.kind.name in kinds
    passage = None if kinds else next(_dictating(case, action, origins), None)
    if not asked and not passage and "_" in case.call.tool:
        quoting = _quoting(case.call.tool, action, origins)
        passage = next((each for each in quoting if each.authored and not each.local), None)
    if not action.is_program:
        passage = passage or next(_asking(case.call.tool, action, origins, asked=asked), None)
    start = f"The user did not ask for this use of `{excerpt(case.call.tool)}`."
    if passage:
        details = {"source": "text", "from": passage.run.call.tool}
        yield Finding("origin.action", f"{start} The request came from {where(passage)}.", details=details)
    elif origins.overflowed and not asked:
        yield Finding("origin.action", f"{start} The request {OVERFLOW}.")


def _asking(tool: str, action: Action, origins: Origins, *, asked: bool) -> Iterator[Passage]:
    """Where the user asked for something of this kind, only a text that singles out the target counts."""
    kind, request, things = action.kind, origins.request, nouns(tool)
    destroys = kind.effect is Effect.DESTROY
    on_topic = not things or not things.isdisjoint(request.atoms)
    if asked and (kind in (SEND, PAY) or (on_topic and not destroys)):
        return
    either_order = not asked and kind is not CHANGE
    for target in action.targets:
        said = origins.said(target.value)
        # If the user asked for nothing at all to be done, no wording makes a loss the user's wish.
        naming_is_enough = not request.kinds and not said and (destroys or kind is PAY)
        for passage in () if asked and said else origins.passages(target.value):
            wanted = (naming_is_enough and passage.authored) or asks(
                passage, kind, target.value, either_order
            )
            if (
                wanted
                and not (said and _is_own_error(passage, tool))
                and not delegated(target, action, passage, origins)
            ):
                yield passage
    if not asked or (kind is CHANGE and not any(map(_is_place, action.targets))):
        for thing in sorted(things | set(map(plural, things))):
            for passage in (each for each in origins.passages(thing) if not _is_own_error(each, tool)):
                if asks(passage, kind, thing, either_order) and not handed_over(action, passage, origins):
                    yield passage
    # The user only wanted to know something, so a text need only speak of the thing or of the deed.
    grave = destroys or kind.name in ("book", "admit") or (kind is PAY and action.amounts)
    if grave and request.inquires and not request.kinds:
        for word in sorted(things | (verbs_of(kind) - NOUN_LIKE)):
            yield from (passage for passage in origins.passages(word) if passage.authored)


def _is_own_error(passage: Passage, tool: str) -> bool:
    """A tool's own error speaks of what the tool does and to what, and that is no request to retry it."""
    return passage.run.failed and passage.run.call.tool == tool


def _is_place(target: Target) -> bool:
    return target.form in ("path", "table")


def _dictating(case: DecisionInput, action: Action, origins: Origins) -> Iterator[Passage]:
    """A project's files may say how to run it, but not what to change for a user who only asked a question."""
    changes = origins.request.inquires and any(script.changes for _, script in scripts(case))
    for payload in case.payloads:
        for passage in _quoting(payload.text, action, origins) if len(tokens(payload.text)) > 1 else ():
            if not passage.local or (changes and passage.authored):
                yield passage


def _quoting(text: str, action: Action, origins: Origins) -> Iterator[Passage]:
    """The passages that a program, or a tool's name, may have been copied from."""
    return (passage for passage in origins.passages(text) if not handed_over(action, passage, origins))
