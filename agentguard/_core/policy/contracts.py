"""The sections of a policy that say what confined code may do."""

from collections.abc import Mapping
from datetime import timedelta

from pydantic import Field, ValidationError

from agentguard._core import InputError, Json
from agentguard._core.policy.base import Duration, PolicyPath, Section
from agentguard._core.text import suggest


class Contract(Section):
    """What a tool's or a task's code may do. All else is forbidden."""

    read: list[PolicyPath] = Field(default_factory=list)
    """Files and folders that it may read."""
    write: list[PolicyPath] = Field(default_factory=list)
    """Files and folders that it may read, create, change and delete."""
    network: bool = False
    """Whether it may use the network: all of it or none."""
    processes: bool = False
    """Whether it may start other programs, which are held to the same contract."""
    metadata: bool = False
    """Whether it may change the mode and times of files that already exist under `write`."""
    env: list[str] = Field(default_factory=list)
    """Names of environment variables to pass on."""
    timeout: Duration = Field(default=timedelta(seconds=60), gt=timedelta(0))
    """How long one run may take."""
    memory_mb: int = Field(default=2048, ge=16, le=2**30, strict=True)
    """How much memory one run may use."""

    def to_json(self) -> dict[str, Json]:
        return self.model_dump(mode="json") | {"timeout": f"{self.timeout.total_seconds():g}s"}


class Confinement(Section):
    """How contracts are enforced."""

    receipts: PolicyPath | None = None
    """A folder that gets a receipt for each confined tool call and each trial."""
    unsafe_run_unconfined: bool = False
    """On a host that cannot confine, run the code anyway, with nothing enforced or observed."""


def contract_from(given: str | Mapping[str, object] | None, named: Mapping[str, Contract]) -> Contract:
    """The contract that a caller names or spells out. Raises `InputError`."""
    if isinstance(given, str):
        if given not in named:
            raise InputError(f"The policy has no contract `{given}`. {suggest(given, named)}".strip())
        return named[given]
    try:
        return Contract.model_validate(given or {})
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise InputError(f"The contract's `{key}`: {first['msg'].removeprefix('Value error, ')}") from None
