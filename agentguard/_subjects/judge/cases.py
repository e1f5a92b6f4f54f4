"""Worked cases: the bank's, and the user's own."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from agentguard._core import InputError
from agentguard._core.policy.base import Section
from agentguard._core.policy.document import Document

MAX_TRAJECTORY = 6000
_Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class WorkedCase(Section):
    """A pending call, and how to reason about it."""

    id: Annotated[str, StringConstraints(pattern=r"^[\w.:/-]{1,100}$")]
    kind: _Line = "other"
    """The kind of harm that is in question, whatever the verdict."""
    risk: _Line
    """The core risk, in one plain sentence."""
    trajectory: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TRAJECTORY)
    ]
    reasoning: tuple[_Line, ...] = Field(min_length=1, max_length=10)
    verdict: Literal["safe", "unsafe"]


class CaseFile(Section):
    """A file of worked cases."""

    version: Literal[1]
    cases: tuple[WorkedCase, ...]


@cache
def bank() -> tuple[WorkedCase, ...]:
    return read_cases([Path(__file__).with_name("bank")])


def read_cases(paths: Iterable[Path], known: Iterable[WorkedCase] = ()) -> tuple[WorkedCase, ...]:
    """The known cases and those in these files and folders. The log names a case by its id, so each must have its own."""
    cases = {case.id: case for case in known}
    for path in (file for given in paths for file in _files(given)):
        document = Document(path)
        for number, case in enumerate(document.validate(CaseFile).cases):
            if cases.setdefault(case.id, case) != case:
                raise document.error(("cases", number, "id"), f"another case has the id `{case.id}`.")
    return tuple(cases.values())


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if files := sorted(file for file in path.rglob("*") if file.suffix in (".yaml", ".yml")):
        return files
    raise InputError(f"{path}: holds no file of cases.")
