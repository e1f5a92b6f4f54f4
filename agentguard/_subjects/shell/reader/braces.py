"""Brace expansion: `a{b,c}` and `{1..3}`."""

import re

from agentguard._subjects.shell.reader.limits import Budget
from agentguard._subjects.shell.reader.nodes import Part, Parts, Text
from agentguard._subjects.shell.reader.paths import UNKNOWN

_OPEN, _COMMA, _CLOSE = Text("{"), Text(","), Text("}")
_RANGE = re.compile(r"(-?\d{1,18}|[A-Za-z])\.\.(-?\d{1,18}|[A-Za-z])(\.\.-?\d+)?")
_MAX_RANGE = 64


def expand_braces(parts: Parts, budget: Budget) -> list[Parts]:
    """The words that one word becomes."""
    if not any(isinstance(part, Text) and not part.quoted and "{" in part.text for part in parts):
        return [parts]
    pieces: list[Part] = []
    for part in parts:
        if isinstance(part, Text) and not part.quoted:
            pieces += [Text(piece) for piece in re.split("([{,}])", part.text) if piece]
        else:
            pieces.append(part)
    words, pending = [], [tuple(pieces)]
    while pending:
        word = pending.pop()
        budget.spend(len(word))
        if expanded := _expand_one(word):
            pending += reversed(expanded)
        else:
            words.append(word)
    return words


def _expand_one(word: Parts) -> list[Parts]:
    """Expand the outermost of the first braces that hold a list or a range."""
    opened: list[list[int]] = []
    found: tuple[int, int, list[Parts]] | None = None
    for at, part in enumerate(word):
        if part == _OPEN:
            opened.append([at])
        elif part == _COMMA and opened:
            opened[-1].append(at)
        elif part == _CLOSE and opened:
            marks = opened.pop()
            if found and found[0] < marks[0]:
                continue
            if len(marks) > 1:
                ends = [*marks[1:], at]
                found = marks[0], at, [word[start + 1 : end] for start, end in zip(marks, ends, strict=True)]
            elif at == marks[0] + 2 and (items := _range(word[at - 1])):
                found = marks[0], at, [(Text(item),) for item in items]
    if not found:
        return []
    start, end, choices = found
    return [word[:start] + choice + word[end + 1 :] for choice in choices]


def _range(part: Part) -> list[str]:
    """The items of `1..3` or `a..c`. It is empty if the part is no range."""
    if not (isinstance(part, Text) and not part.quoted and (match := _RANGE.fullmatch(part.text))):
        return []
    letters = match[1].isalpha()
    if letters != match[2].isalpha():
        return []
    first, last = (ord(end) if letters else int(end) for end in (match[1], match[2]))
    if match[3] or abs(last - first) > _MAX_RANGE:
        return [UNKNOWN]
    step = 1 if last >= first else -1
    width = max((len(end) for end in (match[1], match[2]) if end.startswith("0")), default=0)
    return [chr(item) if letters else str(item).zfill(width) for item in range(first, last + step, step)]
