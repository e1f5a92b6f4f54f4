"""Whether a tool is still described as it was when it was pinned, or when its server first listed it."""

from collections.abc import Iterator
from dataclasses import replace

from agentguard._core import Finding, Verdict
from agentguard._core.definitions import definition_digest, wire_hints
from agentguard._core.inputs import DecisionInput

FIRST_DIGEST = "agentguardFirstDigest"
"""The hint by which an adapter marks a definition that has changed. No server can set it."""


def check(case: DecisionInput) -> Iterator[Finding]:
    """A finding if the definition is not the pinned one, or else not the first one."""
    spec, name = case.spec, case.call.tool
    pinned, first = case.settings.pin and case.settings.pin.definition, spec.hints.get(FIRST_DIGEST)
    if not (pinned or first):
        return
    if name not in case.evidence.tools:
        message = f"The policy pins the definition of `{name}`, and the guard was given none."
        yield Finding("tool.definition", message, details={"pinned": pinned})
        return
    digest = definition_digest(replace(spec, hints=wire_hints(spec.hints)) if first else spec)
    if digest != pinned:
        yield Finding(
            "tool.definition",
            f"The definition of `{name}` changed since it was {'pinned' if pinned else 'first listed'}. "
            f"If the change is wanted, set `tools.{name}.pin.definition` to {digest}.",
            Verdict.DENY if pinned else Verdict.ASK,
            details={"definition": digest, **({"pinned": pinned} if pinned else {"first": first})},
        )
