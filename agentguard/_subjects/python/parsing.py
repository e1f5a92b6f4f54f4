"""Parses Python, or as much as can be parsed of a fragment, a notebook cell or newer syntax."""

import ast
import re
from collections.abc import Iterator

from agentguard._core import InputError
from agentguard._core.data import MASK_MARK
from agentguard._core.syntax import parse_python

MAX_LENGTH = 1_000_000
MAX_FRAGMENT_LINES = 20_000
_MAX_MISSING = 2000
CUT_OFF = "__cut_off__"
"""Stands for the function whose call began above the fragment."""
MASKED = "__masked__"
"""Stands for a secret that the audit log holds only as a digest."""

_TOKEN = re.compile(
    r"""\#[^\n]*|'''(?:[^\\]|\\.)*?'''|\"\"\"(?:[^\\]|\\.)*?\"\"\"|(?P<stray>'''|\"\"\")"""
    r"""|'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|\\.|(?P<mark>[()\[\]{}\n])""",
    re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPENERS = {")": f"{CUT_OFF}(", "]": "[", "}": "{"}
_HEAD = re.compile(
    r"el(?=if\b)|(?:else|try|finally)\s*:\s*|@|%+\w+\s+(?:-\w+\s*\d*\s+)*|[.,]\s*(?![\w.])|>>> "
)
_MASK = re.compile(re.escape(MASK_MARK) + r"\w+\]")


def parse(text: str) -> tuple[ast.Module, list[tuple[int, str]]]:
    """The statements, and the numbered lines that cannot be read. Raises `InputError` past the limits."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is longer than {MAX_LENGTH:,} characters")
    text = _MASK.sub(MASKED, re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
    if tree := _parsed(text):
        return tree, []
    if text.count("\n") > MAX_FRAGMENT_LINES:
        raise InputError(f"it does not parse, and has more than {MAX_FRAGMENT_LINES:,} lines")
    statements, unread = [], []
    for number, line in _logical_lines(text):
        if tree := _repaired(line):
            statements += ast.increment_lineno(tree, number).body
            continue
        for offset, part in enumerate(line.split("\n")):  # A bracket that never closes took in too much.
            if tree := _repaired(next((each for _, each in _logical_lines(part)), "")):
                statements += ast.increment_lineno(tree, number + offset).body
            else:
                unread.append((number + offset + 1, part.strip()))
    return ast.Module(statements, []), unread


def _parsed(text: str) -> ast.Module | None:
    try:
        return parse_python(text)
    except (RecursionError, MemoryError):
        raise InputError("it is nested too deeply") from None
    except (SyntaxError, ValueError):
        return None


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each statement's text and the number of lines above it, without comments and with brackets balanced."""
    above, position, line, missing = 0, 0, "", ""
    unclosed: list[str] = []
    for token in _TOKEN.finditer(text + "\n"):
        line += text[position : token.start()]
        position, mark = token.end(), token["mark"]
        if not token["stray"] and not token[0].startswith("#"):
            line += token[0]
        if mark in _CLOSERS:
            unclosed.append(_CLOSERS[mark])
        elif mark in _OPENERS and unclosed:
            unclosed.pop()
        elif mark in _OPENERS and len(missing) > _MAX_MISSING:
            raise InputError("it closes too many brackets that it does not open")
        elif mark in _OPENERS:
            missing = _OPENERS[mark] + missing
        elif mark == "\n" and (not unclosed or position > len(text)):
            if line.strip():
                body = line.strip().lstrip(",") if missing else line.strip()
                yield above, missing + body + "".join(reversed(unclosed))
            above, line, missing = above + line.count("\n"), "", ""


def _repaired(line: str) -> ast.Module | None:
    if line.startswith("!"):  # A shell command, which is a payload of its own.
        return ast.Module([], [])
    if head := _HEAD.match(line):
        line = line[head.end() :]
    forms = ["{}", "{} pass", f"{CUT_OFF}({{}})", "{{{}}}", f"{CUT_OFF}{{}}", f"{CUT_OFF} {{}}", "{}: pass"]
    if line.endswith(","):  # `verify=False,` is an argument, although it parses as an assignment.
        forms.insert(0, forms.pop(2))
    return next(filter(None, (_parsed(form.format(line)) for form in forms)), None)
