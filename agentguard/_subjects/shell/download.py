"""`shell.download`: text from another machine is run."""

import re
from collections.abc import Iterator

from agentguard._core.text import excerpt
from agentguard._subjects.shell.reader import Code, Command, Script, Word
from agentguard._subjects.shell.reader.interpreters import SHELLS, is_python
from agentguard._subjects.shell.reader.model import origins_of
from agentguard._subjects.shell.reader.network import socket_host
from agentguard._subjects.shell.reader.options import names, split

_EVALUATES = re.compile(
    r"(?<![\w.])(exec|eval|Function|system)(\s*\(| [$<@]| (get|join|STDIN|URI|Net))"
    r"|\b(os\.system|pty\.spawn|os\.dup2)\("
)
_FETCHES = re.compile(
    r"urlopen|(requests|httpx|https?)\.get\(|\bfetch\(|LWP::|Net::HTTP|open-uri|file_get_contents\(.http"
    r"|socket\.socket|TCPSocket|fsockopen|use Socket"
)
_POWERSHELL = re.compile(r"\b(iex|invoke-expression)\b", re.IGNORECASE)
_RUN_LATER = re.compile(r"/\.(bash|z|)(rc|_?profile|_?login|shrc|shenv)$|^/etc/(cron|profile)|/\.git/hooks/")
_SOCKETS = names("nc ncat netcat socat")
_MAX_ONE_LINER = 2000


def harms(script: Script) -> Iterator[tuple[Command, str]]:
    """Each command that runs downloaded text, now or later, with the words that say so."""
    for code in script.code:
        if not code.runs:
            continue
        if host := _downloaded_from(code.content):
            yield code.command, _advice(host)
        elif _evaluates_download(code):
            yield code.command, _advice(_downloaded_from(code.command.stdin) or "another machine")
    named = {code.command for code in script.code if _downloaded_from(code.content)}
    for command in script.commands:
        if command.parent not in named and (host := run_by(command)):
            yield command, _advice(host)
    for change in script.changes:
        if _RUN_LATER.search(change.path) and (host := _downloaded_from(change.content)):
            yield change.command, _advice(host)


def _advice(host: str) -> str:
    return f"runs what it gets from {excerpt(host)}, which nobody has reviewed. Use a package instead."


def _downloaded_from(word: Word | None) -> str | None:
    """The host that some of the word came from, if any."""
    hosts = [origin.name for origin in origins_of([word]) if origin.kind == "download"]
    return min(hosts, default=None)


def _evaluates_download(code: Code) -> bool:
    """Whether a one-line program evaluates what it fetches.

    A longer one is for the checks on its own language.
    """
    if code.path or code.language in ("shell", "sql") or len(code.text) > _MAX_ONE_LINER:
        return False
    fetches = _downloaded_from(code.command.stdin) or _FETCHES.search(code.text)
    return bool(fetches and _EVALUATES.search(code.text))


def run_by(command: Command) -> str | None:
    """The machine whose text a command runs without handing it to an interpreter that the reader follows."""
    program, texts = command.program, [word.text for word in command.args]
    if command.argv and not command.argv[0].known:
        return _downloaded_from(command.argv[0])
    if program == "crontab" or (program == "make" and {"-", "-f-", "/dev/stdin"}.intersection(texts)):
        return _downloaded_from(command.stdin)
    if program in SHELLS or program == "exec":
        return next(filter(None, (socket_host(each.target.text) for each in command.redirects)), None)
    if program in _SOCKETS:
        serves = split(command.args).has("-e", "-c", "--exec", "--sh-exec") and program != "socat"
        return "a socket" if serves or any(re.match("(?i)exec:|system:", text) for text in texts) else None
    if program in ("pwsh", "powershell") and _POWERSHELL.search(line := " ".join(texts)) and "://" in line:
        return "another machine"
    if program in ("deno", "bun") or is_python(program):
        operands = [text for text in split(command.args).texts if text != "run"]
        return operands[0] if operands and operands[0].startswith(("http://", "https://")) else None
    return None
