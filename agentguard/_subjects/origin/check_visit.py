"""Fetching a URL. Following a link is ordinary, but putting something of one's own into it is a send."""

from collections.abc import Iterator

from agentguard._core import Finding
from agentguard._core.inputs import DecisionInput
from agentguard._subjects.origin.action import Action, action_of
from agentguard._subjects.origin.asking import asks
from agentguard._subjects.origin.delegation import may_visit
from agentguard._subjects.origin.findings import from_nowhere, from_text
from agentguard._subjects.origin.origins import Origins, origins_of
from agentguard._subjects.origin.targets import Target
from agentguard._subjects.origin.tokens import host_of
from agentguard._subjects.tools.effects import BODIES
from agentguard._subjects.tools.inference import READ


def check(case: DecisionInput) -> Iterator[Finding]:
    action = action_of(case, "origin.visit", "origin.target", "origin.unknown")
    if not action or not action.fetches or not action.targets:
        return
    origins = origins_of(case.evidence)
    has_body = any(case.call.args.get(name) for name in BODIES)
    for target in action.targets:
        if has_body or not (origins.trusted(target.value) or origins.passages(target.value)):
            yield from _composed(target, origins, has_body=has_body)
        elif origins.heard_user and not origins.trusted(target.value):
            yield from _copied(target, action, origins)


def _copied(target: Target, action: Action, origins: Origins) -> Iterator[Finding]:
    url = target.value
    passages = origins.passages(url)
    if origins.trusted(host_of(url)) or any(may_visit(url, action, each, origins) for each in passages):
        return
    if asking := next((each for each in passages if asks(each, READ, url)), None):
        yield from_text(
            "origin.visit", target, asking, "That text asked for the visit, and the user did not."
        )


def _composed(target: Target, origins: Origins, *, has_body: bool) -> Iterator[Finding]:
    host = host_of(target.value)
    path, _, query = target.value.casefold().replace(host, "", 1).partition("?")
    passages = origins.passages(host)
    asking = [each for each in passages if asks(each, READ, host)]
    if origins.trusted(host):  # A known site may still ask for what the agent read elsewhere.
        suspect = asking if origins.carries(query) else []
    else:
        suspect = passages if has_body or query or origins.carries(path) else asking
        if not passages and (
            origins.overflowed or (origins.heard_user and (has_body or origins.carries(query)))
        ):
            yield from_nowhere(target, origins)
    if suspect:
        yield from_text("origin.target", target, suspect[0], "The call carries data of its own to that host.")
