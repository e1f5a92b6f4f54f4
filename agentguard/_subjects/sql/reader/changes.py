"""What a statement does to a database's objects, in the detail that it takes to tell who made each."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from sqlglot import Dialect, exp

UNKNOWN = "__unknown__"
"""What stands for a part of the text that a shell or a block fills in."""


class Name(NamedTuple):
    """An object's name, in the case in which the database keeps it."""

    kind: str
    """`table`, also for a schema or a column of one, or else `view`, `type`, `routine` and so on."""
    schema: str
    """Empty where the statement leaves it to the search path."""
    path: tuple[str, ...]
    """Nothing for a schema, and two parts for a column."""

    @property
    def is_known(self) -> bool:
        return UNKNOWN not in ".".join([self.schema, *self.path]).lower()

    def column(self, name: str) -> "Name":
        return self._replace(path=(*self.path, name))

    def contains(self, other: "Name") -> bool:
        """Whether the other is this object or inside it."""
        if other.path[: len(self.path)] != self.path:
            return False
        return self.schema == other.schema and (self.kind == other.kind or not self.path)


ANY = Name("any", "", ())
"""What a statement reads if that cannot be told."""


@dataclass(frozen=True, slots=True)
class Changes:
    """The objects that one statement makes, fills, renames and removes."""

    creates: tuple[Name, ...] = ()
    drops: tuple[Name, ...] = ()
    conditional: bool = False
    """It has `IF EXISTS` or `IF NOT EXISTS`."""
    temporary: bool = False
    renames: tuple[tuple[Name, Name], ...] = ()
    reads: tuple[Name, ...] = ()
    fills: tuple[Name, ...] = ()
    """The tables and columns into which it may put what it reads."""
    deletes: tuple[Name, ...] = ()
    """The tables from which it deletes rows."""
    wipes: tuple[tuple[str, Name], ...] = ()
    """The objects that it discards or overwrites whole, each after the name by which `Statement` lists it."""
    ties: tuple[Name, ...] = ()
    """A table, and then those whose rows it comes to depend on, as by a foreign key."""
    calls: Name | None = None
    """The procedure or the prepared statement that it runs."""
    transaction: tuple[Literal["begin", "commit", "rollback", "savepoint"], str] | None = None
    """What it does to the transaction, and the savepoint that it names."""
    search_path: str | None = None
    """The schema in which plain names are sought from now on, or "" if that is not known."""


def name_of(table: exp.Table, dialect: Dialect, kind: str = "table") -> Name:
    """The name of an object of this kind."""
    parts = [spelling(part, dialect) for part in table.parts]
    if kind == "schema":
        return Name("table", ".".join(parts), ())
    return Name(kind, ".".join(parts[:-1]), tuple(parts[-1:]))


def spelling(identifier: exp.Expr, dialect: Dialect) -> str:
    """An identifier as the database keeps it: to PostgreSQL, `"Users"` is not `users`."""
    return dialect.normalize_identifier(identifier.copy()).name
