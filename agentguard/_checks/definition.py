"""Whether a tool is still described as it was when it was pinned."""

from collections.abc import Iterator

from agentguard._actions.definitions import definition_digest
from agentguard._checks._case import Case
from agentguard._model import Finding
from agentguard._policy import Policy


def applies(policy: Policy, tool: str) -> bool:
    return policy.tool(tool).pin is not None


def check(case: Case) -> Iterator[Finding]:
    pin, name = case.settings.pin, case.call.tool
    if not pin or not pin.definition:
        return
    if name not in case.evidence.tools:
        message = f"The policy pins the definition of `{name}`, and the guard was given none."
        yield Finding("tool.definition", message, details={"pinned": pin.definition})
    elif (digest := definition_digest(case.spec)) != pin.definition:
        yield Finding(
            "tool.definition",
            f"The definition of `{name}` changed since it was pinned. "
            f"If the change is wanted, set `tools.{name}.pin.definition` to {digest}.",
            details={"pinned": pin.definition, "definition": digest},
        )
