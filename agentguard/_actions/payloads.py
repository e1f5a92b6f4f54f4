"""Which of a call's arguments hold shell, SQL or Python."""

import re
import shlex
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, TypeAlias

from agentguard._model import Call, Json
from agentguard._policy.tools import Tool

Kind: TypeAlias = Literal["shell", "sql", "python"]

_TOOL_WORDS: dict[Kind, set[str]] = {
    "sql": {"sql", "sqlite", "postgres", "postgresql", "psql", "mysql", "duckdb", "bigquery", "snowflake"},
    "python": {"python", "ipython", "jupyter", "repl", "interpreter"},
    "shell": {
        "bash",
        "sh",
        "zsh",
        "shell",
        "terminal",
        "command",
        "commands",
        "cmd",
        "exec",
        "execute",
        "run",
    },
}
_ARGUMENTS: dict[Kind, tuple[str, ...]] = {
    "sql": ("sql", "query", "statement", "command"),
    "python": ("code", "script", "source", "query", "command"),
    "shell": ("command", "commands", "cmd", "command_line", "script"),
}


@dataclass(frozen=True, slots=True)
class Payload:
    kind: Kind
    text: str
    argument: str
    dialect: str | None = None


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """The words of a snake_case, kebab-case or camelCase name."""
    return tuple(word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name))


def payloads_of(call: Call, settings: Tool) -> tuple[Payload, ...]:
    """The payloads that the policy names, or else the one that the tool's and argument's names suggest."""
    declared: dict[Kind, str | None] = {
        "shell": settings.shell,
        "sql": settings.sql,
        "python": settings.python,
    }
    named = [(kind, argument) for kind, argument in declared.items() if argument] or _guess(call)
    return tuple(
        Payload(kind, text, argument, settings.dialect)
        for kind, argument in named
        for text in _texts(kind, argument, call.args.get(argument))
    )


def _guess(call: Call) -> list[tuple[Kind, str]]:
    for kind, telling in _TOOL_WORDS.items():
        if not telling.isdisjoint(words(call.tool)):
            for argument in _ARGUMENTS[kind]:
                if argument in call.args:
                    return [(kind, argument)]
    return [("sql", "sql")] if "sql" in call.args else []


def _texts(kind: Kind, argument: str, value: Json) -> list[str]:
    if not isinstance(value, list):
        return [] if value is None else [str(value)]
    items = [str(item) for item in value]
    if kind != "shell":
        return items
    is_argv = argument != "commands" and bool(items) and " " not in items[0]
    return [shlex.join(items) if is_argv else "\n".join(items)]
