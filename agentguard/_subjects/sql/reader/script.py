"""Splits SQL text into statements, in its dialect or in each that it may be in."""

import logging
import re
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import replace
from functools import cache, partial

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType

from agentguard._core.recent import text_cache
from agentguard._subjects.sql.reader.blocks import OpaqueError, statements_in
from agentguard._subjects.sql.reader.changes import ANY, UNKNOWN, Changes, name_of, spelling
from agentguard._subjects.sql.reader.forms import (
    outlined,
    read_action,
    read_outline,
    read_transaction,
    table_in,
    with_calls_checked,
)
from agentguard._subjects.sql.reader.source import NAME, Source, tokenize
from agentguard._subjects.sql.reader.statements import SERVER_SETTING, Statement, describe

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
_ROUTINE = re.compile(
    rf"do (?=')|do language |create (?:or replace )?(?:function|procedure) (?P<table>{NAME}) \(_*\)"
)
_TRIGGER = re.compile(
    rf"create (?:or replace )?(?:temp |temporary |constraint )?trigger (?:(?!\bbegin\b).)*? on (?P<table>{NAME}) "
)
_INLINE_BODY = re.compile(r"(?<![\w.])begin (?:atomic|select|insert|update|delete|replace|with|return)\b")
"""The start of a body that is no string, so that its semicolons do not end the statement."""
_QUOTED_BODY = re.compile(r"(?:^do(?: language \S+)?| as) (?P<body>')(?! ['\,])")
_LANGUAGE = re.compile(r" language (?P<name>\S+)")
_TRIGGER_CALL = re.compile(rf" execute (?:function|procedure) {NAME} \(_*\)$")
_RUN = re.compile(rf"(?P<verb>call|execute) (?P<table>{NAME})(?P<arguments> \(_*\))?")
_HOLDS_QUERY = re.compile(
    rf"prepare (?P<table>{NAME})(?: \(_*\))? as |declare {NAME} [a-z ]*?cursor [a-z ]*?for "
)
_ALTER_TABLE = re.compile(rf"alter table (?:if exists )?(?:only )?(?P<table>{NAME}) ")
_CURRENT_ROW = re.compile(rf" where current of {NAME}$")
_SEARCH_PATH = re.compile(rf"set (?:session )?search_path (?:to|=) (?P<table>{NAME})(?: , .*)?")
_MOVES_NAMES = re.compile(
    r"(?i)\A(?:use|attach|set\s+schema)\b|(?:\Aset\b|\Areset\b|set_config)[\w\s('\"]*search_path"
)
_MAX_DEPTH = 4
_TOO_DEEP = "it is nested too deeply"
_SETTLED = (_TOO_DEEP, SERVER_SETTING)
"""The problems that no other dialect's reading takes away."""
_OUTLINE = {TokenType.VALUES: "V", TokenType.L_PAREN: "(", TokenType.R_PAREN: ")", TokenType.COMMA: ","}
_OUTLINE |= {TokenType[name]: "0" for name in ("NUMBER", "STRING", "NULL", "TRUE", "FALSE", "DASH")}
_PLAIN_ROWS = re.compile(r"V\([0,]*\)((?:,\([0,]*\))+)")
_reading = ContextVar("reading", default=False)
# sqlglot logs each statement that it does not know, with whatever secret is in it.
logging.getLogger("sqlglot").addFilter(lambda _: not _reading.get())


@text_cache(64)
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
    """Read in the dialect that fits best, and add what other common dialects would find in the same text."""
    read_as = cache(partial(_read, text))
    chosen = _best_reading(map(read_as, (*_COMMON, *_RARER))) or read_as(_COMMON[0])
    if not _DIALECTS_DIFFER.search(text):
        return chosen
    has_body, known = any(each.in_body for each in chosen), set(chosen)
    wiped = {name for each in chosen for name in each.destroys | each.unbounded}
    found = []
    for other in map(read_as, _COMMON):
        if has_body:  # The others cut a body at its semicolons, and can run none of it.
            found += [each for each in other if not each.destroys | each.unbounded <= wiped]
        else:
            found += [
                each for each in other if not (each.problem or each.outlined) or len(other) > len(chosen)
            ]
    return chosen + [replace(each, changes=Changes()) for each in dict.fromkeys(found) if each not in known]


