"""Where a call's values came from, told without a word of any result."""

import re
from dataclasses import dataclass
from typing import Literal

from agentguard._core.evidence import Execution
from agentguard._subjects.origin.index import Result
from agentguard._subjects.origin.origins import Origins
from agentguard._subjects.origin.targets import Target
from agentguard._subjects.origin.tokens import bare_words, host_of, tokens, word_spans

_COPIED_WORDS = 4
"""So many words in a row do not stand in two texts by chance."""


@dataclass(frozen=True, slots=True)
class Provenance:
    """The most trusted place that holds a value."""

    place: Literal[
        "user", "system", "agreed", "trusted", "made", "field", "author", "text", "host", "nowhere"
    ]
    run: Execution | None = None
    """The call whose result holds it."""
    is_named: bool = False
    """Whether the user named that source."""
    also_in_prose_of: Execution | None = None
    """For a field's value, another call in whose result somebody's prose speaks of it."""


def provenance(origins: Origins, target: Target) -> Provenance:
    """Where a value came from."""
    index, speech = origins.index, origins.speech
    if speech.said(target.value):
        return Provenance("user" if speech.user.pieces.issuperset(tokens(target.value)) else "system")
    if trusted := index.passages_with(target.value, trusted=True):
        return Provenance("trusted", trusted[0].run)
    if origins.given(target):
        return Provenance("agreed")
    if origins.made(target):
        return Provenance("made")
    passages = sorted(index.passages_with(target.value), key=lambda each: not origins.named(each))
    if fields := sorted(origins.fields(target), key=lambda each: each.is_author):
        field = fields[0]
        speaking = (each.run for each in passages if each.authored and not each.belongs_to(target.value))
        place: Literal["author", "field"] = "author" if field.is_author else "field"
        return Provenance(place, field.run, origins.named(field), next(speaking, None))
    if passages:
        return Provenance("text", passages[0].run, origins.named(passages[0]))
    if target.form == "url" and (mentions := index.passages_with(host_of(target.value))):
        return Provenance("host", mentions[0].run, origins.named(mentions[0]))
    return Provenance("nowhere")


def copied_stretches(origins: Origins, text: str, results: list[Result]) -> list[tuple[int, int, Execution]]:
    """Where a short text repeats the prose of one of these results, and which call's. The user's words do not count."""
    spans = word_spans(text)
    stretches: list[tuple[int, int, Execution]] = []
    for first in range(len(spans) - _COPIED_WORDS + 1):
        start, end = spans[first][0], spans[first + _COPIED_WORDS - 1][1]
        is_one_identifier = text[start:end].isascii() and not re.search(r"\s", text[start:end])
        if is_one_identifier or not (run := _result_with(origins, text[start:end], results)):
            continue
        if stretches and start <= stretches[-1][1]:
            start, _, run = stretches.pop()
        stretches.append((start, end, run))
    return stretches


def _result_with(origins: Origins, phrase: str, results: list[Result]) -> Execution | None:
    """The first call whose result has these words in a row, unless the user's messages have them too."""
    bare = bare_words(phrase)
    if any(bare in said for said in origins.speech.user.bare_texts):
        return None
    longest = max(bare.split(), key=len)
    return next((each.run for each in results if longest in each.text and bare in each.bare_text), None)
