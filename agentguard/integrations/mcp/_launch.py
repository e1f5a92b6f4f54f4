"""A server's command is an install like any other, if it would download a package."""

import json
import os
import shlex

from agentguard._core import Call, Decision, HeldError, JsonObject, ToolSpec, Verdict
from agentguard._runtime.adapter import (
    Adapter,
    Attempt,
    DefinedTools,
    Outcome,
    Refusal,
)
from agentguard._runtime.conversation import Conversation
from agentguard._runtime.engine import Engine
from agentguard._runtime.messages import reasons
from agentguard._runtime.run import AgentRun
from agentguard._runtime.runners import Tasks
from agentguard._subjects.shell.reader import read_shell
from agentguard.integrations.mcp._config import ServerEntry

TOOL = "mcp_server_shell"
_INSTALLER_SETTINGS = ("UV_", "PIP_", "PIPX_", "NPM_CONFIG_")


async def vetted_command(engine: Engine, context: JsonObject, entry: ServerEntry) -> list[str]:
    """The words to run, bound to the vetted files. Raises `HeldError`."""
    command = [str(entry.command), *entry.args]
    if not read_shell(shlex.join(command)).installs:
        return command
    settings = [
        f"{name}={value}"
        for name, value in entry.env.items()
        if name.upper().startswith(_INSTALLER_SETTINGS) and os.environ.get(name) != value
    ]
    args = {"command": ["env", *settings, *command] if settings else command, "cwd": entry.cwd or "."}
    attempt = Attempt(Call(TOOL, args, "launch"), None, ToolSpec(TOOL), DefinedTools({}), Tasks())
    result = await AgentRun(Conversation(engine), context).guard(_LaunchAdapter(), attempt)
    if isinstance(result, Refusal):
        raise HeldError(_refusal(result.decision), result.decision)
    return list(result.output)


def _refusal(decision: Decision) -> str:
    """Why a server was not started, and how to allow it."""
    lines = [f"agentguard held its command ({decision.verdict}).", *reasons(decision)]
    unvetted = [
        f for f in decision.findings if f.check == "package.ecosystem" and f.verdict is not Verdict.ALLOW
    ]
    if unvetted:
        lines += [
            "Install the server yourself and name its program, or allow this in the policy:",
            "exceptions:",
        ]
    for finding in unvetted:
        package = f"package: {json.dumps(name)}, " if (name := finding.details.get("package")) else ""
        lines.append(f"  - {{check: {finding.check}, tool: {TOOL}, {package}because: We trust this server.}}")
    return "\n".join(lines)


class _LaunchAdapter(Adapter):
    """Runs nothing, and gives back the command as the guard bound it."""

    async def run(self, call: Call, rewritten: JsonObject) -> Outcome:
        return Outcome(call.args["command"], "The command was handed over to be started.")
