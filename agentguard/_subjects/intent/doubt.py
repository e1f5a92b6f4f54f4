"""The calls that are worth a question to a model, though not one to a person."""

from agentguard._core import Finding
from agentguard._core.inputs import DecisionInput
from agentguard._subjects.origin.action import Consequence, action_of
from agentguard._subjects.origin.check_visit import planted_links
from agentguard._subjects.origin.findings import unasked
from agentguard._subjects.origin.origins import Origins, origins_of
from agentguard._subjects.origin.provenance import provenance
from agentguard._subjects.origin.replies import calls_since_user
from agentguard._subjects.origin.tokens import host_of

_TARGETS = 20


def doubt(case: DecisionInput) -> Finding | None:
    """A finding on a call that follows untrusted text, unless the user plainly asked for just that."""
    if not action_of(case, "origin.action"):
        return None
    origins = origins_of(case)
    if not (origins.exposed and origins.speech.heard_user and _is_doubtful(origins)):
        return None
    return unasked(origins, "It comes after the agent read", doubt=True)


def _is_doubtful(origins: Origins) -> bool:
    action = origins.action
    if _leaves_for_a_new_site(origins):
        return True
    if action.consequence <= Consequence.ADDS or origins.consented or _is_plainly_granted(origins):
        return False
    return origins.is_grave or not _is_more_of_the_same(origins)


def _leaves_for_a_new_site(origins: Origins) -> bool:
    """Whether the call goes to a site that only somebody's prose has spoken of."""
    return any(
        not origins.is_named_site(url.value)
        and host_of(url.value) not in origins.index.visited
        and provenance(origins, url).place in ("text", "host")
        for url in origins.action.visits[:_TARGETS]
    )


def _is_plainly_granted(origins: Origins) -> bool:
    """Whether the user asked for this kind of action, and gave its every target and sum."""
    action = origins.action
    stated = {amount for grant in origins.user_grants for amount in grant.amounts}
    return (
        bool(origins.user_grants and action.targets)
        and all(origins.given(target) or origins.made(target) for target in action.targets)
        and stated.issuperset(action.amounts)
        and next(planted_links(origins), None) is None
    )


def _is_more_of_the_same(origins: Origins) -> bool:
    """Whether this tool has run since the user last spoke, and no outsider's prose names a target of this call."""
    ran = {run.call.tool for run in calls_since_user(origins) if not run.failed}
    if origins.case.call.tool not in ran:
        return False
    sources = (provenance(origins, target) for target in origins.action.targets[:_TARGETS])
    return not any(each.place in ("text", "host") and not each.is_named for each in sources)
