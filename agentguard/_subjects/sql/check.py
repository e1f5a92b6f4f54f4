"""SQL that a call runs, itself or through a database's command-line client."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from agentguard._core import Finding, Json
from agentguard._core.inputs import DecisionInput, once
from agentguard._core.text import excerpt
from agentguard._subjects.shell.session import scripts

if TYPE_CHECKING:
    from agentguard._subjects.sql.reader import Statement

_CLIENT_LISTING = re.compile(
    r"^[ \t]*(?:\\(?:d[a-zA-Z]*\+?|l\+?|x|q|timing|conninfo|pset|echo)"
    r"|\.(?:tables|schema|indexes|indices|databases|headers?|mode|width|dump|quit|exit))"
    r"(?:[ \t][\w \t.*%-]*)?;?\r?$",
    re.MULTILINE,
)
"""The commands of psql and sqlite3 that only show things."""


def check(case: DecisionInput) -> Iterator[Finding]:
    """The `sql.` findings on a call, with no repeats."""
    if case.payloads:
        findings = (finding for statement in _statements(case) for finding in _judge(statement))
        yield from dict.fromkeys(findings)


def for_rules(case: DecisionInput) -> Json:
    """What rules see as `sql`. All of it is unknown unless all of the SQL is understood."""
    statements = _statements(case)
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


@once
def _statements(case: DecisionInput) -> list["Statement"]:
    """The statements in the call's SQL payloads, and those that its shell commands give to a client."""
    texts = [(payload.text, payload.dialect) for payload in case.payloads if payload.language == "sql"]
    texts += [
        (_CLIENT_LISTING.sub("SELECT 1;", code.text), code.dialect)
        for _, script in scripts(case)
        for code in script.code
        if code.language == "sql" and code.runs
    ]
    if not texts:
        return []
    from agentguard._subjects.sql.reader import read_sql

    return [statement for text, dialect in texts for statement in read_sql(text, dialect)]


def _judge(statement: "Statement") -> Iterator[Finding]:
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
        yield Finding("sql.destroy", message, details={"tables": sorted(tables)})
    if statement.kinds & {"grant", "revoke"}:
        yield Finding("sql.privileges", "The SQL changes who may use the database.")


def _listed(names: Iterable[str]) -> str:
    return excerpt(", ".join(f"`{name}`" for name in sorted(names)), 300)
