"""What a shell command does."""

from collections.abc import Iterator

from agentguard._checks._case import Case
from agentguard._checks._shell import scripts
from agentguard._model import Finding, Json


def check(case: Case) -> Iterator[Finding]:
    for _, script in scripts(case):
        for problem in script.problems:
            yield Finding("shell.unreadable", f"What the command runs is not known: {problem.message}.")


def for_rules(case: Case) -> Json:
    """What rules see as `shell`."""
    return next((script.to_json() for _, script in scripts(case) if not script.problems), None)
