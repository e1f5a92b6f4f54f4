"""Backslash escapes, as `$'...'`, `echo -e` and `printf` read them."""

import re
import sys

_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_NOT_OCTAL = r"x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|."
_ESCAPE = re.compile(rf"\\([0-7]{{1,3}}|{_NOT_OCTAL})", re.DOTALL)
_ECHO_ESCAPE = re.compile(rf"\\(0?[0-7]{{1,3}}|{_NOT_OCTAL})", re.DOTALL)


def unescape(text: str, echo: bool = False) -> str:
    """`echo` allows a zero before the three digits of an octal escape."""
    return (_ECHO_ESCAPE if echo else _ESCAPE).sub(_character, text)


def _character(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567":
        return chr(int(code, 8) % 256)
    if len(code) > 1:
        return chr(min(int(code[1:], 16), sys.maxunicode))
    return _LETTERS.get(code, match[0])
