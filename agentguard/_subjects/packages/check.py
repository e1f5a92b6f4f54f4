"""Installs, by an install tool or in a shell command: vet them, and bind them to the vetted files."""

import re
from collections.abc import Iterator

from agentguard._core import Binding, Effect, Finding
from agentguard._core.inputs import DecisionInput
from agentguard._subjects.shell.session import scripts

_MAY_INSTALL = re.compile("install|pip|uv|poetry|pdm|npx")


def check(case: DecisionInput) -> Iterator[Finding | Binding]:
    """Vet each install that a call makes, by a tool, a shell command or Python code."""
    own = case.spec.effect is Effect.INSTALL
    if not own and case.policy.base == "none" and not case.policy.packages.model_fields_set:
        return
    if not case.payloads and (own or case.effect is Effect.INSTALL):
        from agentguard._subjects.packages.installs import by_tool

        yield from by_tool(case)
    for payload, script in scripts(case):
        if script.installs or script.index_changes:
            from agentguard._subjects.packages.installs import by_command

            yield from by_command(case, payload, script)
    for payload in case.payloads:
        if payload.language == "python" and _MAY_INSTALL.search(payload.text):
            from agentguard._subjects.packages.installs import by_python

            yield from by_python(case, payload)
