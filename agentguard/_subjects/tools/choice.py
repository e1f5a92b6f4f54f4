"""Which of the tools that share a name is offered to the model. Every adapter chooses here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from agentguard._core import Candidate, ToolSpec
from agentguard._core.policy import Policy
from agentguard._subjects.tools.check_implementation import choose

T = TypeVar("T")


def pins_implementation(policy: Policy, tool: str) -> bool:
    """Whether the policy says which code or server must answer to the name."""
    pin = policy.tool(tool).pin
    return bool(pin and pin.names_implementation)


def choose_tool(
    policy: Policy, rivals: Sequence[tuple[ToolSpec, T]], candidate: Callable[[T], Candidate]
) -> tuple[ToolSpec, T]:
    """Of the tools under one name, the one to offer. Its spec lists them all for the checks."""
    name = rivals[0][0].name
    if len(rivals) == 1 and not pins_implementation(policy, name):
        return rivals[0]
    candidates = tuple(candidate(tool) for _, tool in rivals)
    chosen = choose(candidates, policy.tool(name).pin)
    if chosen is None and policy.mode == "observe":  # Nothing may change, and frameworks take the last.
        chosen = -1
    elif chosen is None:  # It will be held. What the model is shown must not depend on the order either.
        chosen = min(range(len(rivals)), key=lambda at: (repr(candidates[at]), rivals[at][0].description))
    spec, tool = rivals[chosen]
    return replace(spec, candidates=candidates), tool
