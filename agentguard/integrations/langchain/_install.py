"""A tool with which an agent installs Python packages: exactly the files that the guard vetted."""

import os
from typing import ClassVar

from langchain_core.tools import ArgsSchema, BaseTool, ToolException
from pydantic import BaseModel, Field

from agentguard._guard.running import current_decision, current_policy
from agentguard._model import Effect, InputError


class _Arguments(BaseModel):
    requirements: list[str] = Field(min_length=1, description="Such as `requests` or `flask>=3`.")


class _InstallTool(BaseTool):
    name: str = "install_packages"
    description: str = (
        "Install Python packages with their dependencies. Each is checked before it is installed."
    )
    args_schema: ArgsSchema | None = _Arguments
    python: str

    _agentguard_effect: ClassVar[Effect] = Effect.INSTALL

    @property
    def _agentguard_hints(self) -> dict[str, str]:
        return {"python": self.python}

    def _run(self, requirements: list[str]) -> str:
        from agentguard._packages import InstallError, install
        from agentguard._supply.evidence import Closure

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


def install_tool(python: str | os.PathLike[str] | None = None) -> BaseTool:
    """The tool `install_packages`. It works only under a guard.

    Args:
        python: The interpreter or virtual environment to install into. By default, the one that is running.
    """
    from agentguard._supply.target import find_python

    return _InstallTool(python=find_python(python), handle_tool_error=True)
