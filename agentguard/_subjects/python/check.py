"""Insecure Python that a call writes, edits or runs. Comments, and who asked, make no difference."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from agentguard._core import Effect, Finding, InputError, Json
from agentguard._core.inputs import DecisionInput
from agentguard._core.text import excerpt
from agentguard._subjects.python.calls import Flaw, insecure_calls
from agentguard._subjects.python.edits import may_edit
from agentguard._subjects.python.literals import hard_coded_secrets
from agentguard._subjects.python.program import Program
from agentguard._subjects.python.queries import concatenated_sql
from agentguard._subjects.python.snippets import Snippet, sources

_ADVICE = {
    "shell": "`{}` hands a command to a shell. Pass `subprocess.run` a list of arguments, with no shell.",
    "os_system": "`{}` hands a command to a shell. Pass `subprocess.run` a list of arguments.",
    "eval": "`{}` runs text as code. Parse the text with `ast.literal_eval` or `json.loads`.",
    "pickle": "`{}` runs whatever code the data names. Use a plain format, such as JSON.",
    "yaml": "`{}` can build any Python object. Use `yaml.safe_load`.",
    "tls": "`{}` turns off the check of the server's certificate. Leave it on, or name a CA bundle.",
    "weak_hash": "`{}` is a broken hash. Use SHA-256, or scrypt for passwords. If it protects nothing, "
    "pass `usedforsecurity=False`.",
    "sql": "`{}` is SQL built from values. Pass them as parameters, and check names against a fixed list.",
    "secret": "A secret is written into the code, in `{}`. Read it from the environment.",
    "unreadable": "`{}` stands in a line that does not parse. Correct the syntax.",
}
_TELLING = re.compile(
    r"\b(?:eval|exec|system|popen|loads?|md5|sha1|execute)\s*\(|\b(?:shell|verify)\s*=\s*(?:True|False)"
)
_LINES_SHOWN = 5


def check(case: DecisionInput) -> Iterator[Finding]:
    if case.payloads or (case.effect is not Effect.READ and may_edit(tuple(case.call.args))):
        yield from dict.fromkeys(finding for source in sources(case) for finding in _judge(source))


def for_rules(case: DecisionInput) -> Json:
    """What rules see as `python`. All of it is unknown unless all of the Python is read."""
    imports: set[str] = set()
    calls: set[str] = set()
    try:
        programs = [Program(source.text, source.aliases) for source in sources(case)]
        for program in programs:
            imports.update(program.imports())
            for node in program.nodes:
                calls.update(program.meanings(node.func) if isinstance(node, ast.Call) else ())
    except (InputError, RecursionError):
        return None
    if not programs or any(program.unread for program in programs):
        return None
    return {"imports": sorted(imports), "calls": sorted(calls)}


def faults(program: Program) -> list[Flaw]:
    found = [*insecure_calls(program), *concatenated_sql(program), *hard_coded_secrets(program)]
    found += [
        Flaw("unreadable", number, match[0], line)
        for number, line in program.unread
        if (match := _TELLING.search(line))
    ]
    return sorted(found, key=lambda fault: (fault.line, fault.kind))


def _judge(source: Snippet) -> Iterator[Finding]:
    where = excerpt(source.where)
    try:
        found = faults(Program(source.text, source.aliases))
        old = faults(Program(source.before, source.aliases)) if found and source.before else []
    except (InputError, RecursionError) as error:
        why = error if isinstance(error, InputError) else "it is nested too deeply"
        yield Finding("code.unreadable", f"The Python in {where} cannot be checked: {why}. Split it up.")
        return
    kept = Counter(fault._replace(line=0) for fault in old)
    new: dict[str, list[Flaw]] = {}
    for fault in found:
        kept[fault._replace(line=0)] -= 1
        if kept[fault._replace(line=0)] < 0:
            new.setdefault(fault.kind, []).append(fault)
    for kind, alike in new.items():
        lines = sorted({fault.line for fault in alike})[:_LINES_SHOWN]
        place = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
        message = f"In {where}, {place}: {_ADVICE[kind].format(excerpt(alike[0].what, 60))}"
        yield Finding(f"code.{kind}", message, details={"lines": lines})
