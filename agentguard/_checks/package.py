"""Installs, by an install tool or in a shell command: vet them, and bind them to the vetted files."""

import re
from collections.abc import Iterator

from agentguard._checks._case import Case
from agentguard._checks._shell import scripts
from agentguard._model import Binding, Effect, Finding

_MAY_INSTALL = re.compile("install|pip|uv|poetry|pdm|npx")


def check(case: Case) -> Iterator[Finding | Binding]:
    own = case.spec.effect is Effect.INSTALL
    if not own and case.policy.base == "none" and not case.policy.packages.model_fields_set:
        return
    if not case.payloads and (own or case.effect is Effect.INSTALL):
        from agentguard._checks._installs import by_tool

        yield from by_tool(case)
    for payload, script in scripts(case):
        if script.installs or script.index_changes:
            from agentguard._checks._installs import by_command

            yield from by_command(case, payload, script)
    for payload in case.payloads:
        if payload.kind == "python" and _MAY_INSTALL.search(payload.text):
            from agentguard._checks._installs import by_python

            yield from by_python(case, payload)
