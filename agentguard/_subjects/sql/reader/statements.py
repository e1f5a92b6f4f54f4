"""What one parsed statement does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product

from sqlglot import Dialect, exp

from agentguard._core import Effect
from agentguard._subjects.sql.reader.bounds import is_unbounded
from agentguard._subjects.sql.reader.changes import UNKNOWN, Changes, Name, name_of, spelling
from agentguard._subjects.sql.reader.functions import REACHES_OUT, is_builtin

SERVER_SETTING = "it changes a setting of the whole server"

_CHANGES: dict[type[exp.Expr], str] = {
    exp.Insert: "insert",
    exp.Update: "update",
    exp.Delete: "delete",
    exp.Merge: "merge",
    exp.Create: "create",
    exp.Into: "create",
    exp.Alter: "alter",
    exp.Comment: "alter",
    exp.Drop: "drop",
    exp.TruncateTable: "truncate",
    exp.Grant: "grant",
    exp.Revoke: "revoke",
}
_OTHERS: dict[type[exp.Expr], str] = {
    exp.Query: "select",
    exp.Values: "select",
    exp.Describe: "show",
    exp.Show: "show",
    exp.Pragma: "show",
    exp.Transaction: "transaction",
    exp.Commit: "transaction",
    exp.Rollback: "transaction",
    exp.Set: "set",
    exp.Use: "set",
    exp.Analyze: "maintain",
}
_COMMANDS = {"show": "show", "vacuum": "maintain"}
_PLAIN_OBJECTS = ("TABLE", "VIEW", "INDEX", "SCHEMA", "DATABASE", "SEQUENCE", "TYPE")
_HOLD_DATA = ("TABLE", "SCHEMA", "DATABASE", "COLUMN")
_HOLD_NO_DATA = ("FUNCTION", "PROCEDURE", "TRIGGER", "INDEX", "CONSTRAINT")
_VERBS = frozenset({"delete", "update", "insert", "drop", "truncate", "exec", "execute", "shutdown"})
_NAMES_OBJECT = re.compile(r"\b(?:from|into|in|table|view)\b", re.IGNORECASE)
_PRAGMAS = re.compile(
    r"pragma (?:\w+\.)?(?:(?:table_x?info|table_list|index_\w+|foreign_key_\w+|\w+_check)\b.*"
    r"|\w+_(?:list|version|count|size|mode)|foreign_keys(?: = (?:on|1|true))?|encoding|compile_options)"
)
_TUNING_PRAGMAS = re.compile(
    r"pragma (?:\w+\.)?(?:(?:defer_)?foreign_keys|journal_mode|synchronous|(?:cache|page|mmap)_size|temp_store"
    r"|busy_timeout|user_version|application_id|optimize|wal_\w*checkpoint|(?:auto|incremental)_vacuum"
    r"|recursive_triggers|case_sensitive_like|legacy_alter_table|analysis_limit|encoding)\b.*"
)
_HARMLESS_SETTINGS = re.compile(
    r"set (?:local |session )?(?:names|time ?zone|\w+_timeout|transaction|@\w+)\b[^,]*"
)


@dataclass(frozen=True, slots=True)
class Statement:
    """What one SQL statement reads, writes and discards."""

    kind: str
    nested: frozenset[str] = frozenset()
    """The kinds of the changes inside it, such as a `delete` in a CTE."""
    reads: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()
    unbounded: frozenset[str] = frozenset()
    """The tables of which it updates or deletes every row."""
    destroys: frozenset[str] = frozenset()
    """The tables, columns, schemas and databases whose data it discards."""
    indirect: str | None = None
    """Why it may touch more tables than it names."""
    problem: str | None = None
    """Why what it does cannot be worked out."""
    changes: Changes = field(default=Changes(), compare=False)
    outlined: bool = False
    """Only its outline was read, so a dialect that parses it would tell more."""
    in_body: bool = False
    """It has, or stands in, the body of a block, a function or a trigger."""
    deferred: bool = False
    """It runs only when the function or the trigger that it stands in does."""
    sure: bool = True
    """It has run if the script, or the body that it stands in, ends well."""

    @property
    def kinds(self) -> frozenset[str]:
        return self.nested | {self.kind}

    @property
    def effect(self) -> Effect:
        if self.destroys or self.unbounded or "delete" in self.kinds:
            return Effect.DESTROY
        if self.problem:
            return Effect.EXECUTE
        reads = self.kinds == {"show"} or (self.kinds == {"select"} and not self.indirect)
        return Effect.READ if reads else Effect.WRITE

    def planned(self) -> "Statement":
        """The statement under an EXPLAIN that does not run it."""
        empty = Statement("show", reads=self.reads | self.writes)
        return replace(empty, indirect=self.indirect, problem=self.problem)


def describe(tree: exp.Expr, dialect: Dialect) -> Statement:
    """Work out what a parsed statement does."""
    kinds = (kind for node, kind in (_CHANGES | _OTHERS).items() if isinstance(tree, node))
    kind = _COMMANDS.get(tree.name.lower()) if isinstance(tree, exp.Command) else next(kinds, None)
    if kind is None:
        verb = tree.name if isinstance(tree, exp.Command) else tree.sql(dialect).partition(" ")[0]
        return Statement("unknown", problem=f"the guard cannot see what `{verb.upper()}` does")
    if isinstance(tree, exp.Pragma) and not _PRAGMAS.fullmatch(text := tree.sql(dialect).lower()):
        is_tuning = _TUNING_PRAGMAS.fullmatch(text)
        return Statement("set", problem=None if is_tuning else "the PRAGMA changes how the database works")
    changes = list(tree.find_all(*_CHANGES))
    targets = [(change, table) for change in changes for table in _targets(change)]
    written = {id(table) for change, table in targets if not change.args.get("returning")}
    ctes = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    tables = [table for table in tree.find_all(exp.Table) if dotted(table)]
    tables = [table for table in tables if not (dotted(table) in ctes and _is_cte(table, dialect))]
    named = {id(table) for change in changes for table in _named(change) if not table.args.get("joins")}
    aliases = named - {id(table) for _, table in targets}
    unread = written | aliases
    read = [table for table in tables if id(table) not in unread]
    reads = frozenset(map(dotted, read))
    writes = frozenset(dotted(table) for _, table in targets)
    if any(_is_cte(table, dialect) for _, table in targets):  # SQL Server writes through a CTE.
        writes |= reads
    unbounded = [(change, table) for change, table in targets if is_unbounded(change, table)]
    destroyed = [each for change in changes for each in _destroyed(change, dialect)]
    overwritten = [
        (dotted(table), name) for change, table in unbounded for name in _written(change, table, dialect)
    ]
    statement = Statement(
        kind,
        nested=frozenset(filter(None, map(_kind_inside, tree.find_all(*_CHANGES, exp.When, exp.OnConflict)))),
        reads=reads,
        writes=writes,
        unbounded=frozenset(dotted(table) for _, table in unbounded),
        destroys=frozenset(listed for listed, _ in destroyed),
        changes=replace(_changes(targets, read, dialect), wipes=(*destroyed, *overwritten)),
        indirect=next(_indirect(tree, dialect), None),
        problem=next(_problems(tree, dialect), None),
    )
    only_plans = isinstance(tree, exp.Describe) and str(tree.args.get("style")).upper() != "ANALYZE"
    return statement.planned() if only_plans else statement


def _kind_inside(node: exp.Expr) -> str | None:
    """The kind of change that a part of a statement makes, if it counts as one of its own."""
    if isinstance(node, exp.When):
        return "delete" if node.text("then").lower() == "delete" else None
    if isinstance(node, exp.OnConflict):
        return "update" if node.expressions else None
    return None if isinstance(node.parent, exp.Alter) else _CHANGES.get(type(node))


def dotted(table: exp.Table) -> str:
    """A table's dotted name in lower case, or "" for a function that gives rows."""
    if isinstance(table.this, exp.Func):
        return ""
    return ".".join(part.name for part in table.parts).lower()


