"""Calls, and the tools that they go to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, TypeAlias

Json: TypeAlias = Any
JsonObject: TypeAlias = Mapping[str, Json]


class Effect(StrEnum):
    """What a call does to the world."""

    READ = "read"
    WRITE = "write"
    SEND = "send"
    DESTROY = "destroy"
    EXECUTE = "execute"
    INSTALL = "install"


@dataclass(frozen=True, slots=True)
class Call:
    """One use of a tool, with the arguments that the tool will really get."""

    tool: str
    args: JsonObject
    id: str = ""


@dataclass(frozen=True, slots=True)
class Payload:
    """Program text that one argument of a call holds."""

    language: str
    text: str
    argument: str
    dialect: str | None = None


@dataclass(frozen=True, slots=True)
class Candidate:
    """Where one implementation of a tool comes from."""

    module: str | None = None
    path: str | None = None
    sha256: str | None = None
    distribution: str | None = None
    version: str | None = None
    record: Literal["matches", "differs", "none"] = "none"
    """Whether the installed files are those that the distribution's RECORD lists."""
    server: str | None = None
    effects: tuple[str, ...] = ()
    """What reading its code shows, where it has rivals. It informs the person who pins one."""


@dataclass(frozen=True, eq=False)
class ToolSpec:
    """A tool's definition. Compared by identity, so what is derived from it can be cached."""

    name: str
    description: str = ""
    parameters: JsonObject = field(default_factory=dict)
    """The JSON Schema of the arguments."""
    output: JsonObject | None = None
    """The JSON Schema of the result."""
    hints: JsonObject = field(default_factory=dict)
    """MCP annotations, spelled as on the wire: `readOnlyHint`, `destructiveHint`."""
    server: str | None = None
    effect: Effect | None = None
    """Set for agentguard's own tools, never from a definition that someone else wrote."""
    candidates: tuple[Candidate, ...] = ()
    """Every implementation offered under this name, where there are several or the policy pins one."""

    @cached_property
    def defaults(self) -> dict[str, Json]:
        properties = self.parameters.get("properties")
        if not isinstance(properties, Mapping):
            return {}
        return {k: p["default"] for k, p in properties.items() if isinstance(p, Mapping) and "default" in p}

    def defaulted(self, args: JsonObject) -> list[str]:
        """The arguments that are at their defaults."""
        return [name for name, value in self.defaults.items() if name in args and args[name] == value]
