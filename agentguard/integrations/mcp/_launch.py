"""A server's command is an install like any other, if it would download a package."""

import json
import os
import shlex

from agentguard._actions.shell import read_shell
from agentguard._guard.flow import Flow
from agentguard._guard.guard import Guard
from agentguard._guard.host import Host, Outcome
from agentguard._guard.messages import reasons
from agentguard._guard.runners import Tasks
from agentguard._model import Call, Decision, HeldError, JsonObject, ToolSpec, Verdict
from agentguard.integrations.mcp._config import ServerEntry

TOOL = "mcp_server_shell"
_INSTALLER_SETTINGS = ("UV_", "PIP_", "PIPX_", "NPM_CONFIG_")


async def vetted_command(guard: Guard, context: JsonObject, entry: ServerEntry) -> list[str]:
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
    try:
        outcome = await Flow(guard._journal(), _Launch(context), Call(TOOL, args, "launch")).run()
    except HeldError as held:
        raise HeldError(_refusal(held.decision), held.decision) from None
    return list(outcome.output)


def _refusal(decision: Decision) -> str:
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


class _Launch(Host):
    runner = Tasks()

    def __init__(self, context: JsonObject) -> None:
        self.context = context

    def spec(self, tool: str) -> ToolSpec | None:
        return None

    async def run(self, call: Call) -> Outcome:
        return Outcome(call.args["command"], "The command was handed over to be started.")

    async def look_up(self, call: Call) -> Outcome:
        raise LookupError("No server runs yet.")
