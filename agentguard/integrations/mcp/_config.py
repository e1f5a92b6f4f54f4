"""The proxy's configuration: the usual `mcpServers` JSON, and who may call."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from agentguard._core import InputError
from agentguard._subjects.packages.listening import TOKEN_VARIABLE

MAX_BYTES = 20_000_000


def _expanded(text: str) -> str:
    """A text with the environment variables that it names filled in."""

    def value(match: re.Match[str]) -> str:
        if (found := os.environ.get(match[1], match[2])) is None:
            raise ValueError(f"the environment variable {match[1]} is not set")
        return found

    return re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", value, text)


Text = Annotated[str, AfterValidator(_expanded)]
"""With `${NAME}` and `${NAME:-default}` taken from the environment."""


class ServerEntry(BaseModel):
    """How to reach one server. Clients keep keys of their own here, so unknown ones are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: Literal["stdio", "http", "streamable-http", "streamableHttp"] | None = None
    command: Text | None = None
    args: list[Text] = []
    env: dict[str, Text] = {}
    cwd: Text | None = None
    url: Text | None = None
    headers: dict[str, Text] = {}
    prefix: str = Field("", pattern=r"^[\w.-]*$")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("a server needs either `command` or `url`")
        return self


class Caller(BaseModel, extra="forbid"):
    """One HTTP client: its bearer token, and what rules see as its `context`."""

    token: Annotated[Text, Field(min_length=1)]
    context: dict[str, Any] = {}


class Config(BaseModel):
    """The proxy's configuration file."""

    version: Literal[1] = 1
    servers: dict[str, ServerEntry] = Field({}, alias="mcpServers")
    context: dict[str, Any] = {}
    callers: list[Caller] = []

    @model_validator(mode="before")
    @classmethod
    def _enabled(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(servers := data.get("mcpServers"), dict):
            on = {k: v for k, v in servers.items() if not (isinstance(v, dict) and v.get("disabled") is True)}
            return {**data, "mcpServers": on}
        return data

    @model_validator(mode="after")
    def _distinct_tokens(self) -> Self:
        if len({caller.token for caller in self.callers}) < len(self.callers):
            raise ValueError("two callers have the same token")
        return self


def read_config(path: Path) -> Config:
    """The configuration in a JSON file. Raises `InputError`."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes.")
    try:
        return Config.model_validate(json.loads(content, object_pairs_hook=_unique))
    except ValidationError as error:  # Without the values, which may be secrets.
        problems = (
            ": ".join(
                filter(None, [".".join(map(str, each["loc"])), each["msg"].removeprefix("Value error, ")])
            )
            for each in error.errors()[:10]
        )
        raise InputError(f"{path}: {'; '.join(problems)}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as JSON: {error}.") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of two servers under one key, the last would silently win."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key `{key}` appears twice")
        found[key] = value
    return found


def entry_for(command: list[str]) -> ServerEntry:
    """A server from the command line. It gets the environment that was meant for it: the proxy's."""
    env = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
    return ServerEntry.model_construct(command=command[0], args=command[1:], env=env)
