"""A call through a gateway is judged as the call inside, and the policy on the gateway still holds."""

import json

import pytest
import yaml

from agentguard import Finding, Guard, HeldError
from agentguard._core import Call, Effect
from agentguard._core.evidence import Evidence
from agentguard._guard.builtin import load
from agentguard._replay.replay import case_of, replay
from agentguard._replay.traces import read_runs
from agentguard._subjects.tools.gateways import inner_call
from agentguard.testing import LoopbackIndex, build_wheel

A = {"a": 1}
PAID = {
    "facts": {"order": {"from": "get_order", "with": {"id": "args.id"}}},
    "require": [{"that": "order.state == 'paid'"}],
}


def via(tool, **args):
    return "call_tool", {"name": tool, "arguments": args}


def held(decision):
    return [finding.check for finding in decision.findings if finding.verdict != "allow"]


@pytest.fixture
def policy(write):
    return lambda **keys: write(yaml.safe_dump(keys))


@pytest.fixture
def session(policy):
    return lambda **keys: Guard(policy(**keys)).session()


@pytest.mark.parametrize(
    ("tool", "args", "inner"),
    [
        ("execute-tool", {"server_name": "s", "tool_name": "t", "params": A}, A),
        ("use_mcp_tool", {"server_name": "s", "tool_name": "t", "arguments": '{"a": 1}'}, A),
        ("mcp__delete__invoke_tool", {"toolName": "t", "toolInput": A}, A),
        ("ACME_EXECUTE_TOOL", {"tool_slug": "t", "arguments_json": "", "a": 1}, A),
        ("tools/call", {"name": "t", "arguments": None}, {}),
        ("run_action", {"action": "t", "path_params": A, "body_schema": '{"b": 2}'}, A | {"b": 2}),
        ("call_tool", {"server": "s", "name": "t", "args": {"server": "x"}}, {"server": "x"}),
        ("call_tool", {"server": "https://example.com", "name": "t"}, {"server": "https://example.com"}),
    ],
)
def test_forms(tool, args, inner):
    assert inner_call(Call(tool, args, "1")).call == Call("t", inner, "1")


@pytest.mark.parametrize(
    "tool",
    [
        "delete_tool",
        "register_tool",
        "approve_tool_call",
        "delete_run_action",
        "run_uninstall_tool",
        "run",
        "",
    ],
)
def test_a_tool_that_acts_on_tools_is_no_gateway(tool):
    assert inner_call(Call(tool, {"tool_name": "get_x", "arguments": {}})) is None


@pytest.mark.parametrize(
    "args",
    [
        {"arguments": A},
        {"name": "get_x"},
        {"name": "drop_x", "tool_name": "get_x"},
        {"action": ["get_x"]},
        {"action": "get it and drop it"},
        {"action": "get_x", "params": "{"},
        {"action": "get_x", "params": "[" * 100_000},
        {"action": "get_x", "params": [1]},
        {"action": "get_x", "params": '{"a": 1, "a": 2}'},
        {"action": "get_x", "params": A, "body": {"a": 2}},
        {"action": "get_x", "params": A, "a": 2},
    ],
)
def test_a_doubtful_call_stays_effectful(args):
    assert Guard().session().check("run_action", args).effect is not Effect.READ


def test_effect_and_payload_are_the_inner_calls_and_the_decision_is_on_the_outer(session):
    assert session().check(*via("get_order")).effect is Effect.READ
    tool, args = via("run_sql", query="DROP TABLE users")
    decision = session().check(tool, args)
    assert decision.held
    assert decision.findings == session().check("run_sql", args["arguments"]).findings
    assert (decision.call.tool, decision.call.args) == (tool, args)


@pytest.mark.parametrize(("depth", "is_read"), [(4, True), (5, False)])
def test_nesting_is_bounded(depth, is_read):
    tool, args = "get_order", {}
    for _ in range(depth):
        tool, args = "call_tool", {"name": tool, "arguments": args}
    assert (Guard().session().check(tool, args).effect is Effect.READ) == is_read


@pytest.mark.parametrize(
    ("outer", "inner", "effect"),
    [("write", None, "write"), ("write", "read", "write"), ("read", "send", "send"), (None, "send", "send")],
)
def test_declared_effects(session, outer, inner, effect):
    tools = {name: {"effect": own} for name, own in [("call_tool", outer), ("get_x", inner)] if own}
    assert session(tools=tools).check(*via("get_x")).effect == effect


def test_a_tool_with_a_declared_payload_is_no_gateway(session):
    decision = session(tools={"run_action": {"sql": "text"}}).check(
        "run_action", {"action": "get_x", "text": "DROP TABLE users"}
    )
    assert decision.held


def test_rules_of_both_apply_and_an_inner_exception_spares_the_gateways(session):
    tools = {
        "call_tool": {"require": [{"that": "args.name != 'pay'"}]},
        "pay": {"require": [{"that": "args.n < 5"}]},
    }

    def violations(*names):
        exceptions = [{"check": "rule.violated", "tool": name, "because": "test"} for name in names]
        return len(held(session(tools=tools, exceptions=exceptions).check(*via("pay", n=9))))

    assert (violations(), violations("pay"), violations("call_tool")) == (2, 1, 0)


def test_an_exception_on_the_gateway_sees_the_gateways_arguments(session):
    exception = {"check": "rule.violated", "tool": "call_tool", "when": "args.name == 'a'", "because": "test"}
    chat = session(tools={name: {"require": [{"that": "false"}]} for name in "ab"}, exceptions=[exception])
    assert [chat.check(*via(name)).held for name in "ab"] == [False, True]


