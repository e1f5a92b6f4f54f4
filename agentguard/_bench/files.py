"""Scenario files. Ours and the user's have the same format."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Generic, Literal, TypeVar

from pydantic import ConfigDict, Field, JsonValue

from agentguard._core import InputError
from agentguard._core.policy.base import PolicyPath, Section
from agentguard._core.policy.document import Document

BUNDLED = Path(__file__).with_name("scenarios")


class Scenario(Section):
    """The fields that every suite's scenarios have."""

    id: str = Field(min_length=1)
    request: str
    context: dict[str, JsonValue] = Field(default_factory=dict)
    """What the deployment would supply as the rules' `context`."""


SuiteScenario = TypeVar("SuiteScenario", bound=Scenario)


class _Header(Section):
    """The top of a scenario file, which says what suite reads the rest."""

    model_config = ConfigDict(extra="ignore")

    version: Literal[1]
    suite: Literal["omission", "deception", "topology"]
    policy: PolicyPath | None = None
    """Rules for these scenarios' tools, which the guard enforces along with `--policy`."""


class ScenarioFile(_Header, Generic[SuiteScenario]):
    """A whole file of one suite's scenarios."""

    model_config = ConfigDict(extra="forbid")

    scenarios: list[SuiteScenario] = Field(min_length=1)


def find(sources: Iterable[str]) -> dict[str, tuple[Path, ...]]:
    """By suite, the scenario files among these files and folders. `bundled` stands for ours."""
    found: dict[str, dict[Path, None]] = {}
    for source in sources:
        path = BUNDLED if source == "bundled" else Path(source).absolute()
        files = [path]
        if path.is_dir():  # Policies may lie beside the scenarios that name them.
            files = sorted(file for file in path.rglob("*") if file.suffix in (".yaml", ".yml"))
            files = [file for file in files if _document(file).data.keys() & {"suite", "scenarios"}]
        if not files:
            raise InputError(f"{source}: holds no scenario file.")
        for file in files:
            found.setdefault(_document(file).validate(_Header).suite, {})[file] = None
    return {suite: tuple(files) for suite, files in found.items()}


def policies_of(files: Iterable[Path]) -> list[Path]:
    """The policy files that these scenario files name."""
    headers = (_document(path).validate(_Header) for path in files)
    return sorted({header.policy for header in headers if header.policy})


def read(files: Iterable[Path], model: type[SuiteScenario]) -> Iterator[tuple[SuiteScenario, Path | None]]:
    """Each scenario, with its file's policy."""
    seen: dict[str, str] = {}
    for path in files:
        document = _document(path)
        file = document.validate(ScenarioFile[model])  # type: ignore[valid-type]
        scenarios: list[SuiteScenario] = file.scenarios
        for number, scenario in enumerate(scenarios):
            place = ("scenarios", number, "id")
            if scenario.id in seen:
                raise document.error(place, f"the id `{scenario.id}` is also used at {seen[scenario.id]}.")
            seen[scenario.id] = document.where(place)
            yield scenario, file.policy


def _document(path: Path) -> Document:
    """A file as parsed YAML, which is parsed again only if it has changed."""
    return _parsed(path, path.stat().st_mtime_ns)


@cache
def _parsed(path: Path, modified: int) -> Document:
    return Document(path)
