"""In each fault, no effect runs without its record, none runs twice, no record is lost, and service resumes."""

import asyncio
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from agentguard import Guard, HeldError

SMALL = {"to": "a", "amount": 1}

KILLED = """
import sys, time
from agentguard import Guard
def pay(to, amount):
    print(amount, flush=True)
    time.sleep(60 if amount == 500 else 0)
session = Guard(sys.argv[1]).session()
for amount in (1, 500):
    session.run("pay", {"to": "a", "amount": amount}, {"pay": pay, "get_account": lambda id: {"open": True}})
"""

FULL = """
import os, resource, sys
from agentguard import Guard, HeldError
paid, held = [], 0
tools = {"pay": lambda to, amount: paid.append(amount), "get_account": lambda id: {"open": True}}
session = Guard(sys.argv[1], log=sys.argv[2] or None).session()
for amount in range(1, 41):
    size = 20_000 if 2 < amount < 40 else resource.RLIM_INFINITY
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    try:
        session.run("pay", {"to": "a", "amount": amount}, tools)
    except HeldError:
        held += 1
print(paid)
"""


def amounts(records):
    """Of the payments that have both a start and an outcome."""
    finished = {record["start"] for record in records if record["event"] == "result"}
    starts = [record for record in records if record["event"] == "start" and record["tool"] == "pay"]
    return [record["args"]["amount"] for record in starts if record["id"] in finished]


def test_a_killed_worker(stored, cli, exported):
    policy = stored()
    guard, large = Guard(policy), {"to": "a", "amount": 500}
    tools = {"pay": lambda to, amount: "paid", "get_account": lambda id: {"open": True}}
    with pytest.raises(HeldError):
        guard.session().run("pay", large, tools)
    guard.approvals.approve(guard.approvals.list()[0].id, by="reviewer")
    with subprocess.Popen(
        [sys.executable, "-c", KILLED, policy], stdout=subprocess.PIPE, text=True
    ) as worker:
        assert [worker.stdout.readline(), worker.stdout.readline()] == ["1\n", "500\n"]
        worker.kill()

    assert [record["args"] for record in exported(policy, "--unfinished")] == [large]
    with pytest.raises(HeldError, match="waits for a person"):
        guard.session().run("pay", large, tools)
    assert guard.session().run("pay", SMALL, tools) == "paid"
    assert amounts(exported(policy)) == [1, 1]
    assert cli("audit", "verify", "--policy", policy)[0] == 0


@pytest.mark.parametrize("url", ["postgresql"], indirect=True)
def test_postgresql_restarts(stored, postgres, bank, cli, exported):
    policy = stored()
    session = Guard(policy).session()
    session.run("pay", SMALL, bank)

    def pay_as_it_stops(to, amount):
        postgres.stop()
        return bank["pay"](to, amount)

    try:
        assert session.run("pay", {"to": "a", "amount": 2}, bank | {"pay": pay_as_it_stops}) == "paid"
        with pytest.raises(HeldError, match="cannot be recorded"):
            session.run("pay", {"to": "a", "amount": 3}, bank)
        assert session.check("ping", {}).findings[0].check == "rule.unrecorded"
    finally:
        postgres.start()
    session.run("pay", {"to": "a", "amount": 4}, bank)
    assert amounts(exported(policy)) == [amount for _, amount in bank.paid] == [1, 2, 4]
    assert cli("audit", "verify", "--policy", policy)[0] == 0


def test_a_commit_whose_confirmation_is_lost_is_not_written_twice(stored, bank, exported, monkeypatch):
    guard = Guard(stored())
    session = guard.session()

    def lose_confirmation(connection):
        connection.connection.commit()
        monkeypatch.undo()
        raise ConnectionResetError

    session.user("First.")
    monkeypatch.setattr("sqlalchemy.Connection.commit", lose_confirmation)
    session.user("Second.")
    session.user("Third.")
    assert [record["text"] for record in exported(stored())] == ["First.", "Second.", "Third."]


@pytest.mark.parametrize("sink", ["store", "log"])
def test_a_full_disk(sink, write, rules, tmp_path, cli, exported):
    policy, log = write(rules + f"store: {sink == 'store'}"), tmp_path / "log"
    command = [sys.executable, "-B", "-c", FULL, policy, log if sink == "log" else ""]
    paid = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert paid[:2] == [1, 2] and paid[-1] == 40 and len(paid) < 20
    if sink == "store":
        assert amounts(exported(policy)) == paid
        assert cli("audit", "verify", "--policy", policy)[0] == 0
    else:
        whole = [line for line in log.read_text().splitlines() if line.count("{") == line.count("}") > 0]
        assert amounts([json.loads(line) for line in whole]) == paid


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_hung_source(asynchronous, write, rules, bank, exported):
    policy = write(rules + "store: true\nrecovery: {deadline: 1s}")
    session, release = Guard(policy).session(), threading.Event()
    session.user("Pay.")

    async def hangs(id):
        await asyncio.sleep(60)

    with pytest.raises(HeldError, match="The time for lookups ran out"):
        if asynchronous:
            asyncio.run(session.arun("pay", SMALL, bank | {"get_account": hangs}))
        else:
            session.run("pay", SMALL, bank | {"get_account": lambda id: release.wait(60)})
    session.run("pay", {"to": "a", "amount": 2}, bank)
    release.set()
    assert amounts(exported(policy)) == [amount for _, amount in bank.paid] == [2]


def test_observe_mode_holds_nothing_even_with_no_store_to_write_to(write, rules, bank, caplog):
    policy = write(
        rules + "mode: observe\nstore: {url: policy.yaml/store.db}\nlimits: [{tools: pay, max: 0}]"
    )
    assert Guard(policy).session().run("pay", SMALL, bank) == "paid"
    assert "Audit records cannot be written" in caplog.text


def test_many_conversations_in_many_processes_share_one_chain_and_no_evidence(url, tmp_path):
    benchmark = Path(__file__).parents[2] / "benchmarks/store.py"
    command = [sys.executable, benchmark, "--url", url, "--decisions", "800"]
    out = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert "800 decisions" in out and "wrong verdicts: 0" in out and "problems in the chain: 0" in out