def _named(change: exp.Expr) -> list[exp.Table]:
    """The names that stand where a change names its target. One may be an alias."""
    listed = change.expressions if isinstance(change, exp.TruncateTable) else change.args.get("tables")
    found = []
    for node in listed or [change.args.get("securable") or change.this]:
        if isinstance(node, exp.Index):
            node = node.args.get("table")
        while isinstance(node, exp.Schema | exp.UserDefinedFunction):
            node = node.this
        if isinstance(node, exp.Table):
            found.append(node)
        elif isinstance(node, exp.Column) and isinstance(change, exp.Comment) and node.table:
            found.append(exp.table_(node.table, node.db or None))
        elif isinstance(node, exp.Subquery):
            found += node.find_all(exp.Table)
    return found


def _targets(change: exp.Expr) -> list[exp.Table]:
    """The tables that a change writes, with aliases resolved."""
    named = _named(change)
    if isinstance(change, exp.Alter):
        return named + [rename.this for rename in change.find_all(exp.AlterRename)]
    if not isinstance(change, exp.Update | exp.Delete):
        return named
    sources = [t for t in change.find_all(exp.Table) if t.find_ancestor(exp.Select, exp.DML) is change]
    if isinstance(change, exp.Update) and named and named[0].args.get("joins"):
        owners = {pair.this.text("table").lower() for pair in change.expressions}
        return [table for table in sources if "" in owners or table.alias_or_name.lower() in owners]
    aliased = {table.alias.lower(): table for table in sources if table.alias}
    return [table if table.alias else aliased.get(dotted(table), table) for table in named]


