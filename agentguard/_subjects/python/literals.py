"""Secrets that are written into Python."""

import ast
import re
from collections.abc import Iterator

from agentguard._core.secrets.detection import is_secret, is_secret_name, secrets_in
from agentguard._core.secrets.values import is_example, is_provider_key
from agentguard._core.text import words
from agentguard._subjects.python.calls import Flaw
from agentguard._subjects.python.parsing import MASKED
from agentguard._subjects.python.program import Program

_REFERENCE = re.compile(
    r"[A-Z]+(?:_[A-Z]+)+|(?:~|\.{0,2})(?:/[\w.-]+)+/?|https?://[^@]*|.*\s.*\s.*|.*[:?]\s*", re.DOTALL
)
"""The name of a variable, a path, an address, a sentence or a prompt."""
_LOOSE_NAMES = frozenset({"token", "cookie", "cookies", "credential", "credentials", "authorization", "pass"})
"""Names that parsers and tests also use, so that the value must look like a secret too."""
_DEFAULTING = ("getenv", "get", "setdefault")


def hard_coded_secrets(program: Program) -> Iterator[Flaw]:
    """A flaw for each literal that is a secret by its name or its shape."""
    for node in program.nodes:
        if not isinstance(node, ast.Constant) or not isinstance(node.value, str | bytes):
            continue
        text = node.value if isinstance(node.value, str) else node.value.decode("latin-1")
        if len(text) < 4:
            continue
        labels = list(_labels(program, node))
        name = next(filter(is_secret_name, labels), None)
        if name and _could_be_secret(name, text):
            yield Flaw("secret", node.lineno, name, text)
            continue
        is_labelled = any(is_secret(label, text) and _could_be_secret(label, text) for label in labels)
        if is_labelled or (len(text) >= len(MASKED) and _holds_credential(text, program.parents[node])):
            yield Flaw("secret", node.lineno, "a string", text)


def _labels(program: Program, node: ast.expr) -> Iterator[str]:
    """The names under which a literal stands."""
    match parent := program.parents[node]:
        case ast.Assign(targets):
            yield from map(_name, targets)
        case ast.AnnAssign(target) | ast.NamedExpr(target):
            yield _name(target)
        case ast.keyword(str(name)):
            yield name
        case ast.Dict(keys, values) if node in values[:1000]:
            key = keys[values.index(node)]
            yield (key and program.text(key)) or ""
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]):
            yield _name(right if left is node else left)
        case ast.arguments(positional_only, positional, _, keyword_only, keyword_defaults, _, defaults):
            pairs = [*zip(reversed(positional_only + positional), reversed(defaults), strict=False)]
            given = [*pairs, *zip(keyword_only, keyword_defaults, strict=True)]
            yield from (parameter.arg for parameter, default in given if default is node)
        case ast.Call(function, [key, default]) if default is node:
            if _name(function) in _DEFAULTING and isinstance(key, ast.Constant):
                yield _name(key)
            elif _name(function) == "login" or _name(function).endswith("Auth"):
                yield "password"
        case ast.Tuple([_, second]) if second is node and "auth" in _labels(program, parent):
            yield "password"
        case ast.Tuple(items) if len(items) < 10 and isinstance(whole := program.parents[parent], ast.Assign):
            targets = getattr(whole.targets[0], "elts", [])
            yield from (_name(target) for target, item in zip(targets, items, strict=False) if item is node)
        case ast.BoolOp() | ast.IfExp():
            yield from _labels(program, parent)
        case ast.Attribute(_, "encode") if isinstance(call := program.parents[parent], ast.Call):
            yield from _labels(program, call)


def _name(node: ast.expr | None) -> str:
    """The name of a variable, an attribute or a literal key, or ""."""
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.Constant(str(name)):
            return name
        case ast.Subscript(_, key) if isinstance(key, ast.Constant):
            return _name(key)
    return ""


def _could_be_secret(name: str, text: str) -> bool:
    """Whether a literal under a secret's name is a real value, and no example, reference or field name."""
    if is_example(text) or _REFERENCE.fullmatch(text):
        return False
    if MASKED in text or any(char.isdigit() for char in text):
        return len(text) >= 6 or words(name)[-1] not in _LOOSE_NAMES
    label, value = words(name), words(text)
    if (name.isupper() and value == label) or (len(value) > 1 and set(value) <= {"x", *label}):
        return False  # `API_KEY = "api_key"` names a field.
    return label[-1] not in _LOOSE_NAMES or (len(text) >= 12 and len(label) > 1)


def _holds_credential(text: str, parent: ast.AST) -> bool:
    """Whether the text has the shape of a provider's key, or is an address with a password."""
    if MASKED in text:
        return not isinstance(parent, ast.Expr)
    for secret in secrets_in(text):
        placed = f":{secret}@" in text or f"Bearer {secret}" in text or f"Password={secret};" in text
        example = isinstance(parent, ast.Expr) or secret.lower() in ("password", "pass", "passwd", "pwd")
        if (is_provider_key(secret) or (placed and not example)) and not is_example(secret):
            return True
    return False
