"""Statements that sqlglot does not parse, or not in all their forms. These are read from their outline."""

import re
from dataclasses import replace
from typing import Literal

from sqlglot import Dialect, exp

from agentguard._subjects.sql.reader.changes import ANY, Changes, name_of, spelling
from agentguard._subjects.sql.reader.functions import REACHES_OUT
from agentguard._subjects.sql.reader.source import NAME, Source
from agentguard._subjects.sql.reader.statements import Statement, dotted

_MODES = (
    r"(?: (?:,|isolation|level|serializable|repeatable|read|(?:un)?committed|write|only|not|deferrable))*"
)
_WORK = r"(?: (?:transaction|work))?"
_CHAIN = r"(?: and (?:no )?chain)?"
_TRANSACTION: dict[Literal["begin", "commit", "rollback", "savepoint"] | None, re.Pattern[str]] = {
    "begin": re.compile(rf"(?:begin|start)(?: (?:deferred|immediate|exclusive))?{_WORK}{_MODES}"),
    "commit": re.compile(rf"(?:commit|end){_WORK}{_CHAIN}"),
    "rollback": re.compile(rf"(?:rollback|abort){_WORK}(?:{_CHAIN}| to(?: savepoint)? ({NAME}))"),
    "savepoint": re.compile(rf"savepoint ({NAME})"),
    None: re.compile(
        rf"release(?: savepoint)? {NAME}|set constraints {NAME}(?: , {NAME})* (?:deferred|immediate)"
    ),
}

_TABLE = rf"(?P<table>{NAME})"
_EXISTS = r"(?:if (?:not )?exists )?"
_ROLE = r"(?:role|user|group)(?! mapping)"
_POWERS = r"login|superuser|createdb|createrole|replication|bypassrls|role|group|admin|user"
_DEFINITION = (
    r"(?:(?:materialized )?view|index|sequence|type|domain|function|procedure|routine|trigger|policy|statistics"
    r"|aggregate|collation|text search \w+)"
)
_RUNS_ON_SERVER = r"(?i:pl\w+u\b|plsh|plr\b|plpython|dblink|\w+_fdw|adminpack|pg_cron|pg_net|http)"
_FORMS = [
    (kind, re.compile(pattern))
    for kind, pattern in [
        (
            "grant",
            rf"grant .*|alter default privileges .*|reassign owned .*|alter {_ROLE} .*|create user (?!mapping).*",
        ),
        (
            "grant",
            rf"create {_ROLE} {NAME} .*\b(?:{_POWERS})\b.*|alter [a-z ]{{1,30}} {NAME}(?: \(_*\))? owner to {NAME}",
        ),
        ("revoke", rf"revoke .*|drop {_ROLE} .*"),
        ("create", rf"create (?:policy {NAME}|(?:unique )?index .{{0,200}}?) ?on (?:only )?{_TABLE}(?: .*)?"),
        ("create", rf"create extension (?!{_EXISTS}\"?{_RUNS_ON_SERVER}).*"),
        (
            "create",
            r"create (?:sequence|type|domain|statistics|aggregate|collation|text search|role|database) .*",
        ),
        ("create", rf"create schema {_EXISTS}(?:{NAME} )?authorization {NAME}"),
        ("create", rf"create (?:or replace )?rule {NAME} as on \w+ to {_TABLE} .*\bdo instead nothing"),
        ("alter", rf"comment on (?:table {_TABLE}|.*) is (?:'(?: ')*|null)"),
        ("alter", rf"alter (?:{_DEFINITION}|extension) (?!.*\b(?:drop attribute|rename to|set schema)\b).*"),
        ("alter", r"alter (?:index|sequence|type|trigger|policy) .*\brename to \S+"),
        ("drop", r"drop (?:index|function|procedure|routine|trigger|policy|rule|statistics|aggregate) .*"),
        ("drop", r"drop (?:domain|extension|collation|text search) (?!.*\bcascade\b).*"),
        ("maintain", rf"refresh materialized view (?:concurrently )?{_TABLE}(?: with (?:no )?data)?"),
        ("maintain", r"(?:analy[sz]e|vacuum|reindex|cluster|checkpoint)\b.*"),
        ("transaction", rf"lock (?:table )?(?:only )?{NAME}(?: , {NAME})*(?: in [a-z ]+ mode)?(?: nowait)?"),
        (
            "set",
            r"(?:set(?! (?:@ ?@ ?)?(?:global|persist|password|default role))|reset|discard|deallocate) [^@]*",
        ),
        (
            "set",
            rf"(?:listen|unlisten|notify|close) \S+(?: , ')?|attach (?:database )?' as {NAME}|detach (?:database )?{NAME}",
        ),
        ("select", rf"(?:\(_*\)|select|with|values)(?!.*\binto\b).*|table {NAME}.*|(?:fetch|move) .*"),
        ("select", rf"copy (?:{NAME} ?)?(?:\(_*\) )?to stdout\b.*"),
    ]
]
"""The kind of each form. The patterns are for the top level of an outline."""