def _is_cte(table: exp.Table, dialect: Dialect) -> bool:
    """Whether the name means a CTE here. Inside `WITH t AS (SELECT * FROM t)`, it means the table."""
    if table.db or not isinstance(table.this, exp.Identifier):
        return False
    node: exp.Expr = table
    while parent := node.parent:
        visible = []
        if isinstance(parent, exp.With):
            visible = parent.expressions[: None if parent.recursive else node.index]
        elif not isinstance(node, exp.With) and (clause := parent.args.get("with_")):
            visible = clause.expressions
        for cte in visible:
            spellings = [table.this.copy(), cte.args["alias"].this.copy()]
            if len({dialect.normalize_identifier(name).name for name in spellings}) == 1:
                return True
        node = parent
    return False


def _destroyed(change: exp.Expr, dialect: Dialect) -> Iterator[tuple[str, Name]]:
    """The tables, columns, schemas and databases whose data a change discards, as listed and as named."""
    args = change.args
    names = [(dotted(table), _object(change, table, dialect)) for table in _named(change)]
    if isinstance(change, exp.Alter):
        for action in change.find_all(exp.Drop, exp.DropPartition):
            if isinstance(action, exp.DropPartition):
                yield from names
            elif action.args.get("kind") == "COLUMN":
                for column, (listed, name) in product(action.find_all(exp.Column), names):
                    yield f"{listed}.{column.name.lower()}", name.column(spelling(column.this, dialect))
    elif isinstance(change, exp.Drop):
        cascades = args.get("cascade") and args.get("kind") not in _HOLD_NO_DATA
        if (args.get("kind") in _HOLD_DATA or cascades) and not args.get("temporary"):
            yield from names
    elif (
        isinstance(change, exp.TruncateTable)
        or args.get("overwrite")
        or (args.get("replace") and args.get("kind") in _HOLD_DATA)
    ):
        yield from names


def _object(change: exp.Expr, table: exp.Table, dialect: Dialect) -> Name:
    """The name of a change's target, which is a table unless the change says otherwise."""
    kind = change.args.get("kind") or "table"
    return name_of(table, dialect, "routine" if kind in ("FUNCTION", "PROCEDURE") else str(kind).lower())


def _written(change: exp.Expr, table: exp.Table, dialect: Dialect) -> list[Name]:
    """The columns that an UPDATE sets, or else the change's whole target."""
    name = _object(change, table, dialect)
    pairs = change.expressions if isinstance(change, exp.Update) else []
    columns = [list(pair.this.find_all(exp.Column)) if isinstance(pair, exp.EQ) else [] for pair in pairs]
    if not columns or not all(columns) or any(column.table for each in columns for column in each):
        return [name]
    return [name.column(spelling(column.this, dialect)) for each in columns for column in each]


def _changes(targets: list[tuple[exp.Expr, exp.Table]], read: list[exp.Table], dialect: Dialect) -> Changes:
    """What these changes do to their targets, given the tables that the statement reads."""
    reads = [name_of(table, dialect) for table in read]
    found, fills, deletes = Changes(), list[Name](), list[Name]()
    for change, table in targets:
        name, conditional = _object(change, table, dialect), bool(change.args.get("exists"))
        if isinstance(change, exp.Create | exp.Into) and name.kind != "index":
            is_part = change.find(exp.PartitionedOfProperty, exp.InheritsProperty)  # It gets another's rows.
            temporary = bool(change.args.get("temporary") or change.find(exp.TemporaryProperty))
            found = Changes(creates=() if is_part else (name,), conditional=conditional, temporary=temporary)
            if isinstance(change, exp.Into) or change.expression:
                fills.append(name)
        elif isinstance(change, exp.Drop) and not isinstance(change.parent, exp.Alter):
            found = replace(found, drops=(*found.drops, name), conditional=conditional)
        elif isinstance(change, exp.Alter) and table is change.this:
            found = _altered(change, name, dialect)
        elif isinstance(change, exp.Insert | exp.Update | exp.Merge):
            fills += _written(change, table, dialect)
        if isinstance(change, exp.Update):
            reads.append(name)
        elif isinstance(change, exp.Delete | exp.Merge):
            deletes.append(name)
    if found.renames:  # The new name is no table yet.
        reads = []
    return replace(found, reads=tuple(reads), fills=tuple(fills), deletes=tuple(deletes))


