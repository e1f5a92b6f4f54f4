"""Secrets that a tool returned do not leave in a send."""

from collections.abc import Iterator

from agentguard._core import Finding
from agentguard._core.evidence import Execution
from agentguard._core.inputs import DecisionInput
from agentguard._core.secrets.detection import is_secret_name
from agentguard._core.secrets.returned import MAX_SECRETS, returned_secrets
from agentguard._core.text import excerpt
from agentguard._subjects.origin.action import Action, action_of
from agentguard._subjects.origin.origins import origins_of
from agentguard._subjects.origin.targets import leaves, role_of
from agentguard._subjects.origin.tokens import ADDRESSES, host_of


def check(case: DecisionInput) -> Iterator[Finding]:
    action = action_of(case, "origin.secret")
    if not action or not action.outgoing or not (returned := returned_secrets(case.evidence)).count:
        return
    for argument, text in action.outgoing:
        for secret, run in returned.find(text):
            if not _signs_in(argument, action, run) and not origins_of(case.evidence).said(secret):
                # Which tool is not always known after a restart, and an approval is tied to this text.
                message = f"`{excerpt(argument, 60)}` would send out a secret that a tool returned."
                yield Finding("origin.secret", message, details={"argument": argument, "from": run.call.tool})
                return
    if returned.overflowed:
        message = f"Tools have returned more than {MAX_SECRETS:,} secrets, too many to tell that none leaves."
        yield Finding("origin.secret", message)


def _signs_in(argument: str, action: Action, run: Execution) -> bool:
    """Whether the secret is the tool's own credential, or goes back to the host that gave it."""
    urls = [target.value for target in action.targets if target.form == "url"]
    if not urls:
        return is_secret_name(argument)
    givers = {host_of(value) for name, value in leaves(dict(run.call.args)) if role_of(name) == "url"}
    others = any(target.form in ADDRESSES - {"url"} for target in action.targets)
    return not others and givers.issuperset(map(host_of, urls))
