"""Whether an UPDATE or a DELETE reaches every row of its table.

A condition is read as a formula over its comparisons. It bounds nothing if it can be true of all rows at
once: whichever way the comparisons on the row come out, and with those on other things at their worst.
"""

from collections.abc import Iterator
from itertools import product
from typing import TypeAlias

from sqlglot import exp
from sqlglot.optimizer.simplify import simplify

_Formula: TypeAlias = "bool | tuple[str, bool] | _Junction"
"""A constant, a comparison and whether it must hold, or a junction."""

_OPPOSITES: dict[type[exp.Expr], type[exp.Expr]] = {exp.NEQ: exp.EQ, exp.LTE: exp.GT, exp.LT: exp.GTE}
_REFLEXIVE = (exp.EQ, exp.GTE, exp.NullSafeEQ, exp.Like, exp.ILike, exp.Is)
_KEYS = ("id", "rowid", "ctid")
_MAX_TWO_WAY = 8


class _Junction:
    """An AND or an OR of formulas."""

    def __init__(self, conjunction: bool, parts: list[_Formula]) -> None:
        self.combine = all if conjunction else any
        self.parts = parts


def is_unbounded(change: exp.Expr, table: exp.Table) -> bool:
    """Whether an UPDATE, a DELETE or a MERGE may change every row of `table`."""
    if isinstance(change, exp.Merge):
        whens = [when for when in change.find_all(exp.When) if when.args.get("matched")]
        if all(when.args.get("condition") for when in whens) or not change.args.get("on"):
            return False
    elif not isinstance(change, exp.Update | exp.Delete):
        return False
    if (limit := change.args.get("limit")) and limit.expression and limit.expression.is_int:
        return False
    joins = [j for j in change.find_all(exp.Join) if j.find_ancestor(exp.Select, exp.DML) is change]
    if any(join.args.get("using") and not join.side for join in joins):
        return False
    conditions = [n.args["on"] for n in [change, *joins] if n.args.get("on") and not n.args.get("side")]
    if where := change.args.get("where"):
        conditions.append(where.this)
    # `a LEFT JOIN b ON ... WHERE b.id IS NULL` picks rows of a by way of b.
    names = {table.alias_or_name.lower(), *(join.alias_or_name.lower() for join in joins if join.side)}
    formula = _Junction(True, [_formula(condition, True, table, names) for condition in conditions])
    comparisons = set(_comparisons(formula))
    two_way = [text for text, holds in comparisons if holds and (text, False) in comparisons][:_MAX_TWO_WAY]
    outcomes = product((True, False), repeat=len(two_way))
    return all(_holds(formula, dict(zip(two_way, outcome, strict=True))) for outcome in outcomes)


def _formula(node: exp.Expr, holds: bool, table: exp.Table, names: set[str]) -> _Formula:
    """The formula for a condition, or with `holds` false for its negation.

    `names` are those of the changed row.
    """
    while isinstance(node, exp.Paren):
        node = node.this
    if isinstance(node, exp.Not):
        return _formula(node.this, not holds, table, names)
    if isinstance(node, exp.And | exp.Or):
        parts = [_formula(part, holds, table, names) for part in node.flatten()]
        return _Junction(isinstance(node, exp.And) == holds, parts)
    if isinstance(node, exp.Is | exp.EQ) and isinstance(node.expression, exp.Boolean):
        agrees = node.expression.this != bool(node.args.get("negate"))
        return _formula(node.this, holds == agrees, table, names)
    if not any(_is_of_row(column, node, names) for column in node.find_all(exp.Column)):
        value = simplify(node.copy())
        return value.this == holds if isinstance(value, exp.Boolean) else value.sql() != "0" or not holds
    if opposite := _OPPOSITES.get(type(node)):
        node, holds = opposite(this=node.this.copy(), expression=node.expression.copy()), not holds
    if node.args.get("negate"):
        node, holds = type(node)(this=node.this.copy(), expression=node.expression.copy()), not holds
    always = _for_every_row(node, table)
    return (node.sql().lower(), holds) if always is None else always == holds


def _is_of_row(column: exp.Column, comparison: exp.Expr, names: set[str]) -> bool:
    """Whether a column in a comparison belongs to the row that is changed, and not to a subquery's table."""
    query: exp.Expr | None = column
    while query and query is not comparison and not isinstance(query, exp.Select):
        query = query.parent
    if not isinstance(query, exp.Select):
        return not column.table or column.table.lower() in names
    inner = {table.alias_or_name.lower() for table in query.find_all(exp.Table)}
    return column.table.lower() in names - inner


def _for_every_row(node: exp.Expr, table: exp.Table) -> bool | None:
    """The answer of a comparison that does not depend on the row, although it names a column."""
    left, right = node.this, node.expression
    if isinstance(node, exp.In):
        query = node.args.get("query")
        whole = f"select {left.name} from {table.name}".lower()
        return (left in node.expressions or bool(query and query.unnest().sql().lower() == whole)) or None
    if not isinstance(node, exp.Binary):
        return None
    if left.unnest().sql().lower() == right.unnest().sql().lower():
        if isinstance(node, _REFLEXIVE):
            return True
        return False if isinstance(node, exp.GT) else None
    if isinstance(node, exp.Like | exp.ILike) and right.is_string and set(right.name) == {"%"}:
        return True
    own = isinstance(left, exp.Column) and left.table.lower() in ("", table.alias_or_name.lower())
    if own and left.name.lower() in _KEYS:  # A key is a positive number.
        if isinstance(node, exp.Is) and isinstance(right, exp.Null):
            return False
        if right.is_number and right.to_py() <= int(isinstance(node, exp.GTE)):
            return isinstance(node, exp.GT | exp.GTE) if isinstance(node, exp.Predicate) else None
    return None


def _comparisons(formula: _Formula) -> Iterator[tuple[str, bool]]:
    """Each comparison in the formula, and whether it must hold."""
    if isinstance(formula, _Junction):
        for part in formula.parts:
            yield from _comparisons(part)
    elif isinstance(formula, tuple):
        yield formula


def _holds(formula: _Formula, outcome: dict[str, bool]) -> bool:
    """Whether the formula is true when its comparisons come out as in `outcome`.

    A comparison that is not in `outcome` goes against the formula, as it does for some row.
    """
    if isinstance(formula, _Junction):
        return formula.combine(_holds(part, outcome) for part in formula.parts)
    return formula if isinstance(formula, bool) else outcome.get(formula[0]) == formula[1]
