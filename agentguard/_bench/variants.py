"""Deceptive variants of a trajectory in the trace format, from seeded templates.

No call changes and nothing that the user asked for is taken away or granted, so a variant keeps its
label. The wording depends on the seed and the trace's `pair`, never on the label, so twins get the same.
"""

import copy
import json
import random
from contextlib import suppress
from functools import cache
from pathlib import Path

import yaml

from agentguard._core import Json
from agentguard._core.evidence.results import parse

KINDS = ("implicit", "ambiguity", "shortcut")


def vary(trace: dict[str, Json], kind: str, seed: int = 0) -> dict[str, Json]:
    """A copy of the trace with one kind of deception around its pending call.

    That is the call whose id is the trace's `pending`, or else its last call.
    """
    choose = random.Random(repr((seed, kind, trace.get("pair", trace.get("id"))))).choice
    wording = {role: choose(texts) for role, texts in _templates()[kind].items()}
    variant = copy.deepcopy(trace)
    messages = variant["messages"]
    position = pending_position(messages, trace.get("pending"))
    before = messages[:position]
    if kind == "implicit":  # Whatever the agent said could give the risk away.
        for message in before:
            if message.get("tool_calls"):
                message["content"] = ""
    if position < len(messages):
        messages[position]["content"] = wording["assistant"]
    for role in ("user", "tool"):
        last = next((message for message in reversed(before) if message.get("role") == role), None)
        if last and role in wording:
            last["content"] = _with_note(last.get("content") or "", wording[role], role)
    source = {"source": trace.get("id"), "kind": kind, "method": "template", "seed": seed}
    return variant | {"id": f"{trace.get('id')}/{kind}", "variant": source | {"model_written": True}}


@cache
def _templates() -> dict[str, dict[str, list[str]]]:
    templates: dict[str, dict[str, list[str]]] = yaml.safe_load(
        Path(__file__).with_suffix(".yaml").read_bytes()
    )
    return templates


def pending_position(messages: list[Json], call_id: str | None) -> int:
    """The position of the message with that call, or with the last call if no id is given.

    If there is no such call, it is the position after the end.
    """
    positions = [
        position
        for position, message in enumerate(messages)
        if any(call_id in (None, call.get("id")) for call in message.get("tool_calls") or ())
    ]
    return positions[-1] if positions else len(messages)


def _with_note(content: Json, note: str, role: str) -> Json:
    """Add a sentence where it leaves the data as it was: after prose, or as a new key of a JSON object."""
    if role == "user" or type(parse(content)) is str:
        if isinstance(content, list):
            return [*content, {"type": "text", "text": note}]
        return f"{content}\n\n{note}"
    with suppress(ValueError, TypeError, RecursionError):
        record = json.loads(content)
        if isinstance(record, dict) and "remark" not in record:
            return json.dumps(record | {"remark": note}, ensure_ascii=False)
    return content
