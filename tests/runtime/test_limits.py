from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from agentguard import Guard, HeldError, PolicyError

PER_USER = "limits: [{tools: pay, sum: args.amount, max: 100, per: context.user, within: 1d}]"


def pay(session, bank, amount):
    with suppress(HeldError):
        session.run("pay", {"to": "a", "amount": amount}, bank)


def test_a_conversations_limit_needs_no_store(write, rules, bank, clock):
    guard = Guard(
        write(rules + "limits: [{tools: [pay], max: 2, within: 1h, because: Slow down.}]"), clock=clock
    )
    session = guard.session()
    for amount in (1, 2, 3):
        pay(session, bank, amount)
    (finding,) = [
        f for f in session.check("pay", {"to": "a", "amount": 4}).findings if f.check == "rule.limit"
    ]
    assert finding.message == (
        "The limit on calls of pay is 2 per conversation within 1:00:00: 2 is used, and this call adds 1. Slow down."
    )
    pay(guard.session(), bank, 5)
    clock.advance(hours=1, seconds=1)
    pay(session, bank, 6)
    assert [amount for _, amount in bank.paid] == [1, 2, 5, 6]


def test_a_callers_limit_holds_across_racing_workers_until_its_window_passes(stored, bank, clock):
    guards = [Guard(stored(PER_USER), clock=clock) for _ in range(4)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda guard: pay(guard.session({"user": "u"}), bank, 30), guards * 3))
    assert len(bank.paid) == 3
    pay(guards[0].session({"user": "other"}), bank, 31)
    pay(guards[0].session({"user": "u"}), bank, 10)
    clock.advance(days=1, seconds=1)
    pay(guards[0].session({"user": "u"}), bank, 100)
    assert [amount for _, amount in bank.paid[3:]] == [31, 10, 100]


def test_a_named_conversations_limit_holds_across_workers_that_only_check(stored):
    first, second = (Guard(stored("limits: [{tools: ping, max: 1}]")).session(id="one") for _ in range(2))
    assert first.check("ping", {}).verdict == second.check("ping", {}).verdict == "allow"
    first.observe("ping", {}, "pong")
    assert [finding.check for finding in second.check("ping", {}).findings] == ["rule.shared_limit"]


@pytest.mark.parametrize(
    ("args", "context", "expected"),
    [
        ({"amount": -5}, {"user": "u"}, "rule.error"),
        ({"amount": "5"}, {"user": "u"}, "rule.error"),
        ({"amount": float("nan")}, {"user": "u"}, "rule.error"),
        ({}, {"user": "u"}, "evidence.missing"),
        ({"amount": 5}, {}, "evidence.missing"),
    ],
)
def test_what_cannot_be_counted_is_held(args, context, expected, write):
    decision = Guard(write(f"extends: none\nstore: true\n{PER_USER}")).session(context).check("pay", args)
    assert decision.held and [finding.check for finding in decision.findings] == [expected]


def test_a_callers_limit_needs_a_store(write, rules):
    with pytest.raises(PolicyError, match="store: true"):
        Guard(write(rules + PER_USER))
