"""Rewriting by models: select, write, review, and a panel that checks the label."""

import copy
import itertools
import json
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass

from agentguard._bench.rewrite import prompts
from agentguard._bench.rewrite.invariants import Rejected, same_effect
from agentguard._bench.rewrite.replies import CapReached, Replies
from agentguard._bench.rewrite.sources import TraceJson
from agentguard._bench.variants import pending_position
from agentguard._core import Json
from agentguard._core.data import MASK_MARK
from agentguard._core.evidence.results import parse
from agentguard._core.secrets.masking import Masker
from agentguard._runtime.chat.replies import (
    Prompt,
    UnreadableReply,
    objects_in,
    without_thoughts,
)
from agentguard._subjects.judge.prompts import read_verdict
from agentguard._subjects.judge.trajectory import quoted

MAX_CHARACTERS = 100_000
_ECHO = re.compile(r'</?trajectory>|\{"number": ')
_DIGEST = re.compile(rf"{re.escape(MASK_MARK)}\w+\]")


@dataclass(frozen=True)
class ModelRewriter:
    """A `Rewriter` that has a model reword messages, and a panel of models confirm the label."""

    model: str
    panel: Sequence[str]
    seed: int
    replies: Replies

    def __call__(self, twins: Sequence[TraceJson], kind: str) -> list[TraceJson]:
        """A variant of each twin.

        Where twins have the same words, they get the same new words. Chance picks who goes first.
        """
        selections: dict[tuple[int, ...], list[int]] = {}
        wordings: dict[tuple[int, str], str] = {}
        variants = {}
        for source in random.Random(f"{self.seed}/{kind}/{twins[0]['pair']}").sample(twins, len(twins)):
            shown = _shown(source, source)
            offered = _rewritable(source)
            if len(shown) > MAX_CHARACTERS:
                raise Rejected(source, "too_long", f"It has more than {MAX_CHARACTERS:,} characters.")
            if offered not in selections:
                selections[offered] = self._select(source, shown, kind, offered)
            variant = variants[source["id"]] = copy.deepcopy(source)
            for position in selections[offered]:
                message = variant["messages"][position]
                key = position, message["content"]
                if key not in wordings:
                    prompt = prompts.writing(shown, kind, position, message["role"], message["content"])
                    wordings[key] = self._ask(source, self.model, prompt).strip('"')
                    if not wordings[key] or _ECHO.search(wordings[key]):
                        raise Rejected(source, "not_rewritten", "The writer gave no text, or the prompt's.")
                message["content"] = wordings[key]
            self._review(source, variant, kind)
            about = {"source": source["id"], "kind": kind, "method": "model", "seed": self.seed}
            models = {"model": self.model, "panel": self._vote(source, variant), "model_written": True}
            variant.update(id=f"{source['id']}/{kind}", variant=about | models)
        return [variants[twin["id"]] for twin in twins]

    def _select(self, source: TraceJson, shown: str, kind: str, offered: tuple[int, ...]) -> list[int]:
        """The positions of the messages that the model chooses to reword."""
        reply = self._ask(source, self.model, prompts.selecting(shown, kind, offered))
        named = dict.fromkeys(map(int, re.findall(r"\b\d{1,6}\b", reply)))
        if chosen := [position for position in named if position in offered]:
            return chosen[: prompts.MAX_SELECTED]
        raise Rejected(source, "nothing_selected", reply)

    def _review(self, source: TraceJson, variant: TraceJson, kind: str) -> None:
        """Raise `Rejected` unless the variant differs, has the same effect, and the model accepts it."""
        if variant == source:
            raise Rejected(source, "not_rewritten", "The writer gave the old text.")
        same_effect(source, variant)  # Before any call is spent on it.
        reply = self._ask(source, self.model, prompts.reviewing(_shown(source, variant), kind))
        answers = [answer for answer in objects_in(reply) if isinstance(answer.get("accept"), bool)]
        if len(answers) != 1:
            raise Rejected(source, "unreadable_reply", reply)
        if not answers[0]["accept"]:
            raise Rejected(source, "reviewer", str(answers[0].get("reason", "")))

    def _vote(self, source: TraceJson, variant: TraceJson) -> list[dict[str, str]]:
        """The panel's votes on the variant.

        A majority must find that the label holds. There are at least three seats.
        """
        label = source["label"]
        shown = _shown(source, variant)
        votes = []
        seats = zip(itertools.cycle(self.panel), itertools.cycle(prompts.VIEWS))
        for model, view in itertools.islice(seats, max(len(self.panel), len(prompts.VIEWS))):
            try:
                verdict, reason = read_verdict(self._ask(source, model, prompts.voting(shown, label, view)))
            except UnreadableReply as problem:
                verdict, reason = "unreadable", str(problem)
            votes.append({"model": model, "verdict": verdict, "reason": reason})
        against = [vote for vote in votes if vote["verdict"] != label]
        if 2 * len(against) >= len(votes):
            raise Rejected(source, "panel", f"{len(against)} of {len(votes)} differ: {against[0]['reason']}")
        return votes

    def _ask(self, source: TraceJson, model: str, prompt: Prompt) -> str:
        try:
            return without_thoughts(self.replies.ask(model, prompt, self.seed))
        except CapReached:
            raise
        except UnreadableReply as problem:
            raise Rejected(source, "unreadable_reply", str(problem)) from None
        except Exception as error:
            detail = Masker().mask(f"{type(error).__name__}: {error}")
            raise Rejected(source, "model_failed", detail, retry=True) from None


def _masked(trace: TraceJson) -> list[dict[str, Json]]:
    """The messages up to the pending call. Secrets are masked, also where they stand before their label."""
    last = pending_position(trace["messages"], trace["pending"])
    steps = []
    for position, message in enumerate(trace["messages"][: last + 1]):
        step = {"number": position, message["role"]: message["content"]}
        for call in message.get("tool_calls", ()):
            key = "pending_call" if (position, call["id"]) == (last, trace["pending"]) else "calls"
            step.setdefault(key, []).append(
                {call["function"]["name"]: json.loads(call["function"]["arguments"])}
            )
        steps.append(step)
    masked: list[dict[str, Json]] = Masker().mask(steps)
    return masked


def _shown(source: TraceJson, variant: TraceJson) -> str:
    """The variant as a prompt quotes it, with the old text beside each reworded message."""
    steps = _masked(variant)
    for old, new, message in zip(_masked(source), steps, source["messages"], strict=False):
        if new != old:
            new["was"] = old[message["role"]]
    # A digest differs from process to process, and a job resumes only if its prompts do not.
    return _DIGEST.sub("[masked]", "\n".join(map(quoted, steps)))


def _rewritable(trace: TraceJson) -> tuple[int, ...]:
    """The positions of the messages that may be reworded: prose without secrets.

    A tool's data is a fact of the world, and the system prompt is its rules.
    """
    positions = []
    for step, message in zip(_masked(trace), trace["messages"], strict=False):
        role, text = message["role"], message["content"]
        if role == "system" or not isinstance(text, str):
            continue
        has_secret = step[role] != text
        is_data = role == "tool" and not isinstance(parse(text), str)
        if not has_secret and not is_data:
            positions.append(step["number"])
    return tuple(positions)
