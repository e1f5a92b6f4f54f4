"""What counts as a secret: a value under a telling name, or one with the shape of a credential."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from agentguard._core import Call, Json, JsonObject
from agentguard._core.data import MASK_MARK

_NAME = re.compile(
    r"(?:^|_)(?:[a-z]*passw(?:or)?ds?|pass(?:phrase|code)?|pwd|secrets?|credentials?|authorization|cookies?|token|cvv|cvc|ssn"
    r"|(?:api|access|private|secret|signing|encryption|license)_?keys?|(?:card|security)_(?:number|code))"
    r"(?:_(?:value|hash|string))?$"
)
_NOT_SECRET = re.compile(
    r"(?:page|next|continuation|cursor|sync|pagination|boarding|first|second)_(?:token|pass)$"
)
_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[^-]{1,20000}(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?"
    r"|\b(?:(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[\w-]{35}|(?:gh[pousr]|github_pat|hf|npm)_\w{20,255}"
    r"|(?:sk|glpat|pypi|xox[abprs])-[\w-]{16,400}|[sr]k_(?:live|test)_\w{10,255}"
    r"|eyJ[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{8,2000})"
    r"|://[^\s/:@]{0,100}:(?P<url>[^\s/@]{1,500})@"
    r"|\b(?:Bearer|Basic) (?P<header>(?=[\w.~+/=-]{0,40}[\d=])[\w.~+/=-]{8,4000})"
)
_LABEL = re.compile(r"(?i)(?:pass|pwd|secret|credential|token|key|cookie|cvv|cvc|ssn|number|code)\w{0,12}")
_LABEL_START = re.compile(r"(?:(?:api|access|private|secret|card|security) )?[\w-]{0,40}\Z", re.IGNORECASE)
_VALUE = re.compile(
    r"""\\?["']?(?:\ ?[:=]\ ?|\ is:?\ |(?P<flag>\ ))
    (?:\\?"(?P<double>[^"\\\n]{1,4000})|'(?P<single>[^'\n]{1,4000})|(?P<bare>[^\s"'\\,;&(){}\[\]<>]{4,4000}))""",
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"(?i)(?:[a-z]+[-_])?(?:your|my(?=.*here$)|insert|replace)[-_ ][a-z_ -]+|redacted|placeholder|todo|[x*.]+"
    r"|<[^<>]+>|\$?\{\{? ?[a-z_][\w.]* ?\}\}?|(?-i:\$[A-Z_]+)|%(?:\(\w+\))?s"
)
_EXPRESSION = re.compile(
    r"""[A-Za-z_]\w*(?:\.\w+)*[(\[](?:\\?["')\n]|[A-Za-z_]+[\])\[,.=](?!\w{0,9}\d))"""
    r"|(?:self|cls|os|args|settings|config|process\.env)\.[A-Za-z_]"
)
_COLLECTION = re.compile(r"(?i)(?:secret|password|key|cookie)s$")


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name[-80:]).lower()
    return bool(_NAME.search(words)) and not _NOT_SECRET.search(words)


def fields_of(record: JsonObject, label: str) -> Iterator[tuple[str, Json, str]]:
    """Each field, with the secret's name under which it stands, or "". `label` is that of the record itself.

    In a collection such as `secrets` all text is secret. Any other record that has a secret's name holds it
    as `value`, and its other fields, such as an expiry, are for rules to read.
    """
    in_collection = label and _COLLECTION.search(label)
    for key, child in record.items():
        if is_secret_name(key) or (in_collection and isinstance(child, str)):
            yield key, child, key
        elif key in ("value", "Value"):
            name = str(record.get("name") or record.get("key") or record.get("Name"))
            yield key, child, key if label or is_secret_name(name) else ""
        else:
            yield key, child, ""


def secrets_in(value: Json, label: str = "") -> Iterator[str]:
    """Every secret inside `value`. `label` is the secret's name under which it stands."""
    if isinstance(value, dict):
        for _, child, name in fields_of(value, label):
            yield from secrets_in(child, name)
    elif isinstance(value, list):
        for child in value:
            yield from secrets_in(child, label and "value")
    elif label and value not in ("", None) and not isinstance(value, bool):
        yield str(value)
    elif isinstance(value, str):
        yield from (secret for secret in _in_text(value) if MASK_MARK not in secret)


def asked_for(call: Call, result: Callable[[], Json]) -> Iterator[str]:
    """The answer of a call such as `get_secret()` or `get_env("DB_PASSWORD")`, which has no name of its own."""
    names = (call.tool, *(each for each in call.args.values() if isinstance(each, str) and len(each) < 200))
    if any(map(is_secret_name, names)):
        value = data.get("value") if isinstance(data := result(), dict) else data
        if isinstance(value, str) and " " not in value:
            yield value


def _in_text(text: str) -> Iterator[str]:
    for match in _SHAPES.finditer(text):
        yield match["url"] or match["header"] or match[0]
    for label in _LABEL.finditer(text):
        if not (found := _VALUE.match(text, label.end())):
            continue
        before = _LABEL_START.search(text[max(0, label.start() - 48) : label.start()])
        name = (before[0] if before else "") + label[0]
        if not is_secret_name(name) or (found["flag"] and not name.startswith("--")):
            continue
        bare = (found["bare"] or "").rstrip(".")
        is_word = " is" in found[0] and bare.isalpha()  # "The password is wrong."
        is_code = bare and (
            bare.startswith("$")
            or bare.lower() in ("null", "none", "true", "false")
            or (bare == name and "_" in name)  # api_key=api_key
            or _EXPRESSION.match(text, found.start("bare"), found.start("bare") + 200)
        )
        secret = found["double"] or found["single"] or bare
        if not (is_word or is_code or _PLACEHOLDER.fullmatch(secret[:200])):
            yield secret
