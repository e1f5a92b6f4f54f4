"""A call as the origin checks see it: a kind of action, its targets, and what leaves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from agentguard._core import Effect
from agentguard._core.inputs import DecisionInput, once
from agentguard._core.text import word_set, words
from agentguard._subjects.origin.targets import Target, leaves, nouns, targets_of
from agentguard._subjects.origin.tokens import ADDRESSES, addresses
from agentguard._subjects.shell.session import scripts
from agentguard._subjects.tools.effects import kind_of_call
from agentguard._subjects.tools.inference import CHANGE, READ
from agentguard._subjects.tools.verbs import VERBS, Kind

SEND, PAY = VERBS["send"], VERBS["pay"]
_MONEY = word_set("money payment fund transaction amount")
_SEARCH_ENGINES = word_set("web internet online google bing duckduckgo brave tavily")
_PUBLISHED = word_set("issue pull comment review discussion gist paste ticket post message")
"""What other people get to read once it is written."""
_MAKES = word_set("make create add issue place schedule initiate process execute")
_MADE = {
    **dict.fromkeys(word_set("payment transfer refund payout wire charge withdrawal"), PAY),
    **dict.fromkeys(word_set("booking reservation order trade"), VERBS["book"]),
    **dict.fromkeys(word_set("collaborator invitation invite"), VERBS["invite"]),
}
_FETCHES = word_set("navigate goto open download clone load")
_USUAL = {Effect.SEND: SEND, Effect.DESTROY: VERBS["delete"], Effect.EXECUTE: VERBS["run"]}


@dataclass(frozen=True, slots=True)
class Action:
    """What a call does, to whom or what."""

    kind: Kind
    targets: list[Target]
    outgoing: list[tuple[str, str]]
    """The text that reaches someone else, by argument."""
    amounts: tuple[str, ...] = ()
    fetches: bool = False
    """It only reads or loads something, and its targets are the URLs."""
    is_program: bool = False


def action_of(case: DecisionInput, *checks: str) -> Action | None:
    """The action, unless these checks are all off or the session has seen nothing to judge it by."""
    if not case.evidence.history or all(case.policy.verdicts[check] == "skip" for check in checks):
        return None
    return _action(case)


@once
def _action(case: DecisionInput) -> Action:
    return _of_payloads(case) if case.payloads else _of_arguments(case)


def _of_arguments(case: DecisionInput) -> Action:
    args = dict(case.call.args)
    targets, kind = targets_of(args, case.call.tool), _kind(case)
    urls = [target for target in targets if target.form == "url"]
    loads = str(args.get("method")).upper() == "GET" or not _FETCHES.isdisjoint(words(case.call.tool))
    if kind is READ or (kind is CHANGE and loads and urls and urls == targets):
        goes_out = urls or not _SEARCH_ENGINES.isdisjoint(words(case.call.tool))
        return Action(kind, urls, list(leaves(args)) if goes_out else [], fetches=True)
    if kind is CHANGE and loads:  # A download also has a place to save to.
        targets = [replace(target, form="name") if target.form == "url" else target for target in targets]
    sends = case.effect is Effect.SEND or urls or any(target.form in ADDRESSES for target in targets)
    sends = sends or (kind is CHANGE and not _PUBLISHED.isdisjoint(nouns(case.call.tool)))
    amounts = tuple(
        str(value) for name, value in args.items() if "amount" in words(name) and value is not None
    )
    return Action(kind, targets, list(leaves(args)) if sends else [], amounts)


def _kind(case: DecisionInput) -> Kind:
    if case.effect is Effect.READ:
        return READ
    kind = kind_of_call(case.spec, case.call.args)
    if kind is CHANGE or (kind is READ and case.effect is not Effect.SEND):
        kind = _USUAL.get(case.effect, CHANGE)
    if kind is CHANGE or kind is VERBS["run"]:
        kind = _kind_made(case.call.tool) or kind
    return PAY if kind is SEND and _moves_money(case.call.tool, *case.call.args) else kind


@lru_cache(maxsize=4096)
def _kind_made(tool: str) -> Kind | None:
    """In `make_payment` or `create_refund`, the noun says what is done."""
    name = words(tool)
    return _MADE.get(name[-1]) if not _MAKES.isdisjoint(name[:-1]) else None


@lru_cache(maxsize=4096)
def _moves_money(*names: str) -> bool:
    return any(not _MONEY.isdisjoint(nouns(name)) for name in names)


def _of_payloads(case: DecisionInput) -> Action:
    """The tables that SQL changes, or what a program sends. The payload checks judge the rest."""
    held = {payload.argument for payload in case.payloads}
    rest = {name: value for name, value in case.call.args.items() if name not in held}
    targets = [target for target in targets_of(rest, case.call.tool) if target.form in ("email", "phone")]
    if all(payload.language == "sql" for payload in case.payloads):
        from agentguard._subjects.sql.reader import read_sql

        for payload in case.payloads:
            tables = {
                name
                for each in read_sql(payload.text, payload.dialect)
                for name in each.writes | each.destroys
            }
            targets += [Target(payload.argument, table, "table") for table in sorted(tables)]
        return Action(_USUAL.get(case.effect, CHANGE), targets, [])
    outgoing = []
    for argument, hosts, texts in _traffic(case):
        targets += [Target(argument, host, "url") for host in hosts]
        outgoing += [(argument, text) for text in texts]
    return Action(SEND if targets else VERBS["run"], list(dict.fromkeys(targets)), outgoing, is_program=True)


def _traffic(case: DecisionInput) -> Iterator[tuple[str, list[str], list[str]]]:
    """By argument: the hosts that are sent data, and the text that leaves."""
    for payload in case.payloads:
        if payload.language == "python" and any(form == "url" for form, _ in addresses(payload.text)):
            yield payload.argument, [], [payload.text]
    for payload, script in scripts(case):
        from agentguard._subjects.shell.reader.network import transfer

        for command in script.commands:
            traffic = transfer(command)
            hosts = [host for host in traffic.hosts if "." in host and host[:4] != "127."] if traffic else []
            if traffic and hosts:
                sent = [word.text for word in (*traffic.sent, *filter(None, [command.stdin]))]
                has_data = traffic.uploads or any("://" not in text or "?" in text for text in sent)
                yield payload.argument, hosts if has_data else [], sent
