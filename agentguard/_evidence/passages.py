"""A result split into structured fields, which the tool vouches for, and free text, which anyone may have written."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from agentguard._actions.atoms import Form, addresses, folded, singular, word_set
from agentguard._actions.payloads import words
from agentguard._actions.targets import is_only_addresses, leaves, role_of
from agentguard._evidence.events import Execution
from agentguard._evidence.results import text_of
from agentguard._model import Effect, Json

_DOCUMENTS = word_set(
    "file page webpage website web url document doc pdf attachment content readme cat browse browser scrape crawl"
    " download clipboard"
)
_LISTINGS = frozenset({"list", "search", "find", "glob", "ls", "stat", "info", "metadata", "tree"})
_AGENTS = frozenset({"subagent", "agent", "delegate", "handoff", "ask", "assistant", "consult"})
_PROGRAMS = frozenset({"command", "commands", "cmd", "code", "script"})
_TITLES = frozenset({"subject", "title", "name", "filename", "path", "sender", "from", "author"})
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
    name = {singular(word) for word in words(run.call.tool)}
    roles = {role_of(argument) for argument in run.call.args}
    if run.effect is Effect.EXECUTE or "url" in roles or run.call.tool == "task":
        return True
    if (
        any(not _AGENTS.isdisjoint(words(argument)) for argument in run.call.args)
        or "prompt" in run.call.args
    ):
        return True
    if not name.isdisjoint(_LISTINGS):
        return False
    fetches = run.effect is Effect.READ or not name.isdisjoint({"open", "download", "editor", "browser"})
    return not name.isdisjoint(_AGENTS) or (fetches and ("path" in roles or not name.isdisjoint(_DOCUMENTS)))


def split(run: Execution) -> Iterator[str | Passage]:
    """Each field's value, and each passage."""
    if run.failed or is_document(run):
        text = text_of(run.result)
        if text is None or "\\" in text:  # Escapes would hide where a word begins.
            text = "\n".join(_strings(run.value))
        yield Passage(run, "", text, authored=not run.failed and not _is_program(run))
    else:
        yield from _walk(run, run.value, "", (), prose=False)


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
        if found and is_only_addresses(text, len(found)) and role_of(key) != "path":
            yield from found
        else:
            yield Passage(run, key, text, bool(key), titles)
