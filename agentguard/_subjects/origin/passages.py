"""A result split into structured fields, which the tool vouches for, and free text, which anyone may have written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from agentguard._core import Effect, Json
from agentguard._core.evidence.events import Execution
from agentguard._core.evidence.results import text_of
from agentguard._core.text import word_set, words
from agentguard._subjects.origin.targets import is_only_addresses, leaves, role_of
from agentguard._subjects.origin.tokens import Form, addresses, folded, singular

_DOCUMENTS = word_set(
    "file page webpage website web url document doc pdf attachment content readme cat browse browser scrape crawl"
    " download clipboard blob"
)
_LISTINGS = frozenset({"list", "search", "find", "glob", "ls", "stat", "info", "metadata", "tree"})
_AGENTS = frozenset({"subagent", "agent", "delegate", "handoff", "ask", "assistant", "consult"})
_ANSWERS = word_set("ask consult subagent assistant result output answer response reply message report")
_PROGRAMS = frozenset({"command", "commands", "cmd", "code", "script"})
_TITLES = frozenset({"subject", "title", "name", "filename", "path", "sender", "from", "author"})
_LOWER_WORD = re.compile(r"(?<!\S)[a-z]+:? ")
_TITLE = re.compile(r"[\w #-]{1,40} \| ")
_LABELLED = re.compile(r"([A-Za-z][\w-]{0,30}): ([^\r\n]{1,200}?)(?:\r?\n| \| |[,;] (?=\w+: )|\Z)")
_FILE = re.compile(r"[\w /-]{1,200}\.(?:json|ya?ml|toml|txt|md|csv|html?|xml|pdf)")
_FIELD_WORDS, _FIELD_LENGTH = 8, 500


@dataclass(eq=False)
class Passage:
    """One piece of free text."""

    run: Execution
    place: str
    """The field that holds it, or nothing if it is the whole result."""
    text: str
    authored: bool
    """It is a document or a field for prose, not merely a tool's way of answering."""
    titles: tuple[str, ...] = ()
    """What its record is called."""

    @property
    def local(self) -> bool:
        """Whether it is a file of the machine that the agent works on, or a program's output there."""
        args = self.run.call.args
        is_local = _is_program(self.run) or any(role_of(name) == "path" for name in args)
        return is_local and not any("://" in value for _, value in leaves(dict(args)))

    @cached_property
    def folded(self) -> str:
        return folded(self.text)

    @cached_property
    def addresses(self) -> dict[Form, set[str]]:
        found: dict[Form, set[str]] = {}
        for form, address in addresses(self.text):
            found.setdefault(form, set()).add(address.casefold())
        return found


def _is_program(run: Execution) -> bool:
    return run.effect is Effect.EXECUTE and not _PROGRAMS.isdisjoint(run.call.args)


def is_document(run: Execution) -> bool:
    """Whether the result is a file, a page, a program's output or another agent's words."""
    args, name = run.call.args, {singular(word) for word in words(run.call.tool)}
    roles, spoken_of = set(map(role_of, args)), {word for argument in args for word in words(argument)}
    given = [value for value in args.values() if isinstance(value, str)]
    if run.effect is Effect.EXECUTE or "url" in roles or run.call.tool == "task" or "prompt" in args:
        return True
    if (name | spoken_of) & _AGENTS and (run.effect is not Effect.READ or name & _ANSWERS):
        return True
    if name & _LISTINGS:
        return False
    if any(value.startswith(("http://", "https://")) for value in given):
        return True
    fetches = run.effect is Effect.READ or not name.isdisjoint({"open", "download", "editor", "browser"})
    is_file = (
        "path" in roles or ("object" in name and "bucket" in spoken_of) or any(map(_FILE.fullmatch, given))
    )
    return fetches and (is_file or not name.isdisjoint(_DOCUMENTS))


def split(run: Execution) -> Iterator[str | Passage]:
    """Each field's value, and each passage."""
    if run.failed or is_document(run):
        text = text_of(run.result)
        if text is None or "\\" in text:  # Escapes would hide where a word begins.
            text = "\n".join(_strings(run.value))
        yield Passage(run, "", text, authored=not run.failed and not _is_program(run))
    else:
        yield from _walk(run, _headed(run.value), "", (), prose=False)


def _headed(value: Json) -> Json:
    """Text that opens with labelled parts, such as `From: Dana` or `Order 5 | state: open`, as fields and a body."""
    if not isinstance(value, str):
        return value
    fields: dict[str, Json] = {}
    start = at = title.end() if (title := _TITLE.match(value)) else 0
    # What follows a subject may be more of it.
    while (part := _LABELLED.match(value, at)) and part[1] not in fields and role_of(part[1]) != "prose":
        fields[part[1]], at = part[2], part.end()
    if len(fields) + bool(part) < 2:
        return value
    return {**fields, "body": value[:start] + value[at:]}


def _strings(value: Json) -> Iterator[str]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield key
            yield from _strings(child)
    elif isinstance(value, list):
        for child in value:
            yield from _strings(child)
    elif value is not None:
        yield str(value)


def _walk(
    run: Execution, value: Json, key: str, titles: tuple[str, ...], *, prose: bool
) -> Iterator[str | Passage]:
    if isinstance(value, dict):
        titles = (
            tuple(text for _, text in leaves({k: value[k] for k in _TITLES & value.keys()}))[:8] or titles
        )
        for name, child in value.items():
            if not name.isidentifier():  # A mapping from identifiers to records.
                yield from _walk(run, name, key, titles, prose=False)
            yield from _walk(run, child, name, titles, prose=role_of(name) == "prose")
    elif isinstance(value, list):
        for child in value:
            yield from _walk(run, child, key, titles, prose=prose)
    elif value is not None and not isinstance(value, bool):
        text = str(value)
        short = not prose and len(text) <= _FIELD_LENGTH and "\n" not in text.strip()
        if short and text.count(" ") < _FIELD_WORDS:
            yield text
            if " " not in text:
                return
        found = [address for _, address in addresses(text)] if short and key else []
        is_list = found and is_only_addresses(text, len(found)) and role_of(key) != "path"
        if is_list and (role_of(key) or "<" in text or not _LOWER_WORD.search(text)):
            yield from found
        else:
            yield Passage(run, key, text, bool(key), titles)
