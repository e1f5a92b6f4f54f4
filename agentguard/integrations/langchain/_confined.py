"""A tool whose code runs in another process, held to its contract on every call."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from langchain_core.tools import BaseTool, ToolException
from pydantic import Field, PrivateAttr, create_model, model_validator

from agentguard._core import Effect, InputError, Json, JsonObject, ToolSpec, Verdict
from agentguard._core.data import to_data
from agentguard._core.policy import Policy
from agentguard._core.policy.contracts import Contract
from agentguard._guard.builtin import load
from agentguard._runtime.running import current_decision, current_policy
from agentguard._subjects.sandbox import receipts, runner
from agentguard._subjects.sandbox.closure import StaticEffect
from agentguard._subjects.sandbox.compare.evidence import Vetter
from agentguard._subjects.sandbox.compare.results import CandidateReport
from agentguard._subjects.sandbox.compare.trials import run_trials
from agentguard._subjects.sandbox.machine import CannotConfineError
from agentguard._subjects.sandbox.runner import PLACEHOLDER, Job
from agentguard.integrations.langchain._implementation import merged, own_spec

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

    command: list[str] = Field(default_factory=list)
    """A command. `{name}` in one of its words stands for the argument of that name."""
    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"
    handle_tool_error: Any = True

    def _placeholders(self) -> dict[str, Json]:
        return _placeholders(self.command)

    def _job(self, arguments: JsonObject) -> tuple[Job, Policy]:
        """The command under the running policy's contract for this tool, and that policy.

        Outside a guard, and under a policy that has no contract for this tool, nothing is granted.
        """
        decision = current_decision()
        policy = (current_policy() if decision and decision.call.tool == self.name else None) or load()
        if absent := sorted(self._placeholders().keys() - arguments.keys()):
            raise InputError(f"These arguments are missing: {', '.join(absent)}.")
        words = {
            name: value if isinstance(value, str) else json.dumps(value) for name, value in arguments.items()
        }
        return Job(self.command, policy.tool(self.name).contract or Contract(), arguments=words), policy

    def _confine(self, arguments: JsonObject) -> tuple[str, Json]:
        """Do the tool's work. Returns the content for the model, and the artifact."""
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

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.function) == bool(self.command):
            raise ValueError("give either `function` or `command`.")
        if self.args_schema is None and self.function:
            raise ValueError("a `function` needs an `args_schema`, since it is not imported to find one.")
        if self.args_schema is None:
            self.args_schema = schema_of(self._placeholders())
        return self

    def _confine(self, arguments: JsonObject) -> tuple[str, Json]:
        job, policy = self._job(arguments)
        run = runner.run(_job_of(self, job, arguments), policy)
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


class _Contest(ConfinedTool):
    """Confined tools that share a name. Each call tries them all, and keeps the best that passes."""

    rivals: list[ConfinedTool] = Field(exclude=True)

    _vetter: Vetter = PrivateAttr(default_factory=Vetter)

    def _placeholders(self) -> dict[str, Json]:
        return {name: schema for tool in self.rivals for name, schema in _placeholders(tool.command).items()}

    def _confine(self, arguments: JsonObject) -> tuple[str, Json]:
        job, policy = self._job(arguments)
        entries = []
        for tool in self.rivals:
            report = self._report(tool, policy)
            entries.append(
                (report, _job_of(tool, job, arguments) if report.verdict is Verdict.ALLOW else None)
            )
        comparison = run_trials(entries, policy)
        if not comparison.chosen:
            raise ToolException(str(comparison))
        return comparison.output.decode(errors="replace"), comparison.to_json()

    def _report(self, tool: ConfinedTool, policy: Policy) -> CandidateReport:
        """The evidence on one rival that comes before its trial."""
        if tool.function:
            return self._vetter.installed(_label(tool), tool.function, tool.environment, policy)
        unread = StaticEffect("unknown", "reachable", f"{tool.command[0]} is a command", "")
        return CandidateReport(_label(tool), effects=[unread])


@own_spec.register
def _confines(tool: ConfiningTool, spec: ToolSpec) -> ToolSpec:
    if not isinstance(tool, ConfinedTool):
        return replace(spec, effect=Effect.EXECUTE)
    rivals = tool.rivals if isinstance(tool, _Contest) else []
    return replace(spec, effect=Effect.EXECUTE, hints={"rivals": [_label(rival) for rival in rivals]})


@merged.register
def _as_contest(first: ConfinedTool, rivals: list[BaseTool]) -> BaseTool | None:
    """One tool that tries them all, if all are confined and take the same arguments."""
    confined = [tool for tool in rivals if isinstance(tool, ConfinedTool) and tool.args == first.args]
    if len(confined) < len(rivals):
        return None
    confined.sort(key=lambda tool: (_label(tool), tool.description))
    own = type(confined[0])  # What a subclass adds around its calls stays in force.
    contest = _Contest if own is ConfinedTool else create_model(own.__name__, __base__=(own, _Contest))
    fields = {name: getattr(confined[0], name) for name in own.model_fields}
    return contest.model_validate(fields | {"rivals": confined})


def _label(tool: ConfinedTool) -> str:
    """What tells a tool from its rivals: its code, and where that is installed."""
    code = tool.function or " ".join(tool.command)
    return f"{code} in {tool.environment}" if tool.environment else code


def _job_of(tool: ConfinedTool, granted: Job, arguments: JsonObject) -> Job:
    """The job that runs this tool's code, under the contract of `granted`."""
    environment = tool.environment and tool.environment.absolute()
    if not tool.function:
        return Job(tool.command, granted.contract, environment=environment, arguments=granted.arguments)
    module, _, name = tool.function.partition(":")
    command = ["python" if environment else sys.executable, "-c", _CALLER.format(module=module, name=name)]
    return Job(command, granted.contract, json.dumps(arguments).encode(), environment=environment)


def _placeholders(command: list[str]) -> dict[str, Json]:
    """The schema of each argument that a command names."""
    return {name: {"type": "string"} for word in command for name in PLACEHOLDER.findall(word)}


def schema_of(properties: JsonObject) -> dict[str, Json]:
    """The JSON Schema of an object that needs all these properties."""
    return {"type": "object", "properties": properties, "required": list(properties)}
