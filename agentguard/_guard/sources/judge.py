"""The guard's model judge. A failure is an answer too, so that the log says why the call was held."""

from agentguard._guard.journal import Journal
from agentguard._guard.runners import Runner, Tasks
from agentguard._model import Json
from agentguard._model.text import excerpt
from agentguard._policy import Policy


def timeout(policy: Policy) -> float:
    """`answer` keeps the policy's limit itself. This one only has to outlast it."""
    return policy.judge.timeout.total_seconds() + 5


async def answer(question: str, journal: Journal, runner: Runner) -> Json:
    seconds = journal.evidence.policy.judge.timeout.total_seconds()
    answers = []

    async def job() -> None:
        answers.append(await journal.judge._answer(question, seconds, asynchronous=isinstance(runner, Tasks)))

    try:
        await runner.together([job], seconds)
    except Exception as error:
        # The agent reads this, and a provider's error may quote a key.
        return {"error": excerpt(journal.masked({"text": f"{type(error).__name__}: {error}"})["text"], 300)}
    return answers[0] if answers else {"error": f"it did not answer within {seconds:g} s"}
