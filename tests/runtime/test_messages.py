"""The one step that a held call's message gives."""

import pytest

from agentguard import Guard, HeldError
from agentguard._core import Call, Decision, Effect, Finding, Verdict, strictest
from agentguard._core.policy.catalog import NEXT_STEPS
from agentguard._guard.builtin import catalog
from agentguard._runtime.messages import held_message

STOP, MEND, LOOK_UP = "Do not repeat this call", "Mend what", "If a tool can supply"
TELL, PERSON, QUESTION = "No further lookup", "It needs a person", "Ask the user this"


def finding(check, verdict, **details):
    return Finding(check, "Why.", Verdict(verdict), details=details)


def advice(*findings, request=None):
    verdict = strictest(each.verdict for each in findings)
    decision = Decision(Call("pay", {}, "1"), Effect.WRITE, verdict, list(findings), "")
    return held_message(decision, catalog(), request=request).splitlines()[-1]


@pytest.mark.parametrize("check", [check for check in catalog().entries if not check.startswith("origin.")])
def test_every_id_that_can_hold_has_a_step(check):
    only_informs = catalog().entries[check].get("always") == "allow"
    assert only_informs or catalog().next_step(check) in NEXT_STEPS


ASKS = finding("origin.action", "ask", question="Shall I refund $49?")


@pytest.mark.parametrize(
    ("findings", "step"),
    [
        ([finding("code.weak_hash", "deny")], MEND),
        ([finding("code.weak_hash", "deny"), finding("evidence.missing", "need_evidence")], MEND),
        ([finding("code.weak_hash", "deny"), finding("shell.destroy", "deny")], STOP),
        ([finding("sql.unbounded", "ask"), ASKS], MEND),
        ([finding("rule.violated", "ask")], PERSON),
        ([finding("rule.violated", "ask"), finding("evidence.missing", "need_evidence")], LOOK_UP),
        ([finding("evidence.missing", "need_evidence", next="ask"), ASKS], TELL),
        ([finding("evidence.incomplete", "ask")], PERSON),
        ([finding("judge.failed", "need_evidence")], TELL),
        ([ASKS], QUESTION),
        ([ASKS, finding("sql.destroy", "ask")], PERSON),
        ([finding("origin.secret", "deny", question="May I?")], STOP),
        ([finding("origin.action", "ask", next="stop"), ASKS], STOP),
        ([finding("acme.own", "deny")], STOP),
        ([finding("acme.own", "ask", next=["odd"])], PERSON),
        ([finding("acme.own", "need_evidence")], LOOK_UP),
        ([finding("acme.own", "deny", next="mend")], MEND),
    ],
)
def test_a_decision_has_one_step(findings, step):
    assert advice(*findings).startswith(step)


def test_a_question_is_given_once_and_beside_a_stored_request():
    told = advice(ASKS, ASKS, request="r1")
    assert "request r1" in told
    assert told.endswith("only if they say yes: Shall I refund $49?")


def fails(**_):
    raise TimeoutError


@pytest.mark.parametrize(
    ("fact", "that", "get_order", "step"),
    [
        ("{from: get_order, with: {id: args.id}}", "order.open", None, LOOK_UP),
        ("{from: get_order, with: {id: args.id}}", "order.open", fails, TELL),
        ("{from: get_order, with: {id: args.id}}", "order.open", lambda id: {"id": id}, TELL),
        ("{from: get_order}", "order.open", None, LOOK_UP),
        ("{from: get_order}", "args.amount < 5", None, MEND),
        ("{from: get_order}", "context.admin", None, TELL),
    ],
)
def test_a_lookup_is_advised_only_while_it_may_help(write, fact, that, get_order, step):
    policy = write(f"""
        version: 1
        tools:
          get_order: {{effect: read}}
          refund: {{facts: {{order: {fact}}}, require: [{{that: {that}}}]}}
    """)
    tools = {"refund": lambda id: "done"} | ({"get_order": get_order} if get_order else {})
    with pytest.raises(HeldError) as held:
        Guard(policy).session().run("refund", {"id": "A1"}, tools)
    assert held.value.decision.verdict == "need_evidence"
    assert str(held.value).splitlines()[-1].startswith(step)
    assert step == LOOK_UP or "Look it up" not in str(held.value)