_ACTIONS = [
    (kind, re.compile(pattern))
    for kind, pattern in [
        ("grant", rf"(?:disable|no force) row level security|owner to {NAME}"),
        (
            "alter",
            rf"(?:enable|force) row level security|(?:enable|disable) (?:\w+ )?(?:trigger|rule) {NAME}",
        ),
        ("alter", r"(?:add|alter|(?:validate|rename|drop) constraint|replica identity|cluster on) .*"),
        ("alter", r"(?:re)?set \(_*\)|set (?:logged|unlogged|without cluster|tablespace \S+)"),
        ("alter", rf"(?:(?:at|de)tach partition|(?:no )?inherit) (?P<tied>{NAME}).*"),
        ("alter", rf"set schema (?P<schema>{NAME})"),
    ]
]
_NEW_RELATION = re.compile(
    r"create (?P<replace>or replace )?(?:global |local )?(?P<temporary>temp |temporary )?"
    r"(?:unlogged |materialized |recursive |virtual )?(?P<kind>table|view) "
    rf"(?P<conditional>if not exists )?{_TABLE}(?P<rest>.*)"
)
_INSERT = re.compile(rf"insert into {_TABLE} ")
_CHANGES_DATA = re.compile(
    r"(?<![\w.])(?:(?<!\bon )(?<!\bfor )(?:delete|insert|(?<!\bkey )(?<!\bdo )update)|merge into|truncate|shutdown"
    r"|exec|execute|grant|revoke|alter table|drop (?:table|schema|database|column|partition))\b"
)
"""The start of another statement, which may be nested in this one or, in SQL Server, simply follow it."""
_CALL = re.compile(r'(?<![\w$])([\w$]+)"? \(')
_OUTLINED = "the guard reads only the outline of this statement"


def read_transaction(source: Source) -> Statement | None:
    """The statement, if it is one that controls a transaction."""
    for step, pattern in _TRANSACTION.items():
        if match := pattern.fullmatch(source.outline):
            savepoint = match[1] if match.lastindex else ""
            return Statement("transaction", changes=Changes(transaction=step and (step, savepoint)))
    return None


def read_outline(source: Source, dialect: Dialect) -> Statement | None:
    """The statement, if it has a known form and nothing in it changes a table's rows."""
    top = source.top_level()
    if relation := _NEW_RELATION.fullmatch(top):
        return _checked(_new_relation(source, relation, dialect), source)
    if (insert := _INSERT.match(top)) and (table := table_in(source, insert)):
        changes = Changes(reads=(ANY,), fills=(name_of(table, dialect),))
        return _checked(replace(outlined("insert", table), changes=changes), source.cut(insert.end()))
    for kind, pattern in _FORMS:
        if match := pattern.fullmatch(top):
            statement = outlined(kind, table_in(source, match))
            return statement if kind in ("grant", "revoke") else _checked(statement, source)
    return None


def read_action(action: Source, table: exp.Table, dialect: Dialect) -> Statement | None:
    """One action of an `ALTER TABLE`, if it has a known form that discards nothing."""
    for kind, pattern in _ACTIONS:
        if match := pattern.fullmatch(action.top_level()):
            name, changes = name_of(table, dialect), Changes()
            if tied := table_in(action, match, "tied"):
                changes = Changes(ties=(ANY, name, name_of(tied, dialect)))
            elif schema := table_in(action, match, "schema"):
                changes = Changes(renames=((name, name._replace(schema=spelling(schema.this, dialect))),))
            return _checked(replace(outlined(kind, table), changes=changes), action)
    return None


def outlined(kind: str, table: exp.Table | None = None) -> Statement:
    """A statement of which only the kind, and perhaps the table that it changes, is known."""
    return Statement(
        kind, writes=frozenset([dotted(table)] if table else []), indirect=_OUTLINED, outlined=True
    )


def table_in(source: Source, match: re.Match[str], group: str = "table") -> exp.Table | None:
    """The name in a group of a match on the outline, if the match has that group."""
    if not match.groupdict().get(group):
        return None
    tokens = (token for token in source.group(match, group).tokens if token.token_type.name != "DOT")
    parts = [
        exp.Identifier(this=token.text, quoted=token.token_type.name == "IDENTIFIER") for token in tokens
    ]
    return exp.Table(**dict(zip(("this", "db", "catalog"), reversed(parts), strict=False)))


def _new_relation(source: Source, match: re.Match[str], dialect: Dialect) -> Statement | None:
    """A new table or view. One whose rows come from a query that cannot be read may hold anything."""
    table = table_in(source, match)
    if table is None or (match["replace"] and match["kind"] == "table"):
        return None
    name = name_of(table, dialect, match["kind"])
    if match["kind"] == "table" and re.search(r"\b(?:partition of|inherits)\b", match["rest"]):
        return outlined("create", table)
    changes = Changes(
        creates=(name,),
        conditional=bool(match["conditional"]),
        temporary=bool(match["temporary"]),
        reads=(ANY,) if re.search(r"\bas\b", match["rest"]) else (),
        fills=(name,),
    )
    return replace(outlined("create", table), changes=changes)


def _checked(statement: Statement | None, source: Source) -> Statement | None:
    """The statement, unless its text has more in it than its form accounts for."""
    if statement is None or _CHANGES_DATA.search(source.outline):
        return None
    return with_calls_checked(statement, source)


def with_calls_checked(statement: Statement, source: Source) -> Statement:
    """The statement, with a problem if its text calls a function that reaches outside it."""
    if outside := next(filter(REACHES_OUT.fullmatch, _CALL.findall(source.outline)), None):
        return replace(statement, problem=f"`{outside}` runs other SQL, or acts on the server or its files")
    return statement
