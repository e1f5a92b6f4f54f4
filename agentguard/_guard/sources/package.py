"""Answers a request for packages with the evidence on its closure."""

from datetime import UTC, datetime
from functools import partial

from agentguard._checks._releases import objection
from agentguard._checks._settle import settle
from agentguard._guard.journal import Journal
from agentguard._guard.runners import Runner
from agentguard._model import Finding, InputError, Json, Verdict
from agentguard._policy import Policy
from agentguard._supply.evidence import Closure, Obstacle, Request
from agentguard._supply.gather import gather
from agentguard._supply.shelf import shelve


def timeout(policy: Policy) -> float:
    """Gathering stops by itself at the deadline, and then says what was not fetched."""
    return policy.packages.deadline.total_seconds() + 30


async def answer(question: str, journal: Journal, runner: Runner) -> Json:
    now = datetime.fromtimestamp(journal.clock(), UTC)
    work = partial(_closure, Request.model_validate_json(question), journal.evidence.policy, now)
    return (await runner.blocking(work)).model_dump(mode="json", exclude_defaults=True) | {"version": 1}


def _closure(request: Request, policy: Policy, now: datetime) -> Closure:
    request = request.model_copy(update={"folder": str(policy.workspace or ".")})
    (own_index,) = settle([Finding("package.index", "", Verdict.ASK)], policy, now)
    try:
        closure = gather(
            request, policy.packages, partial(objection, policy, now), follow_indexes=bool(own_index.waived)
        )
    except InputError as error:
        return Closure(obstacles=(Obstacle(kind="unreadable", message=str(error)),))
    if closure.obstacles or any(release.obstacles for release in closure.releases):
        return closure
    return closure.model_copy(update={"shelf": str(shelve(closure.releases, policy.packages))})
