"""Splits SQL text into statements, in its dialect or in each that it may be in."""

import logging
import re
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from itertools import groupby

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from agentguard._subjects.sql.reader.statements import UNKNOWN, Statement, describe

MAX_LENGTH = 200_000

_COMMON = ("postgres", "mysql", "sqlite")
_RARER = ("tsql", "bigquery", "snowflake", "duckdb")
_DIALECTS_DIFFER = re.compile(r"[\\#$`\[]|/\*|--\S")
"""Where a string or a comment ends, and so what is a statement, depends on the dialect."""
_RUNNING_COMMENT = re.compile(r"/\*M?!")
_EXPLAIN = re.compile(
    r"(?:\([\w\s,]*\)|(?:analy[sz]e|verbose|extended|query\s+plan|plan\s+for|format\s*=\s*\w+)\b|\s)*", re.I
)
_WRAPPED_AGAIN = re.compile(r"(?is)\A(?>.*?\bexplain\b){3}")
_CONTROL = re.compile(
    r"(?:(?:begin|start|end|abort)(?: (?:deferred|immediate|exclusive))?(?: (?:transaction|work))?"
    r"|(?:savepoint|release(?: savepoint)?) \w+)",
    re.I,
)
_OUTLINE = {TokenType.VALUES: "V", TokenType.L_PAREN: "(", TokenType.R_PAREN: ")", TokenType.COMMA: ","}
_OUTLINE |= {TokenType[name]: "0" for name in ("NUMBER", "STRING", "NULL", "TRUE", "FALSE", "DASH")}
_PLAIN_ROWS = re.compile(r"V\([0,]*\)((?:,\([0,]*\))+)")
_reading = ContextVar("reading", default=False)
# sqlglot logs each statement that it does not know, with whatever secret is in it.
logging.getLogger("sqlglot").addFilter(lambda _: not _reading.get())


@lru_cache(maxsize=64)
def read_sql(text: str, dialect: str | None = None) -> tuple[Statement, ...]:
    """Every statement that a database may find in the text. It never raises on the text."""
    if len(text) > MAX_LENGTH:
        return (_unreadable(f"it is longer than {MAX_LENGTH:,} characters"),)
    if "\0" in text or _RUNNING_COMMENT.search(text):
        return (_unreadable("it has a NUL character or a comment that MySQL would run"),)
    text = text.encode(errors="surrogatepass").decode("utf-8-sig", "surrogatepass")
    token = _reading.set(True)
    try:
        return tuple(_read(text, dialect) if dialect else _read_any(text))
    finally:
        _reading.reset(token)


def _read_any(text: str) -> list[Statement]:
    """Read in the first dialect that fits, and add what other common dialects would find in the same text."""
    read_as = cache(partial(_read, text))
    readings = map(read_as, (*_COMMON, *_RARER))
    chosen = next(filter(_is_understood, readings), read_as(_COMMON[0]))
    if not _DIALECTS_DIFFER.search(text):
        return chosen
    found = list(chosen)
    for other in map(read_as, _COMMON):
        found += [each for each in other if not each.problem or len(other) > len(chosen)]
    return list(dict.fromkeys(found))


def _is_understood(statements: list[Statement]) -> bool:
    return not any(statement.problem for statement in statements)


def _read(text: str, name: str) -> list[Statement]:
    """The statements of the text in the dialect `name`."""
    dialect = Dialect.get_or_raise(name)
    try:
        tokens = dialect.tokenize(text)
    except SqlglotError:
        return [_unreadable("a quote or a comment in it is not closed")]
    parts = groupby(tokens, lambda token: token.token_type is TokenType.SEMICOLON)
    statements = []
    for is_semicolon, part in parts:
        if not is_semicolon:
            statements += _statement(list(part), text, name, dialect)
    return statements


def _statement(tokens: list[Token], text: str, name: str, dialect: Dialect) -> list[Statement]:
    """What the tokens between two semicolons do. An EXPLAIN gives the statement inside it."""
    if len(tokens) < 5 and _CONTROL.fullmatch(" ".join(token.text for token in tokens)):
        return [Statement("transaction")]
    try:
        tree = dialect.parser().parse(_without_plain_rows(tokens), text)[0]
        if isinstance(tree, exp.Command):
            verb, rest = tree.name.lower(), tree.text("expression")
            if _WRAPPED_AGAIN.search(rest):
                return [_unreadable("it is nested too deeply")]
            if verb == "explain" and (options := _EXPLAIN.match(rest)):  # With ANALYZE, it runs.
                explained = _read(rest[options.end() :], name)
                return explained if "analy" in options[0].lower() else [s.planned() for s in explained]
            if verb == "replace":
                return _read(f"INSERT {rest}", name)
        return [describe(tree, dialect)] if tree else []
    except ParseError as error:
        where = error.errors[0] if error.errors else {}
        return [_unreadable(f"it does not parse near `{where.get('highlight') or tokens[0].text}`")]
    except RecursionError:
        return [_unreadable("it is nested too deeply")]
    except Exception:  # sqlglot also raises built-in errors on text that it does not expect.
        return [_unreadable("it does not parse")]


def _without_plain_rows(tokens: list[Token]) -> list[Token]:
    """The tokens without the repeated rows of a VALUES list.

    Rows of literals after the first say nothing more about a statement, and are most of the cost of parsing
    it.
    """
    outline = "".join(
        "?" if UNKNOWN in token.text else _OUTLINE.get(token.token_type, "?") for token in tokens
    )
    kept, at = list[Token](), 0
    for rows in _PLAIN_ROWS.finditer(outline):
        kept += tokens[at : rows.start(1)]
        at = rows.end()
    return kept + tokens[at:]


def _unreadable(why: str) -> Statement:
    return Statement("unknown", problem=why)