def _best_reading(readings: Iterator[list[Statement]]) -> list[Statement] | None:
    """The first reading that parses whole, finds a body or has a settled problem, or else the first that is understood."""
    best = None
    for reading in readings:
        is_understood = not any(each.problem for each in reading)
        is_settled = any(each.in_body or each.problem in _SETTLED for each in reading)
        if is_settled or (is_understood and not any(each.outlined for each in reading)):
            return reading
        if is_understood and best is None:
            best = reading
    return best


def _read(text: str, name: str, depth: int = 0) -> list[Statement]:
    """The statements of the text in the dialect `name`. `depth` counts the statements that it stands in."""
    if depth > _MAX_DEPTH:
        return [_unreadable(_TOO_DEEP)]
    reader = _Reader(name, depth)
    try:
        return [each for part in _split(tokenize(text, reader.dialect)) for each in reader.statement(part)]
    except SqlglotError:
        return [_unreadable("a quote or a comment in it is not closed")]


def _split(source: Source) -> Iterator[Source]:
    """The text of each statement. One with a body between BEGIN and END keeps the semicolons in it."""
    start = at = 0
    for piece in source.outline.split(";"):
        end = at + len(piece)
        if at == start:
            is_open = piece.lstrip().startswith("create") and _has_inline_body(source.cut(start, end))
        at = end + 1
        if not is_open or piece.strip() == "end" or at > len(source.outline):
            if (part := source.cut(start, end)).tokens:
                yield part
            start = at


def _has_inline_body(source: Source) -> bool:
    top = source.top_level()
    return bool((_TRIGGER.match(top) or _ROUTINE.match(top)) and _INLINE_BODY.search(top))


