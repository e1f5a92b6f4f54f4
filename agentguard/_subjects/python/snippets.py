"""The Python that a call writes or runs, in the light of the session's earlier files and cells."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from agentguard._core import Effect, InputError
from agentguard._core.evidence import Execution, Message
from agentguard._core.evidence.results import text_of
from agentguard._core.inputs import DecisionInput
from agentguard._core.policy import Policy
from agentguard._subjects.python.edits import (
    Edit,
    code_of,
    edits_in,
    is_python,
    path_in,
    without_line_numbers,
)
from agentguard._subjects.python.language import names_other_language
from agentguard._subjects.python.parsing import CUT_OFF
from agentguard._subjects.python.program import Aliases, Program
from agentguard._subjects.shell.session import scripts

if TYPE_CHECKING:
    from agentguard._subjects.shell.reader import Script


@dataclass(frozen=True, slots=True)
class Snippet:
    where: str
    text: str
    before: str = ""
    """The text that it replaces. The faults in that are not the agent's."""
    aliases: Aliases = field(default_factory=dict)


@dataclass
class _Seen:
    files: dict[str, str] = field(default_factory=dict)
    """The Python files that the session read or wrote, as far as it saw them."""
    written: set[str] = field(default_factory=set)
    cells: dict[str, Aliases] = field(default_factory=dict)
    """For each tool that runs Python, the names that its earlier calls bound."""

    def key(self, path: str) -> str:
        """One file may be named by its full path and by a relative one."""
        if path in self.files:
            return path
        alike = [known for known in self.files if known.endswith(f"/{path}") or path.endswith(f"/{known}")]
        return alike[0] if len(alike) == 1 else path


def sources(case: DecisionInput) -> Iterator[Snippet]:
    edits = [] if case.effect is Effect.READ else list(edits_in(case.call.args))
    cells = [payload for payload in case.payloads if payload.language == "python"]
    if edits and (case.payloads or names_other_language(case.call)):
        edits = [edit for edit in edits if edit.path]
    if cells or edits:
        seen = case.evidence.scan("python", _Seen(), partial(_step, case.policy))
        edits = [edit for edit in edits if _is_code(edit, seen) or not edit.path]
        yield from _edited(edits, seen)
        for cell in cells:
            if not any(edit.new == cell.text for edit in edits):
                yield Snippet(f"`{cell.argument}`", cell.text, aliases=seen.cells.get(case.call.tool, {}))
    for _, script in scripts(case):
        for code in script.code:
            if code.language == "python":
                yield Snippet((code.path or "the command's Python").removeprefix("~+/"), code.text)
        for text in _patches(script):
            patch = [edit for edit in edits_in({"patch": text}) if is_python(edit.path, edit.new)]
            yield from _edited(patch, case.evidence.scan("python", _Seen(), partial(_step, case.policy)))


def _patches(script: "Script") -> Iterator[str]:
    for command in script.commands:
        if command.program in ("apply_patch", "patch") or str(command).startswith("git apply"):
            yield from (word.text for word in (command.stdin, *command.args) if word)


def _is_code(edit: Edit, seen: _Seen) -> bool:
    return is_python(edit.path, edit.new) or seen.key(edit.path) in seen.files


def _edited(edits: list[Edit], seen: _Seen) -> Iterator[Snippet]:
    """Each file before and after all its edits, or else each fragment under the file's imports."""
    for path in dict.fromkeys(edit.path for edit in edits):
        key = seen.key(path)
        text = before = seen.files.get(key, "")
        loose = []
        for edit in (edit for edit in edits if edit.path == path):
            if edit.old is None:
                text, before = code_of(path, edit.new), "" if key in seen.written else before
            elif edit.old and edit.old in text:
                text = text.replace(edit.old, edit.new)
            else:
                loose.append(edit)
        if text != before:
            yield Snippet(path or "the code", text, before)
        aliases = _aliases(text) if loose else {}
        for edit in loose:
            new, old = _as_fragment(code_of(path, edit.new)), _as_fragment(edit.old or "")
            yield Snippet(f"the new text for {path or 'the code'}", new, old, aliases)
            aliases = _aliases(new, aliases) if edit is not loose[-1] else aliases


def _as_fragment(text: str) -> str:
    """A lone `verify=False` is an argument: an assignment would have spaces."""
    name, equals, value = text.strip().partition("=")
    is_argument = name.isidentifier() and equals and "\n" not in value
    return f"{CUT_OFF}({text.strip()}\n)" if is_argument else text


def _aliases(text: str, inherited: Aliases | None = None) -> Aliases:
    with suppress(InputError, RecursionError):
        return Program(text, inherited or {}).aliases()
    return inherited or {}


def _step(policy: Policy, seen: _Seen, entry: Message | Execution) -> _Seen:
    if not isinstance(entry, Execution):
        return seen
    call = entry.call
    for payload in policy.payloads_of(call):
        if payload.language == "python":  # A cell that failed has still run its imports.
            seen.cells[call.tool] = _aliases(payload.text, seen.cells.get(call.tool))
        elif payload.language == "shell" and ".py" in payload.text and not entry.failed:
            _note_command(payload.text, text_of(entry.result), seen)
    if entry.failed:
        return seen
    for edit in () if entry.effect is Effect.READ else edits_in(call.args):
        if edit.path and _is_code(edit, seen):
            _apply(edit, seen)
    reads = entry.effect is Effect.READ or call.args.get("command") == "view"
    if reads and (path := path_in(call.args)) and (listing := text_of(entry.result)):
        _note_listing(path, listing, seen)
    return seen


def _apply(edit: Edit, seen: _Seen) -> None:
    key = seen.key(edit.path)
    text, new = seen.files.get(key, ""), code_of(edit.path, edit.new)
    if edit.old is None:
        seen.files[key] = new
        seen.written.add(key)
    else:
        seen.files[key] = text.replace(edit.old, new) if edit.old and edit.old in text else f"{text}\n{new}"


def _note_listing(path: str, listing: str, seen: _Seen) -> None:
    key, text = seen.key(path), code_of(path, without_line_numbers(listing))
    if is_python(path, text) and text.strip() not in seen.files.get(key, ""):
        seen.files[key] = text


def _note_command(text: str, output: str | None, seen: _Seen) -> None:
    from agentguard._subjects.shell.reader import read_shell

    script = read_shell(text)
    for change in script.changes:
        if change.content and is_python(change.path, change.content.text):
            old = "" if change.kind == "append" else None
            _apply(Edit(change.path.removeprefix("~+/"), change.content.text, old), seen)
    if output and len(script.commands) == 1 and script.commands[0].program == "cat" and not script.changes:
        _note_listing(script.commands[0].argv[-1].text, output, seen)
