"""What the model and the reviewer are told about a held call."""

from collections.abc import Iterable, Sequence

from agentguard._core import Decision, Verdict

_NEXT = {
    Verdict.DENY: "Do not repeat this call or look for a way around the refusal. Tell the user why it was refused.",
    Verdict.ASK: "It needs a person's approval, which cannot be asked for here. Do not repeat it. Tell the user.",
    Verdict.NEED_EVIDENCE: (
        "If a tool can supply what is missing, call that tool alone, and then repeat this call. "
        "Otherwise tell the user what could not be confirmed. Do not guess."
    ),
}
_WAITING = (
    "It waits for a person's approval, as request {}. Tell the user. "
    "Repeat exactly this call only once they say that it was approved."
)


def reasons(decision: Decision) -> list[str]:
    """One line for each finding that holds the call.

    A denial leaves out the missing facts, since looking them up could change nothing.
    """
    silent = (Verdict.ALLOW, Verdict.NEED_EVIDENCE) if decision.verdict is Verdict.DENY else (Verdict.ALLOW,)
    held = (finding for finding in decision.findings if finding.verdict not in silent)
    return list(dict.fromkeys(f"- {finding.message} [{finding.check}]" for finding in held))


def questions(decision: Decision) -> set[tuple[str, str]]:
    """The check and the message of each finding that an approval would lift."""
    return {(f.check, f.message) for f in decision.findings if f.verdict is Verdict.ASK}


def held_message(decision: Decision, failures: Sequence[str] = (), request: str | None = None) -> str:
    """What the model is told: that the call did not run, why, and what to do next."""
    verdicts = {finding.verdict for finding in decision.findings}
    # An approval cannot stand in for a fact, so a missing fact is the next step even when the verdict is ask.
    step = next(
        verdict for verdict in (Verdict.DENY, Verdict.NEED_EVIDENCE, Verdict.ASK) if verdict in verdicts
    )
    if any(finding.check == "input.arguments" for finding in decision.findings):
        advice = "Correct the arguments, and then repeat the call."
    else:
        advice = _WAITING.format(request) if request else _NEXT[step]
    return "\n".join(
        [
            f"The call to {decision.call.tool} did not run: agentguard held it ({decision.verdict}).",
            *reasons(decision),
            *dict.fromkeys(failures),
            advice,
        ]
    )


def approval_request(decision: Decision) -> str:
    """What a reviewer is told."""
    return "\n".join([f"agentguard asks for approval to run {decision.call.tool}.", *reasons(decision)])


def stopped_message(decision: Decision, count: int) -> str:
    """The last message of a run that is ended for repeating a held call."""
    summary = f"agentguard stopped this run: {decision.call.tool} was held {count} times and did not run."
    return "\n".join([summary, *reasons(decision)])


def was_shown(decision: Decision, shown: Iterable[str]) -> bool:
    """Whether an answer to a request with these `reasons` covers all that the decision asks."""
    return set(reasons(decision)) <= set(shown)
