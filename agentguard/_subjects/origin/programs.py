"""The kinds of action that a shell command spells out."""

from agentguard._core.inputs import DecisionInput, once
from agentguard._core.text import words
from agentguard._subjects.shell.session import scripts
from agentguard._subjects.tools.verbs import NOUN_LIKE, VERBS

_SUBCOMMANDS = 3
_ALSO_NOUNS = frozenset(
    {"stop", "start", "scale", "drop", "push", "reset", "patch", "set", "flush", "shutdown", "merge"}
)
"""Of the verbs that are as often nouns, those that are verbs as a subcommand."""
_ORDINARY = frozenset(
    {"exec", "execute", "eval", "make", "add", "install", "generate", "init", "create", "mkdir", "cp"}
)


@once
def program_kinds(case: DecisionInput) -> frozenset[str]:
    """What the call's commands do beyond looking and building, as `systemctl restart` and `rm` do."""
    kinds = set()
    for _, script in scripts(case):
        if any(change.kind in ("delete", "erase") and not change.own for change in script.changes):
            kinds.add("delete")
        for command in script.commands:
            from agentguard._subjects.shell.reader.programs import is_accounted_for

            if is_accounted_for(command.program):
                continue
            operands = [word.text for word in command.args if not word.text.startswith("-")][:_SUBCOMMANDS]
            for text in (command.program, *operands):
                verb = next(iter(words(text)), "") if text.replace("-", "").isalpha() else ""
                if verb in VERBS and verb not in _ORDINARY and (verb not in NOUN_LIKE or verb in _ALSO_NOUNS):
                    kinds.add(VERBS[verb].name)
    return frozenset(kinds - {"read"})
