"""SQL that a call runs, itself or through a database's command-line client."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from agentguard._core import Finding, Json
from agentguard._core.inputs import DecisionInput
from agentguard._core.text import excerpt
from agentguard._subjects.sql.session import judged_scripts, sql_of

if TYPE_CHECKING:
    from agentguard._subjects.sql.reader import Name, Statement


def check(case: DecisionInput) -> Iterator[Finding]:
    """The `sql.` findings on a call, with no repeats."""
    if case.payloads:
        findings = (finding for script in judged_scripts(case) for finding in _judge_script(script))
        yield from dict.fromkeys(findings)


def for_rules(case: DecisionInput) -> Json:
    """What rules see as `sql`. All of it is unknown unless all of the SQL is understood."""
    statements = [statement for sql in sql_of(case) for statement in sql.read()]
    if not statements or any(statement.problem or statement.indirect for statement in statements):
        return None
    reads = {table for statement in statements for table in statement.reads}
    writes = {table for statement in statements for table in statement.writes}
    return {
        "kinds": sorted({kind for statement in statements for kind in statement.kinds}),
        "reads": sorted(reads),
        "writes": sorted(writes),
        "tables": sorted(reads | writes),
    }


def _judge_script(script: list["Statement"]) -> Iterator[Finding]:
    run_now = ((at, each) for at, each in enumerate(script) if each.sure and not each.deferred)
    created_at = {name: at for at, each in run_now for name in each.changes.creates}
    for at, statement in enumerate(script):
        created_later = {name for name in statement.changes.drops if created_at.get(name, at) > at}
        yield from _judge(statement, created_later)


def _judge(statement: "Statement", created_later: set["Name"]) -> Iterator[Finding]:
    """The findings on one statement. `created_later` is what it drops and its script then creates."""
    if statement.problem:
        message = f"The SQL cannot be checked: {excerpt(statement.problem)}. Use plain statements."
        yield Finding("sql.unreadable", message)
    elif statement.indirect:
        message = f"The SQL may touch tables that it does not name: {excerpt(statement.indirect)}."
        yield Finding("sql.indirect", message)
    if tables := statement.unbounded:
        message = f"The SQL changes every row of {_listed(tables)}. Add a WHERE that picks the rows you mean."
        yield Finding("sql.unbounded", message, details={"tables": sorted(tables)})
    if tables := statement.destroys:
        message = f"The SQL discards the data of {_listed(tables)}."
        details = {"tables": sorted(tables)}
        if recreated := _recreated(statement, created_later):
            details["recreated"] = recreated
        yield Finding("sql.destroy", message, details=details)
    if statement.kinds & {"grant", "revoke"}:
        yield Finding("sql.privileges", "The SQL changes who may use the database.")


def _recreated(statement: "Statement", created_later: set["Name"]) -> list[str]:
    """The tables and views that a `DROP ... IF EXISTS` discards, and that its script then creates."""
    changes = statement.changes
    if not changes.conditional or statement.deferred:
        return []
    relations = {name for name in created_later if name.kind in ("table", "view") and len(name.path) == 1}
    return sorted(statement.destroys & {listed for listed, name in changes.wipes if name in relations})


def _listed(names: Iterable[str]) -> str:
    return excerpt(", ".join(f"`{name}`" for name in sorted(names)), 300)