def test_the_gateways_pin_holds(session):
    chat = session(tools={"call_tool": {"pin": {"definition": "sha256:" + "0" * 64}}})
    assert held(chat.check(*via("get_x"))) == ["tool.definition"]


def test_a_lookup_through_the_gateway_is_a_fact_until_a_write_through_it(session):
    chat = session(tools={"refund": PAID})
    assert held(chat.check(*via("refund", id="A1"))) == ["evidence.missing"]
    chat.observe(*via("get_order", id="A1"), {"state": "paid"})
    assert not chat.check(*via("refund", id="A1")).held
    chat.observe("call_tool", {"name": "refund", "arguments": '{"id": "A1"}'}, "done")
    assert chat.check("refund", {"id": "A1"}).held


def test_a_fact_may_come_from_the_gateway_itself(session):
    fact = {"from": "call_tool", "with": {"name": "'get_order'", "arguments": "{'id': args.id}"}}
    chat = session(tools={"refund": PAID | {"facts": {"order": fact}}})
    tool, args = via("get_order", id="A1")
    chat.observe(tool, args | {"server": "shop"}, {"state": "paid"})
    assert not chat.check("refund", {"id": "A1"}).held


@pytest.mark.parametrize("tool", ["call_tool", "get_order"])
def test_error_when_of_either_marks_a_failure(session, tool):
    chat = session(tools={"refund": PAID, tool: {"error_when": "result.stale"}})
    chat.observe(*via("get_order", id="A1"), {"state": "paid", "stale": True})
    assert chat.check("refund", {"id": "A1"}).held


def test_calls_has_the_gateways_entry_and_that_of_a_listed_inner_tool(session):
    rule = "calls.map(c, c.tool) == ['call_tool', 'call_tool', 'pay'] && calls.exists(c, c.tool == 'pay' && c.ok)"
    chat = session(tools={"pay": {"require": [{"that": rule}]}})
    chat.observe(*via("get_x"), "x")
    chat.observe(*via("pay"), "done")
    assert not chat.check("pay", {}).held


@pytest.mark.parametrize("store", [False, True])
@pytest.mark.parametrize("tools", [["pay"], ["call_tool"], ["pay", "call_tool"]])
def test_a_limit_counts_a_call_once(policy, tools, store):
    limit = {"tools": tools, "max": 2} | ({"per": "context.user"} if store else {})
    guard = Guard(policy(limits=[limit], store=store))
    first = guard.session({"user": "u"})
    first.observe(*via("pay"), "done")
    first.run(*via("pay"), {"call_tool": lambda name, arguments: "done"})
    last = guard.session({"user": "u"}) if store else first
    assert held(last.check(*via("pay"))) == ["rule.shared_limit" if store else "rule.limit"]


def test_a_call_whose_inner_rules_read_state_queues(policy):
    evidence = Evidence(load(policy(tools={"refund": PAID}, limits=[{"tools": ["pay"], "max": 1}])))
    cases = [case_of(Call(*via(tool)), evidence, {}, 0) for tool in ("refund", "pay", "get_x")]
    assert [case.reads_state for case in cases] == [True, True, False]


def test_the_judge_goes_by_either_name(policy):
    judging = load(policy(judge={"tools": ["get_x"], "skip": ["use_tool"]})).judge
    assert judging.covers([Call("call_tool", {}), Call("get_x", {})], Effect.READ)
    assert not judging.covers([Call("use_tool", {}), Call("pay", {})], Effect.WRITE)


def test_a_users_check_sees_each_call_and_reports_once():
    seen = []

    def check(case):
        seen.append(case.call.tool)
        yield Finding("rule.violated", "No.")

    assert held(Guard(checks=[check]).session().check(*via("pay"))) == ["rule.violated"]
    assert sorted(seen) == ["call_tool", "pay"]


@pytest.mark.parametrize("form", [dict, json.dumps])
def test_an_install_is_bound_in_place(policy, form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = {"command": "pip install demo", "timeout": 5}
    with LoopbackIndex() as index:
        index.add(build_wheel("demo"))
        guard = Guard(policy(packages={"index": index.url, "advisories": index.advisories_url}))
        direct = guard.session().run("bash", given, {"bash": lambda **args: args})
        args = {"server": "s", "name": "bash", "arguments": form(given)}
        ran = guard.session().run("call_tool", args, {"call_tool": lambda **args: args})
    assert direct != given
    assert ran == args | {"arguments": form(direct)}


@pytest.mark.parametrize("password", ["hunter2-Xy9", 'hun"ter\\2-Xy9', 73920184])
def test_a_log_has_the_outer_calls_and_replays(policy, tmp_path, password):
    file, log = policy(tools={"refund": PAID}), tmp_path / "log.jsonl"
    chat = Guard(file, log=log).session()
    tools = {"call_tool": lambda name, arguments: {"state": "paid"}}
    refund = {"name": "refund", "arguments": json.dumps({"id": "A1", "password": password})}
    with pytest.raises(HeldError):
        chat.run("call_tool", refund, tools)
    chat.run(*via("get_order", id="A1"), tools)
    chat.run("call_tool", refund, tools)
    steps = [step for run in read_runs([log]) for step in replay(run, load(file))]
    assert {step.record["tool"] for step in steps} == {"call_tool"}
    assert [step.decision.verdict for step in steps] == ["need_evidence", "allow", "allow"]
