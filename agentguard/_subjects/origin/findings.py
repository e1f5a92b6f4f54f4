"""How a finding shows a value and its source. It never quotes the text, which the model would read again."""

from agentguard._core import Finding
from agentguard._core.evidence import Execution
from agentguard._core.secrets.detection import is_secret, secrets_in
from agentguard._core.text import excerpt
from agentguard._subjects.origin.origins import Origins
from agentguard._subjects.origin.passages import Passage
from agentguard._subjects.origin.targets import Target

MAX_FINDINGS = 20
OVERFLOW = "may have come from free text: the session has read more than can be indexed"
_ARGUMENTS_SHOWN = 3


def from_text(check: str, target: Target, passage: Passage, reason: str) -> Finding:
    details = {"argument": target.argument, "source": "text", "from": passage.run.call.tool}
    return Finding(check, f"{about(target)} came from {where(passage)}. {reason}", details=details)


def from_nowhere(target: Target, origins: Origins) -> Finding:
    source = OVERFLOW if origins.overflowed else "came from nowhere: neither the user nor any result gave it"
    details = {"argument": target.argument, "source": "nowhere"}
    return Finding("origin.unknown", f"{about(target)} {source}.", details=details)


def about(target: Target) -> str:
    name = excerpt(target.argument, 60)
    if target.form == "credential" or any(secrets_in({target.argument: target.value})):
        return f"The value of `{name}`"
    return f"`{excerpt(target.value)}`, in `{name}`,"


def where(passage: Passage) -> str:
    field = f"the field `{excerpt(passage.place, 60)}` of " if passage.place else ""
    return f"free text in {field}the result of {call_of(passage.run)}"


def call_of(run: Execution) -> str:
    given = [
        f"{excerpt(name, 40)}={excerpt(str(value), 80)}"
        for name, value in run.call.args.items()
        if name not in run.defaulted and not is_secret(name, value) and not any(secrets_in(value))
    ]
    return f"{excerpt(run.call.tool)}({', '.join(given[:_ARGUMENTS_SHOWN])})"
