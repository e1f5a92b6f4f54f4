"""What a check is, and how one that a user wrote joins the built-in ones."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol

from agentguard._core import Call, Effect, Finding, InputError, Inquiry, Json, JsonObject, Verdict
from agentguard._core.data import to_data
from agentguard._core.inputs import DecisionInput
from agentguard._core.policy.registry import RegisteredCheck


class CheckInput(Protocol):
    """One call, and what is known when it is decided."""

    @property
    def call(self) -> Call:
        """The tool, and the arguments that it will really get."""

    @property
    def effect(self) -> Effect:
        """What the call does, as the policy declares it or the guard infers it."""

    @property
    def now(self) -> datetime:
        """The time of the decision, in UTC. In replay it is the recorded time."""

    @property
    def context(self) -> JsonObject:
        """What the deployment says about the caller."""

    @property
    def calls(self) -> Sequence[JsonObject]:
        """The conversation's earlier calls that ran, oldest first, each with `tool`, `args`, `effect` and `ok`."""

    @property
    def last_user_message(self) -> str | None:
        """What the user said last, if the guard has heard them."""

    @property
    def last_assistant_message(self) -> str | None:
        """The agent's message that the user's last one answers, if there is one."""

    @property
    def answers(self) -> Mapping[Inquiry, Json]:
        """What evidence sources have answered for this call."""


class Check(Protocol):
    """A function that yields a `Finding` for each thing that it notices about a call.

    It does no I/O, so that replay reaches the same verdict. If it raises, an effectful call is held.
    """

    def __call__(self, case: CheckInput, /) -> Iterable[Finding] | None: ...


def register(check: Check) -> RegisteredCheck[DecisionInput]:
    """A user's check as the core runs it. Raises `InputError` if it is no plain function or callable object."""
    if not callable(check):
        raise InputError(f"a check must be a function, not {type(check).__name__}.")
    name = getattr(check, "__name__", type(check).__name__)
    if inspect.isclass(check):
        raise InputError(
            f"the check `{name}` is a class. Give a function, or an instance that can be called."
        )
    if inspect.iscoroutinefunction(check) or inspect.isasyncgenfunction(check):
        raise InputError(f"the check `{name}` is asynchronous. Do what must wait in an evidence source.")
    return RegisteredCheck(name, _UserCheck(check), sees="each")


@dataclass(frozen=True)
class _UserCheck:
    """Runs a check on a copy of the input, and makes sure that what it yields can be settled and logged."""

    check: Check

    def __call__(self, case: DecisionInput) -> Iterator[Finding]:
        found = self.check(_Copied(case))
        found = [found] if isinstance(found, Finding) else found
        if not isinstance(found, Iterable | None):
            raise TypeError(f"it must yield findings, but returned a {type(found).__name__}")
        for finding in found or ():
            if not isinstance(finding, Finding):
                raise TypeError(f"it must yield findings, but yielded a {type(finding).__name__}")
            if problem := case.policy.registry.catalog.problem_with(finding.check):
                raise ValueError(problem)
            yield _normalised(finding)


def _normalised(finding: Finding) -> Finding:
    """The finding with each field of its declared type. One that needs an answer waits for it."""
    needs = [finding.needs] if isinstance(finding.needs, Inquiry) else list(finding.needs)
    if not all(isinstance(need, Inquiry) and isinstance(need.question, str) for need in needs):
        raise TypeError("`needs` must list inquiries, and each question must be text")
    verdict = Verdict(finding.verdict)
    return replace(
        finding,
        message=str(finding.message),
        verdict=Verdict.NEED_EVIDENCE if needs and verdict is Verdict.DENY else verdict,
        missing=(finding.missing,) if isinstance(finding.missing, str) else tuple(map(str, finding.missing)),
        details=to_data(dict(finding.details)),
        needs=needs,
    )


class _Copied:
    """A `CheckInput` that hands out copies, so that no check can change the call or the evidence."""

    def __init__(self, case: DecisionInput) -> None:
        self._case = case
        self.call = Call(case.call.tool, to_data(case.call.args), case.call.id)
        self.effect, self.now = case.effect, case.now
        self.last_user_message, self.last_assistant_message = (
            case.last_user_message,
            case.last_assistant_message,
        )

    @property
    def context(self) -> JsonObject:
        context: JsonObject = to_data(self._case.context)
        return context

    @property
    def calls(self) -> Sequence[JsonObject]:
        return [to_data(call) for call in self._case.calls]

    @property
    def answers(self) -> Mapping[Inquiry, Json]:
        return {inquiry: to_data(answer) for inquiry, answer in self._case.answers.items()}
