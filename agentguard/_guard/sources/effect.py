"""Whether this host can confine code."""

from agentguard._confine import host
from agentguard._guard.journal import Journal
from agentguard._guard.runners import Runner
from agentguard._model import Json
from agentguard._policy import Policy


def timeout(policy: Policy) -> float:
    return 2 * host.PATIENCE


async def answer(question: str, journal: Journal, runner: Runner) -> Json:
    return {"obstacle": await runner.blocking(host.obstacle)}
