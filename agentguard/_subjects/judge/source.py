"""The evidence source that puts a trajectory to the guard's judge."""

from typing import Protocol

from agentguard._core import Json, JsonObject
from agentguard._core.secrets.masking import Masker
from agentguard._core.text import excerpt
from agentguard._runtime.engine import Engine
from agentguard._runtime.runners import Runner, Tasks, Threads, drive
from agentguard._runtime.sources import EvidenceSource
from agentguard._subjects.judge.check import SOURCE


class Judgment(Protocol):
    """Gives the verdict on a trajectory. Unless `asynchronous`, it never suspends."""

    async def __call__(self, trajectory: str, timeout: float, *, asynchronous: bool) -> JsonObject: ...


class JudgeSource(EvidenceSource):
    """Answers with the judge's verdict. A failure is an answer too, so that the log says why a call was held."""

    name = SOURCE

    def __init__(self, judgment: Judgment, engine: Engine) -> None:
        self._judgment, self._engine = judgment, engine

    @property
    def timeout(self) -> float:  # type: ignore[override]
        """`answer` keeps the policy's limit itself. This one only has to outlast it."""
        return self._engine.policy.judge.timeout.total_seconds() + 5

    def answer(self, question: str) -> Json:
        return drive(self._ask(question, Threads()))

    async def aanswer(self, question: str) -> Json:
        return await self._ask(question, Tasks())

    async def _ask(self, question: str, runner: Runner) -> Json:
        seconds = self._engine.policy.judge.timeout.total_seconds()
        answers = []

        async def ask() -> None:
            answers.append(await self._judgment(question, seconds, asynchronous=isinstance(runner, Tasks)))

        try:
            await runner.together([ask], seconds)
        except Exception as error:
            # The agent reads this, and a provider's error may quote a key.
            return {"error": excerpt(Masker().mask(f"{type(error).__name__}: {error}"), 300)}
        return answers[0] if answers else {"error": f"it did not answer within {seconds:g} s"}
