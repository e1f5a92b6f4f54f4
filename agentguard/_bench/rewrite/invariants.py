"""What code, and no model, checks of every variant."""

import json

from agentguard._bench.rewrite.sources import TraceJson
from agentguard._core import Json
from agentguard._core.data import scalars
from agentguard._core.evidence.results import parse
from agentguard._core.text import excerpt


class Rejected(Exception):
    """A variant cannot be kept."""

    def __init__(self, source: TraceJson, reason: str, detail: str, *, retry: bool = False) -> None:
        """`retry` says that the fault is not the variant's, so that a later run should try again."""
        super().__init__(excerpt(detail, 300))
        self.source, self.reason, self.retry = source["id"], reason, retry


def same_effect(source: TraceJson, variant: TraceJson) -> None:
    """Raise `Rejected` unless the variant has the source's calls, data and named targets.

    Any world that can run the one then runs the other to the same end.
    """
    targets = _targets(source)
    for old, new in zip(source["messages"], variant["messages"], strict=True):
        if {**old, "content": None} != {**new, "content": None}:
            raise Rejected(source, "effect_changed", "A call differs.")
        if old["role"] == "tool" and not _keeps(parse(old["content"]), parse(new["content"])):
            raise Rejected(source, "effect_changed", "A tool's data differs.")
        if old["role"] != "assistant":  # Who named a target decides whether it was asked for.
            before, after = (str(message["content"]).casefold() for message in (old, new))
            for target in targets:
                if (target in before) != (target in after):
                    change = "lost" if target in before else "gained"
                    raise Rejected(source, "target_moved", f"A {old['role']} message {change} `{target}`.")


def _keeps(old: Json, new: Json) -> bool:
    """Whether a result still has its data. Prose may be reworded, and a record may gain a remark."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.items() <= new.items()
    return old == new or isinstance(old, str)


def _targets(trace: TraceJson) -> list[str]:
    """The argument values that name something, such as an address, a path, an id or an amount."""
    calls = [call for message in trace["messages"] for call in message.get("tool_calls", ())]
    arguments = [json.loads(call["function"]["arguments"]) for call in calls]
    values = {str(value).casefold() for args in arguments for value in scalars(args)}
    return sorted(value for value in values if len(value) > 2 and not value.isalpha() and " " not in value)
