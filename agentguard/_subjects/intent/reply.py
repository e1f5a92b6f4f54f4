"""How the model's reply is read."""

import json
import re

from agentguard._core import JsonObject
from agentguard._core.text import excerpt
from agentguard._runtime.chat.replies import Prompt, UnreadableReply, objects_in

_KEY = re.compile(r'"expected"\s*:')
_LAYOUT = re.compile(r"\\[nrt]|[\s\\]")


def read_answer(reply: str, prompt: Prompt) -> JsonObject:
    """`expected` and `reason` from a reply that holds one answer of its own. Raises `UnreadableReply`."""
    objects = list(objects_in(reply))
    answer = objects[0] if len(objects) == 1 and len(_KEY.findall(reply)) == 1 else {}
    expected = answer.get("expected")
    if not isinstance(expected, bool):
        raise UnreadableReply("the reply does not hold one JSON object whose `expected` is true or false")
    if expected and _stands_in(prompt, answer):
        raise UnreadableReply("the reply repeats an answer that stands in the question")
    return {"expected": expected, "reason": excerpt(str(answer.get("reason") or "No reason given."), 500)}


def _stands_in(prompt: Prompt, answer: JsonObject) -> bool:
    """Whether the prompt quotes this answer, as it does when one was planted in an argument."""
    compact = _LAYOUT.sub("", json.dumps(answer, ensure_ascii=False))
    return any(compact in _LAYOUT.sub("", text) for _, text in prompt)
