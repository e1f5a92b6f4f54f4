"""Changes that would allow a held call. One is reported only if deciding again with it gives `allow`."""

import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from agentguard._authoring.explain.moment import Moment
from agentguard._authoring.explain.solving import Values, result_for, solve, with_inputs
from agentguard._core import Call, Finding, Json, PolicyError, Verdict
from agentguard._core.data import MASK_MARK, scalars
from agentguard._core.decide import decide
from agentguard._core.definitions import definition_digest
from agentguard._core.inputs import DecisionInput
from agentguard._core.policy import Policy, read_policy
from agentguard._core.secrets.detection import is_secret, secrets_in
from agentguard._core.text import excerpt, words
from agentguard._replay.replay import begin, case_of
from agentguard._subjects.rules.check import spell

_MAX_LITERAL = 300
_FIELD = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class Remedy:
    kind: str
    """`inputs`, `approval` or `policy`."""
    text: str
    values: Values = field(default_factory=dict)
    request: str = ""
    approved: frozenset[str] = frozenset()
    policy: dict[str, Json] = field(default_factory=dict)

    @property
    def yaml(self) -> str:
        return yaml.safe_dump(self.policy, sort_keys=False, width=float("inf")) if self.policy else ""

    def to_json(self) -> dict[str, Json]:
        values = {".".join(path): value for path, value in self.values.items()}
        given = {"values": values, "request": self.request, "policy": self.policy}
        return {"kind": self.kind, "text": self.text} | {key: value for key, value in given.items() if value}


def changes(moment: Moment, case: DecisionInput) -> list[Remedy]:
    """At most one change of each kind: to what the guard is given, by a reviewer, and to the policy."""
    held = [finding for finding in moment.step.decision.findings if finding.verdict is not Verdict.ALLOW]
    asked = frozenset(finding.check for finding in held if finding.verdict is Verdict.ASK)
    found = [
        next((change for change in options if _allows(moment, change)), None)
        for options in (
            _to_inputs(case),
            [Remedy("approval", "A reviewer approves the call.", approved=asked)] if asked else [],
            _to_policy(case, held),
        )
    ]
    return [change for change in found if change]


def _to_inputs(case: DecisionInput) -> Iterator[Remedy]:
    values = solve(case)
    lines = list(_describe(with_inputs(case, values), values))
    if values:
        yield Remedy("inputs", "\n".join(lines), values)
    named = [str(value) for value in scalars(_showable(with_inputs(case, values)))]
    request = f"{' '.join(words(case.call.tool))}: {', '.join(named)}"
    asks = f"The user asks for it in their own words, such as: {json.dumps(request, ensure_ascii=False)}"
    yield Remedy("inputs", "\n".join([*lines, asks]), values, request)


def _describe(case: DecisionInput, values: Values) -> Iterator[str]:
    for path, value in values.items():
        setting = f"{'.'.join(path)} = {excerpt(json.dumps(value, ensure_ascii=False))}"
        if path[0] in ("args", "context"):
            yield f"The {'call has' if path[0] == 'args' else 'deployment supplies'} {setting}."
        else:
            result = result_for(case, path[0], values)
            yield f"{spell(result[0]) if result else case.settings.facts[path[0]].sources[0]} shows {setting}."


def _to_policy(case: DecisionInput, held: list[Finding]) -> Iterator[Remedy]:
    patch: dict[str, Json] = {}
    if any(finding.check == "tool.definition" for finding in held):
        patch["tools"] = {case.call.tool: {"pin": {"definition": definition_digest(case.spec)}}}
    waived = [finding for finding in held if finding.check != "tool.definition"]
    if any(case.policy.registry.catalog.is_fixed(finding.check) for finding in waived):
        return
    for when in (_exactly(_showable(case)), ""):
        exceptions = {json.dumps(_exception(case, finding, when)): None for finding in waived}
        added = {"exceptions": [json.loads(each) for each in exceptions]} if exceptions else {}
        reach = "" if when or not exceptions else " It covers every call of this tool."
        yield Remedy(
            "policy", f"The policy gains this, once you have reviewed it.{reach}", policy=patch | added
        )


def _exception(case: DecisionInput, finding: Finding, when: str) -> dict[str, Json]:
    narrowed = {key: finding.details.get(key) for key in ("rule", "package", "advisory")} | {"when": when}
    given = {key: value for key, value in narrowed.items() if value}
    return {"check": finding.check, "tool": case.call.tool, **given, "because": "Say why this is safe."}


def _showable(case: DecisionInput) -> dict[str, Json]:
    """The arguments that are short and hold no secret."""
    return {
        name: value
        for name, value in case.call.args.items()
        if len(text := json.dumps(value)) <= _MAX_LITERAL and MASK_MARK not in text
        if not is_secret(name, value) and not any(secrets_in(value)) and None not in scalars(value)
    }


def _exactly(args: dict[str, Json]) -> str:
    def literal(value: Json) -> str:
        return json.dumps(value, ensure_ascii=False)

    names = {name: f"args.{name}" if _FIELD.fullmatch(name) else f"args[{literal(name)}]" for name in args}
    return " && ".join(f"{names[name]} == {literal(value)}" for name, value in args.items())


def _allows(moment: Moment, change: Remedy) -> bool:
    try:
        case = moment.case(_extended(moment, change) if change.policy else None)
    except PolicyError:
        return False
    if case is None:
        return False
    case = with_inputs(replace(case, approved=case.approved | change.approved), change.values)
    if change.request:
        case.evidence.apply({"event": "message", "role": "user", "text": change.request})
    facts = [name for name in case.settings.facts if any(path[0] == name for path in change.values)]
    for number, name in enumerate(facts, 1):
        if result := result_for(replace(case), name, change.values):
            lookup = case_of(Call(result[0].tool, result[0].args), case.evidence, case.context, case.time)
            case.evidence.apply(begin(lookup, -number) | {"result": result[1], "error": False})
    return decide(replace(case)).verdict is Verdict.ALLOW


def _extended(moment: Moment, change: Remedy) -> Policy:
    """The policy with the very YAML that is shown."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "changed.yaml")
        path.write_text(yaml.safe_dump({"version": 1, "extends": moment.source}) + change.yaml, "utf-8")
        return read_policy(path, moment.policy.registry)
