"""A tool with which an agent installs Python packages: exactly the files that the guard vetted."""

import os
from dataclasses import replace

from langchain_core.tools import ArgsSchema, BaseTool, ToolException
from pydantic import BaseModel, Field

from agentguard._core import Effect, InputError, ToolSpec
from agentguard._runtime.running import current_decision, current_policy
from agentguard.integrations.langchain._implementation import own_spec


class _InstallArguments(BaseModel):
    """What `install_packages` takes."""

    requirements: list[str] = Field(min_length=1, description="Such as `requests` or `flask>=3`.")


class _InstallTool(BaseTool):
    """Installs the closure that its own decision bound it to."""

    name: str = "install_packages"
    description: str = (
        "Install Python packages with their dependencies. Each is checked before it is installed."
    )
    args_schema: ArgsSchema | None = _InstallArguments
    python: str

    def _run(self, requirements: list[str]) -> str:
        from agentguard._subjects.packages.evidence.model import Closure
        from agentguard._subjects.packages.evidence.wheelhouse import InstallError
        from agentguard._subjects.packages.installing import install

        decision, policy = current_decision(), current_policy()
        if not (decision and policy and decision.call.tool == self.name and "closure" in decision.bindings):
            raise ToolException("Nothing was installed: this tool installs only what a guard has vetted.")
        closure = Closure.model_validate(decision.bindings["closure"])
        try:
            install(closure, policy, self.python)
        except (InstallError, InputError) as error:
            raise ToolException(f"The install failed. {error}") from None
        installed = [*map(str, closure.releases), *(text for _, text in closure.direct)]
        notes = [finding.message for finding in decision.findings if finding.check == "package.older"]
        return " ".join([f"Installed {', '.join(installed) or 'nothing'}.", *notes])


@own_spec.register
def _installs(tool: _InstallTool, spec: ToolSpec) -> ToolSpec:
    return replace(spec, effect=Effect.INSTALL, hints={"python": tool.python})


def install_tool(python: str | os.PathLike[str] | None = None) -> BaseTool:
    """The tool `install_packages`. It works only under a guard.

    Args:
        python: The interpreter or virtual environment to install into. By default, the one that is running.
    """
    from agentguard._subjects.packages.evidence.target import find_python

    return _InstallTool(python=find_python(python), handle_tool_error=True)
