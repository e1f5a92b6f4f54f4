"""The SQL statements inside a `DO` block, or the body of a function or a trigger."""

import re
from collections.abc import Iterator

from agentguard._subjects.sql.reader.changes import UNKNOWN
from agentguard._subjects.sql.reader.source import NAME, Source

_CONTROL = re.compile(
    r"(?:< < \w+ > >|(?P<declare>declare)|(?P<begin>begin(?: atomic)?)|exception|else|loop"
    r"|(?P<end>end(?: if| case| loop)?)(?: \w+)?$|(?:if|elsif|elseif|when|case) (?P<condition>.*?) then"
    r"|(?:while|foreach) (?P<range>.*?) loop|for [^;]{1,200}? in (?P<rows>.*?) loop)(?: |$)"
)
_OPENS_BRANCH = re.compile(r"(?:if|case|while|for|foreach|loop)\b")
_LEAVES = re.compile(r"(?:return|exit|continue)\b")
_HANDLER = re.compile(r"(?:;|\bbegin) exception when\b")
_CURSOR = re.compile(
    r"(?:(?:return query|open \S+ (?:(?:no )?scroll )?for)|\S+ .{0,200}?\bcursor\b.*? (?:for|is)) "
)
_STATEMENT = re.compile(r"(?:\( ?_*)?(?:select|with|insert|update|delete|merge|values|execute)\b")
_ONLY_COMPUTES = re.compile(
    r"(?:raise|assert|return|exit|continue|null|perform|get|open|fetch|move|close)\b"
    rf"|{NAME}(?: \[ [^]]* \])* :?= "
)
_VARIABLES = re.compile(
    rf"(?<!insert)(?<!merge)(?<!ignore)(?<!replace) into (?:strict )?{NAME}(?: , {NAME})*"
)
_EXECUTE = re.compile(r"execute (?P<text>.*?)(?P<rest> (?:into|using) .*)?")
_QUOTED = re.compile(r"quote_(?P<what>ident|literal|nullable) \(_*\)")
_PLACEHOLDER = re.compile(r"%(?:\d+\$)?(.)", re.DOTALL)
_MAX_CONTROLS = 30
_FILLED = {"I": UNKNOWN, "L": f"'{UNKNOWN}'", "%": "%"}


class OpaqueError(Exception):
    """A block runs SQL that cannot be worked out from its text."""


def statements_in(body: Source) -> Iterator[tuple[str, bool]]:
    """The text of each statement that a body may run, and whether it is sure to run if the body ends well.

    An expression is given as the SELECT of it. Raises `OpaqueError`.
    """
    may_skip = bool(_HANDLER.search(body.outline))
    declaring, depth = False, 0
    for piece in body.split(";"):
        for _ in range(_MAX_CONTROLS):  # What is left after more of them does not parse.
            if not (control := _CONTROL.match(piece.top_level())):
                break
            declaring = bool(control["declare"]) or (declaring and not control["begin"])
            if _OPENS_BRANCH.match(control[0]):
                depth += 1
            elif control["end"] not in (None, "end"):
                depth -= 1
            for part in ("condition", "range", "rows"):
                if control[part]:
                    yield from ((text, False) for text in _query_or_value(piece.group(control, part)))
            piece = piece.cut(control.end())
        if piece.tokens:
            is_sure = not may_skip and depth == 0
            yield from ((text, is_sure) for text in _statement(piece, declaring=declaring))
            may_skip = may_skip or bool(_LEAVES.match(piece.outline))


def _statement(piece: Source, *, declaring: bool) -> Iterator[str]:
    """The SQL in one declaration or statement of a body."""
    top = piece.top_level()
    if (declaring or top.startswith(("return", "open"))) and (cursor := _CURSOR.match(top)):
        yield from _query_or_value(piece.cut(cursor.end()))
    elif declaring or _ONLY_COMPUTES.match(top):
        yield from _value(piece)
    elif top.startswith("execute "):
        yield from _query_or_value(piece)
    elif variables := _VARIABLES.search(top):
        yield f"{piece.cut(0, variables.start()).text} {piece.cut(variables.end()).text}"
    else:
        yield piece.text


def _query_or_value(source: Source) -> Iterator[str]:
    if execute := _EXECUTE.fullmatch(source.top_level()):
        yield _built(source.group(execute, "text"))
        yield from _value(source)
    elif _STATEMENT.match(source.outline):
        yield source.text
    else:
        yield from _value(source)


def _value(source: Source) -> Iterator[str]:
    """A SELECT of each parenthesis in an expression, with the name before it. Nothing else in one can act."""
    for call in re.finditer(rf"(?:(?P<name>{NAME}) )?(?P<arguments>\(_*\))", source.top_level()):
        arguments = source.group(call, "arguments")
        is_query = _STATEMENT.match(arguments.outline, 2)
        yield f"SELECT {(arguments if is_query else source.cut(*call.span())).text}"


def _built(expression: Source) -> str:
    """The SQL that an `EXECUTE` builds, with `UNKNOWN` for each name or value that it quotes."""
    parts = []
    for part in expression.split("||"):
        top = part.top_level()
        if top == "'":
            parts.append(part.tokens[0].text)
        elif quoted := _QUOTED.fullmatch(top):
            parts.append(_FILLED["I" if quoted["what"] == "ident" else "L"])
        elif re.fullmatch(r"format \(_*\)", top) and re.match(r"format \( ' [,)]", part.outline):
            parts.append(_PLACEHOLDER.sub(_fill, part.tokens[2].text))
        else:
            raise OpaqueError
    return "".join(parts)


def _fill(placeholder: re.Match[str]) -> str:
    if placeholder[1] not in _FILLED:  # `%s` can stand for any SQL.
        raise OpaqueError
    return _FILLED[placeholder[1]]