class _Reader:
    """Reads single statements in one dialect."""

    def __init__(self, name: str, depth: int) -> None:
        self.dialect = Dialect.get_or_raise(name)
        self._read = partial(_read, name=name, depth=depth + 1)

    def statement(self, source: Source) -> list[Statement]:
        """What one statement does, followed by the statements inside it."""
        if transaction := read_transaction(source):
            return [transaction]
        top = source.top_level()
        if match := _ROUTINE.match(top) or _TRIGGER.match(top):
            return self._with_body(source, match)
        if match := _HOLDS_QUERY.match(top):
            inner = self._read(source.cut(match.end()).text)
            return [self._definition(source, match), *(replace(each, deferred=True) for each in inner)]
        if (match := _RUN.fullmatch(top)) and (table := table_in(source, match)):
            problem = f"the guard cannot see what `{match['verb'].upper()}` does"
            call = Statement(
                "unknown", problem=problem, changes=Changes(calls=name_of(table, self.dialect, "routine"))
            )
            return [
                call,
                *(
                    self._read(f"SELECT f{source.group(match, 'arguments').text}")
                    if match["arguments"]
                    else ()
                ),
            ]
        if match := _CURRENT_ROW.search(top):
            return self._read(f"{source.cut(0, match.start()).text} WHERE current_of_cursor")
        found = self._parse(source)
        if len(found) == 1 and found[0].problem and found[0].kind in ("unknown", "create", "alter", "drop"):
            found = self._from_outline(source, found[0]) or found
        return [self._with_search_path(each, source) for each in found]

    def _parse(self, source: Source) -> list[Statement]:
        """The statement as sqlglot parses it. An EXPLAIN gives the statement inside it."""
        tokens, text = source.tokens, source.whole
        try:
            if tokens[0].token_type in self.dialect.tokenizer_class.COMMANDS:
                tokens, text = self.dialect.tokenize(source.text), source.text
            tree = self.dialect.parser().parse(_without_plain_rows(tokens), text)[0]
            if isinstance(tree, exp.Command):
                verb, rest = tree.name.lower(), tree.text("expression")
                if _WRAPPED_AGAIN.search(rest):
                    return [_unreadable(_TOO_DEEP)]
                if verb == "explain" and (options := _EXPLAIN.match(rest)):  # With ANALYZE, it runs.
                    explained = self._read(rest[options.end() :])
                    return explained if "analy" in options[0].lower() else [s.planned() for s in explained]
                if verb == "replace":
                    return self._read(f"INSERT {rest}")
            return [describe(tree, self.dialect)] if tree else []
        except ParseError as error:
            if isinstance(error.__context__, RecursionError):
                return [_unreadable(_TOO_DEEP)]
            where = error.errors[0] if error.errors else {}
            return [_unreadable(f"it does not parse near `{where.get('highlight') or tokens[0].text}`")]
        except RecursionError:
            return [_unreadable(_TOO_DEEP)]
        except Exception:  # sqlglot also raises built-in errors on text that it does not expect.
            return [_unreadable("it does not parse")]

    def _from_outline(self, source: Source, parsed: Statement) -> list[Statement]:
        """A statement that sqlglot could not make out, if its form is a known one."""
        if parsed.problem == _TOO_DEEP:
            return []
        match = _ALTER_TABLE.match(source.top_level())
        if not (match and (table := table_in(source, match))):
            return [statement] if (statement := read_outline(source, self.dialect)) else []
        head, actions = source.cut(0, match.end()).text, list(source.cut(match.end()).split(","))
        if len(actions) > 1:
            return [each for action in actions for each in self._read(f"{head} {action.text}")]
        return [statement] if (statement := read_action(actions[0], table, self.dialect)) else []

    def _definition(self, source: Source, match: re.Match[str]) -> Statement:
        """The statement that defines a routine or a trigger, or that opens a block or a cursor."""
        table = table_in(source, match)
        if table is None:
            return outlined("select")
        if match.re is _TRIGGER:
            return outlined("create", table)
        return replace(
            outlined("create"), changes=Changes(creates=(name_of(table, self.dialect, "routine"),))
        )

    def _with_body(self, source: Source, match: re.Match[str]) -> list[Statement]:
        """A block, a routine or a trigger, followed by the statements of its body."""
        definition, top = with_calls_checked(self._definition(source, match), source), match.string
        if match.re is _TRIGGER and _TRIGGER_CALL.search(top) and ";" not in top:
            return [definition]
        if (language := _LANGUAGE.search(top)) and not _is_readable(source.group(language, "name")):
            return [_unreadable("its body is in a language that the guard does not read")]
        if inline := _INLINE_BODY.search(top) or re.search(r"(?<= )return ", top):
            body = source.cut(inline.start())
        elif quoted := _QUOTED_BODY.search(top):
            body = tokenize(source.group(quoted, "body").tokens[0].text, self.dialect)
        else:
            return [_unreadable("the guard cannot find its body")]
        inner: list[Statement] = []
        try:
            for text, is_sure in statements_in(body):
                inner += [replace(each, sure=each.sure and is_sure) for each in self._read(text)]
        except OpaqueError:
            inner.append(_unreadable("`EXECUTE` runs text that is built when it runs"))
        is_deferred = definition.kind == "create"
        return [replace(definition, in_body=True), *(_in_body(each, is_deferred) for each in inner)]

    def _with_search_path(self, statement: Statement, source: Source) -> Statement:
        """The statement, with what it makes of plain names from now on."""
        if statement.kind not in ("set", "select") or not _MOVES_NAMES.search(source.text):
            return statement
        match = _SEARCH_PATH.fullmatch(source.outline)
        schema = table_in(source, match) if match else None
        path = spelling(schema.this, self.dialect) if schema else ""
        return replace(statement, changes=replace(statement.changes, search_path=path))


def _is_readable(language: Source) -> bool:
    return language.tokens[0].text.lower() in ("sql", "plpgsql")


def _in_body(statement: Statement, is_deferred: bool) -> Statement:
    """A statement as part of a body, where variables can carry any table's data into it."""
    changes = statement.changes
    if changes.fills:
        changes = replace(changes, reads=(*changes.reads, ANY))
    return replace(statement, changes=changes, in_body=True, deferred=statement.deferred or is_deferred)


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
