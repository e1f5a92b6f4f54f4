"""The evidence source that puts a question to a chat model."""

from collections.abc import Callable
from datetime import timedelta
from typing import Protocol

from agentguard._core import Json, JsonObject
from agentguard._core.secrets.masking import Masker
from agentguard._core.text import excerpt
from agentguard._runtime.runners import Runner, Tasks, Threads, drive
from agentguard._runtime.sources import EvidenceSource


class Answerer(Protocol):
    """Gives a model's answer to a question. Unless `asynchronous`, it never suspends."""

    async def __call__(self, question: str, timeout: float, /, *, asynchronous: bool) -> JsonObject: ...


class ModelSource(EvidenceSource):
    """Answers with what a model says. A failure is an answer too, so that the log says why a call was held.

    Args:
        time_limit: Gives the time for one answer, which a reloaded policy may change.
    """

    def __init__(self, name: str, answerer: Answerer, time_limit: Callable[[], timedelta]) -> None:
        self.name, self._answerer, self._time_limit = name, answerer, time_limit

    @property
    def timeout(self) -> float:  # type: ignore[override]
        """`answer` keeps the policy's limit itself. This one only has to outlast it."""
        return self._time_limit().total_seconds() + 5

    def answer(self, question: str) -> Json:
        return drive(self._ask(question, Threads()))

    async def aanswer(self, question: str) -> Json:
        return await self._ask(question, Tasks())

    async def _ask(self, question: str, runner: Runner) -> Json:
        seconds = self._time_limit().total_seconds()
        answers = []

        async def ask() -> None:
            answers.append(await self._answerer(question, seconds, asynchronous=isinstance(runner, Tasks)))

        try:
            await runner.together([ask], seconds)
        except Exception as error:
            # The agent may read this, and a provider's error may quote a key.
            return {"error": excerpt(Masker().mask(f"{type(error).__name__}: {error}"), 300)}
        return answers[0] if answers else {"error": f"it did not answer within {seconds:g} s"}
