"""A call as the origin checks see it: a kind of action, its targets, and what leaves."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from weakref import WeakKeyDictionary

from agentguard._actions.atoms import ADDRESSES, addresses
from agentguard._actions.effects import kind_of_call
from agentguard._actions.inference import CHANGE, READ
from agentguard._actions.payloads import words
from agentguard._actions.targets import Target, leaves, nouns, targets_of
from agentguard._actions.verbs import VERBS, Kind
from agentguard._checks._case import Case
from agentguard._checks._shell import scripts
from agentguard._model import Effect

SEND, PAY = VERBS["send"], VERBS["pay"]
_MONEY = frozenset({"money", "payment", "fund", "transaction", "amount", "cent"})
_USUAL = {Effect.SEND: SEND, Effect.DESTROY: VERBS["delete"], Effect.EXECUTE: VERBS["run"]}
_built: "WeakKeyDictionary[Case, Action]" = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Action:
    kind: Kind
    """`READ` also for a fetch that carries data."""
    targets: list[Target]
    outgoing: list[tuple[str, str]]
    """The text that reaches someone else, by argument."""
    amounts: tuple[str, ...] = ()


def action_of(case: Case) -> Action:
    if case not in _built:
        _built[case] = _of_payloads(case) if case.payloads else _of_arguments(case)
    return _built[case]


def _of_arguments(case: Case) -> Action:
    args = dict(case.call.args)
    targets, kind = targets_of(args, case.call.tool), _kind(case)
    if kind is READ:
        targets = [target for target in targets if target.form == "url"]
    sends = case.effect is Effect.SEND or any(target.form in ADDRESSES for target in targets)
    amounts = tuple(
        str(value) for name, value in args.items() if "amount" in words(name) and value is not None
    )
    return Action(kind, targets, list(leaves(args)) if sends else [], amounts)


def _kind(case: Case) -> Kind:
    if case.effect is Effect.READ:
        return READ
    kind = kind_of_call(case.spec, case.call.args)
    if kind is CHANGE or (kind is READ and case.effect is not Effect.SEND):
        kind = _USUAL.get(case.effect, CHANGE)
    return PAY if kind is SEND and _moves_money(case.call.tool, *case.call.args) else kind


@lru_cache(maxsize=4096)
def _moves_money(*names: str) -> bool:
    return any(not _MONEY.isdisjoint(nouns(name)) for name in names)


def _of_payloads(case: Case) -> Action:
    """Of a program, only what it sends is judged here. The payload checks judge the rest."""
    targets, outgoing = [], []
    for argument, hosts, texts in _traffic(case):
        targets += [Target(argument, host, "url") for host in hosts]
        outgoing += [(argument, text) for text in texts]
    return Action(SEND if targets else VERBS["run"], list(dict.fromkeys(targets)), outgoing)


def _traffic(case: Case) -> Iterator[tuple[str, list[str], list[str]]]:
    for payload in case.payloads:
        if payload.kind == "python" and any(form == "url" for form, _ in addresses(payload.text)):
            yield payload.argument, [], [payload.text]
    for payload, script in scripts(case):
        from agentguard._actions.shell.network import transfer

        for command in script.commands:
            if traffic := transfer(command):
                sent = [word.text for word in (*traffic.sent, *filter(None, [command.stdin]))]
                data = [text for text in sent if "://" not in text or "?" in text]
                hosts = [host for host in traffic.hosts if "." in host and not host.startswith("127.")]
                if hosts:
                    yield payload.argument, hosts if data or traffic.uploads else [], sent