def _altered(change: exp.Alter, name: Name, dialect: Dialect) -> Changes:
    """What an ALTER does to the object of this name, and to its columns."""

    def column(node: exp.Expr) -> Name:
        return name.column(spelling(node.this, dialect))

    renames = [(name, name_of(each.this, dialect, name.kind)) for each in change.find_all(exp.AlterRename)]
    renames += [(column(each.this), column(each.args["to"])) for each in change.find_all(exp.RenameColumn)]
    added = [each for each in change.actions if isinstance(each, exp.ColumnDef)]
    dropped = [each for each in change.find_all(exp.Drop) if each.args.get("kind") == "COLUMN"]
    referred = [table for each in change.find_all(exp.Reference) for table in each.find_all(exp.Table)]
    return Changes(
        creates=tuple(
            column(each) for each in added if not (each.args.get("exists") or change.args.get("exists"))
        ),
        drops=tuple(column(each) for action in dropped for each in action.find_all(exp.Column)),
        renames=tuple(renames),
        ties=(name, *(name_of(table, dialect) for table in referred)),
    )


def _indirect(tree: exp.Expr, dialect: Dialect) -> Iterator[str]:
    """The reasons why a statement may touch tables that it does not name."""
    if isinstance(tree, exp.Set | exp.Use) and not _HARMLESS_SETTINGS.fullmatch(tree.sql(dialect).lower()):
        yield "it changes a setting, which may change what names mean"
    if isinstance(tree, exp.Command | exp.Show) and _NAMES_OBJECT.search(tree.sql(dialect)):
        yield "it names a table or a file in a form that the guard does not read"
    for node in tree.walk():
        if isinstance(node, exp.Anonymous) and not isinstance(tree, exp.Pragma):
            if not is_builtin(node.name) or isinstance(node.parent, exp.Dot):
                yield f"the function `{node.name}` may read or write any table"
        elif isinstance(node, exp.ReadCSV | exp.ReadParquet):
            yield "it reads a file"
        elif isinstance(node, exp.Identifier | exp.Literal) and UNKNOWN in node.name:
            yield "the shell fills in a part of it"
        elif isinstance(node, exp.Table) and not isinstance(node.this, exp.Identifier | exp.Func | None):
            yield "it computes the name of a table"
        elif node.args.get("cascade") or node.args.get("option") == "CASCADE":
            yield "CASCADE reaches what depends on the tables that it names"


def _problems(tree: exp.Expr, dialect: Dialect) -> Iterator[str]:
    """The reasons why what a statement does cannot be worked out."""
    if isinstance(tree, exp.Create) and tree.kind not in _PLAIN_OBJECTS:
        yield f"the guard cannot see what the new {str(tree.kind).lower()} will do"
    for node in tree.walk():
        if isinstance(node, exp.Command) and node is not tree:
            yield f"the guard cannot see what `{node.name.upper()}` does"
        elif isinstance(node, exp.Anonymous) and REACHES_OUT.fullmatch(node.name):
            yield f"`{node.name}` runs other SQL, or acts on the server or its files"
        elif isinstance(node, exp.SetItem) and node.text("kind").upper().startswith(("GLOBAL", "PERSIST")):
            yield SERVER_SETTING
        elif isinstance(node, tuple(_CHANGES)) and not (
            node.find_ancestor(exp.Alter, exp.When) or _named(node)
        ):
            yield "the guard cannot see what it changes"
        elif isinstance(node, exp.Alias | exp.TableAlias):
            # SQL Server needs no semicolon, and sqlglot takes the verb in `SELECT 1 DELETE FROM t` for an alias.
            alias = node.args.get("alias") or node.this
            if isinstance(alias, exp.Identifier) and not alias.quoted and alias.name.lower() in _VERBS:
                yield f"`{alias.name}` may begin another statement"
