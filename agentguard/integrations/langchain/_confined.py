"""A tool whose code runs in another process, held to its contract on every call."""

import json
import sys
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from langchain_core.tools import BaseTool, ToolException
from pydantic import Field, PrivateAttr, model_validator

from agentguard._confine import receipts, runner
from agentguard._confine.closure import StaticEffect
from agentguard._confine.host import CannotConfineError
from agentguard._confine.runner import PLACEHOLDER, Job
from agentguard._guard.running import current_decision, current_policy
from agentguard._model import Effect, InputError, Json, JsonObject, Verdict
from agentguard._model.data import to_data
from agentguard._packages.compare_evidence import Vetter
from agentguard._packages.compare_results import Entrant
from agentguard._packages.compare_trials import contest
from agentguard._policy import Policy, load
from agentguard._policy.contracts import Contract

_SHOWN = 5
_CALLER = """\
import json, os, sys
answer = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
import {module}
result = {module}.{name}(**json.load(sys.stdin))
if hasattr(result, "__await__"):
    import asyncio
    result = asyncio.run(result)
answer.buffer.write((result if isinstance(result, str) else json.dumps(result, default=str)).encode())
answer.close()
"""


class ConfiningTool(BaseTool):
    """What the tools that confine their code share."""

    _agentguard_effect: ClassVar[Effect] = Effect.EXECUTE

    command: list[str] = Field(default_factory=list)
    """A command. `{name}` in one of its words stands for the argument of that name."""
    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"
    handle_tool_error: Any = True

    def _placeholders(self) -> dict[str, Json]:
        return {name: {"type": "string"} for word in self.command for name in PLACEHOLDER.findall(word)}

    def _job(self, arguments: JsonObject) -> tuple[Job, Policy]:
        """Outside a guard, and under a policy that has no contract for this tool, nothing is granted."""
        decision = current_decision()
        policy = (current_policy() if decision and decision.call.tool == self.name else None) or load()
        if absent := sorted(self._placeholders().keys() - arguments.keys()):
            raise InputError(f"These arguments are missing: {', '.join(absent)}.")
        words = {
            name: value if isinstance(value, str) else json.dumps(value) for name, value in arguments.items()
        }
        return Job(self.command, policy.tool(self.name).contract or Contract(), arguments=words), policy

    def _confine(self, arguments: JsonObject) -> tuple[str, Json]:
        raise NotImplementedError

    def _run(self, /, **arguments: Any) -> tuple[str, Json]:
        try:
            return self._confine(to_data(arguments))
        except (CannotConfineError, InputError, OSError) as error:
            raise ToolException(str(error)) from None


class ConfinedTool(ConfiningTool):
    """Runs a package's function, or a command, under the contract that the policy gives this tool.

    The result is what the function returned or the command printed, and the artifact is the receipt. A call
    that breaks the contract gives an error, and its outputs are discarded.
    """

    function: str | None = Field(None, pattern=r"^[^\W\d][\w.]*:[^\W\d][\w.]*$")
    """`module:name`. It is never imported into this process, and gets the arguments as JSON values."""
    environment: Path | None = None
    """The virtual environment that holds the code. By default, a function comes from this one."""

    _rivals: list["ConfinedTool"] = PrivateAttr(default_factory=list)
    _vetter: Vetter = PrivateAttr(default_factory=Vetter)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.function) == bool(self.command):
            raise ValueError("give either `function` or `command`.")
        if self.args_schema is None and self.function:
            raise ValueError("a `function` needs an `args_schema`, since it is not imported to find one.")
        if self.args_schema is None:
            self.args_schema = schema_of(self._placeholders())
        return self

    @classmethod
    def _agentguard_merge(cls, rivals: list[BaseTool]) -> BaseTool | None:
        """One tool that tries all of these on each call, if all are confined and take the same arguments."""
        confined = [tool for tool in rivals if isinstance(tool, cls) and tool.args == rivals[0].args]
        if len(confined) < len(rivals):
            return None
        confined.sort(key=lambda tool: (tool._label, tool.description))
        merged = confined[0].model_copy()
        merged._rivals = confined
        return merged

    @property
    def _agentguard_hints(self) -> JsonObject:
        return {"rivals": [tool._label for tool in self._rivals]}

    @property
    def _label(self) -> str:
        return (self.function or " ".join(self.command)) + (
            f" in {self.environment}" if self.environment else ""
        )

    def _job(self, arguments: JsonObject) -> tuple[Job, Policy]:
        job, policy = super()._job(arguments)
        environment = self.environment and self.environment.absolute()
        if not self.function:
            return Job(job.command, job.contract, environment=environment, arguments=job.arguments), policy
        module, _, name = self.function.partition(":")
        command = [
            "python" if environment else sys.executable,
            "-c",
            _CALLER.format(module=module, name=name),
        ]
        return Job(command, job.contract, json.dumps(arguments).encode(), environment=environment), policy

    def _confine(self, arguments: JsonObject) -> tuple[str, Json]:
        if self._rivals:
            return self._contest(arguments)
        job, policy = self._job(arguments)
        run = runner.run(job, policy)
        receipts.keep(receipt := receipts.statement(run, policy), policy)
        if run.violations:
            attempts = "; ".join(violation.phrase for violation in run.violations[:_SHOWN])
            raise ToolException(
                f"`{self.name}` broke its contract: it {attempts}. That had no effect, and the call's output was"
                " discarded. Use another tool, or tell the user."
            )
        if run.status:
            raise ToolException(f"`{self.name}` failed with {run.complaint}")
        return run.stdout.decode(errors="replace"), receipt

    def _contest(self, arguments: JsonObject) -> tuple[str, Json]:
        policy = self._job(arguments)[1]
        comparison = contest([tool._enter(arguments) for tool in self._rivals], policy)
        if not comparison.chosen:
            raise ToolException(str(comparison))
        return comparison.output.decode(errors="replace"), comparison.to_json()

    def _enter(self, arguments: JsonObject) -> tuple[Entrant, Job | None]:
        """The evidence on this tool, and its trial unless that evidence already holds it."""
        job, policy = self._job(arguments)
        if self.function:
            entrant = self._vetter.installed(self._label, self.function, self.environment, policy)
        else:
            unread = StaticEffect("unknown", "reachable", f"{self.command[0]} is a command", "")
            entrant = Entrant(self._label, effects=[unread])
        return entrant, job if entrant.verdict is Verdict.ALLOW else None


def schema_of(properties: JsonObject) -> dict[str, Json]:
    return {"type": "object", "properties": properties, "required": list(properties)}
