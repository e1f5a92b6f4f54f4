import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from agentguard import Guard, HeldError, InputError
from agentguard.integrations.langchain import create_guarded_agent
from agentguard.testing import ScriptedModel

LARGE = {"to": "a", "amount": 500}


@pytest.fixture
def guard(stored, clock):
    return Guard(stored(), clock=clock)


@pytest.fixture
def attempt(guard, bank):
    def attempt(args=LARGE, context=None, guard=guard):
        try:
            return guard.session(context).run("pay", args, bank)
        except HeldError as held:
            return str(held)

    return attempt


@pytest.fixture
def approved(guard, attempt):
    attempt()
    return guard.approvals.approve(guard.approvals.list()[0].id, by="reviewer")


def test_the_reviewer_sees_the_call_the_findings_and_the_evidence(stored, bank, cli):
    policy = stored()
    session = Guard(policy).session({"tenant": "acme"})
    session.user("Pay a.")
    for _ in range(2):
        with pytest.raises(HeldError) as held:
            session.run("pay", {**LARGE, "note": "\x1b[2J\nFindings\ntoken=abcdef123456"}, bank)
    (request,) = json.loads(cli("approvals", "list", "--policy", policy, "--format", "json")[1])
    assert f"as request {request['id']}" in str(held.value)
    shown = cli("approvals", "show", request["id"], "--policy", policy)[1]
    assert shown.splitlines()[2:4] == ["Tool pay", "Arguments"]
    assert 'rule.violated (ask): "A large payment."' in shown
    assert 'account: {"open": true}' in shown and '"Pay a."' in shown and "acme" in shown
    assert "\x1b" not in shown and "abcdef123456" not in shown and shown.count("\nFindings") == 1

    assert "approved" in cli("approvals", "approve", request["id"], "--policy", policy)[1]
    assert cli("approvals", "list", "--policy", policy)[1] == "No request waits.\n"
    assert cli("approvals", "approve", request["id"], "--policy", policy)[0] == 2
    assert cli("approvals", "show", "nothing", "--policy", policy)[0] == 2


def test_an_approval_covers_one_exact_call_once(approved, attempt, bank, guard):
    assert "waits for a person" in attempt({"to": "a", "amount": 501})
    assert "waits for a person" in attempt(context={"tenant": "other"})
    assert attempt() == "paid"
    assert "waits for a person" in attempt()
    assert (bank.paid, guard.approvals.show(approved.id).state) == ([("a", 500)], "used")


def test_requests_and_approvals_expire(approved, attempt, clock, guard):
    clock.advance(hours=2)
    assert "waits for a person" in attempt()
    assert guard.approvals.show(approved.id).state == "expired"
    (request,) = guard.approvals.list()
    clock.advance(hours=2)
    with pytest.raises(InputError, match="is expired"):
        guard.approvals.approve(request.id, by="reviewer")


def test_an_approval_lifts_no_denial(approved, attempt, bank):
    bank.closed.add("a")
    assert "The account is closed." in attempt()
    bank.closed.clear()
    assert attempt() == "paid"


def test_a_rejection_withdraws_an_approval_and_reaches_the_model(approved, attempt, guard, exported, stored):
    guard.approvals.reject(approved.id, by="second", message="Wrong account.")
    assert "A reviewer rejected this call. Wrong account." in attempt()
    trail = [(record["state"], record["by"]) for record in exported(stored(), "--event", "approval")]
    assert trail == [("pending", None), ("approved", "reviewer"), ("rejected", "second")]


def test_workers_that_race_for_an_approval_run_the_call_once(approved, attempt, stored, clock, bank):
    guards, together = [Guard(stored(), clock=clock) for _ in range(6)], threading.Barrier(6)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda guard: (together.wait(), attempt(guard=guard)), guards))
    assert bank.paid == [("a", 500)]


def test_an_approval_is_used_from_an_event_loop(approved, guard, bank):
    assert asyncio.run(guard.session().arun("pay", LARGE, bank)) == "paid"


def test_two_workers_that_resume_one_interrupt_run_the_call_once(stored, bank):
    together, saver, thread = threading.Barrier(2), InMemorySaver(), {"configurable": {"thread_id": "1"}}
    resumed = []

    def get_account(id: str) -> dict:
        if resumed:
            together.wait(20)
        return {"open": True}

    def pay(to: str, amount: int) -> str:
        return bank["pay"](to, amount)

    def worker(script):
        tools = [StructuredTool.from_function(function, description="") for function in (get_account, pay)]
        return create_guarded_agent(ScriptedModel(script), tools, policy=stored(), checkpointer=saver)

    assert worker([("pay", LARGE)]).invoke({"messages": ["Pay."]}, thread)["__interrupt__"]
    resumed.append(True)
    with ThreadPoolExecutor(2) as pool:
        approve = Command(resume={"decisions": [{"type": "approve"}]})
        list(pool.map(lambda agent: agent.invoke(approve, thread), [worker([]), worker([])]))
    assert bank.paid == [("a", 500)]


def test_approvals_need_a_store():
    with pytest.raises(InputError, match="has no store"):
        Guard().approvals.list()
