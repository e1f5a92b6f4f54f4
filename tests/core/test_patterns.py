"""Patterns of tool names, wherever a policy names a tool."""

import pickle

import pytest

from agentguard import Call, Effect, Guard, HeldError, PolicyError
from agentguard._guard.builtin import load


def held(session, tool, **args):
    return [finding.message for finding in session.check(tool, args).findings if finding.verdict != "allow"]


def test_the_rules_of_all_matching_entries_add_up(write):
    policy = """
        extends: none
        tools:
          create_refund: {require: [{that: args.n < 1, because: name}]}
          'create_*': {require: [{that: args.n < 2, because: prefix}]}
          '*_refun[dt]': {require: [{that: args.n < 3, because: suffix}]}
    """
    session = Guard(write(policy)).session()
    assert sorted(held(session, "create_refund", n=9)) == ["name", "prefix", "suffix"]
    assert held(session, "create_user", n=9) == ["prefix"]
    assert held(session, "recreate_user", n=9) == []
    inner = {"server_name": "shop", "tool_name": "create_user", "params": {"n": 9}}
    assert held(session, "execute-tool", **inner) == ["prefix"]


@pytest.mark.parametrize(
    ("tool", "effect"),
    [("gh_push", "write"), ("gh_get_pr", "read"), ("gh_get_out", "send"), ("gh_get_and_drop", "destroy")],
)
def test_the_narrowest_entry_gives_a_setting_or_else_the_cautious_one(write, tool, effect):
    policy = """
        tools:
          'gh_*': {effect: write, trust: false}
          'gh_get_*': {effect: read}
          '*_drop': {effect: destroy}
          gh_get_out: {effect: send}
    """
    settings = load(write(policy)).tool(tool)
    assert (settings.effect, settings.trust) == (effect, False)
    assert pickle.loads(pickle.dumps(settings)).effect == effect


def test_a_rule_uses_a_wider_patterns_fact_and_a_pattern_makes_it_stale(write):
    policy = """
        extends: none
        tools:
          'pay_*': {facts: {account: {from: get_account, with: {id: args.id}}}}
          pay_out: {require: [{that: account.open}]}
          freeze: {invalidates: 'get_*'}
    """
    account = {"open": True}
    tools = {"get_account": lambda id: dict(account), "pay_out": lambda id: "paid"}
    tools["freeze"] = lambda: account.update(open=False)
    session = Guard(write(policy)).session()
    assert session.run("pay_out", {"id": "A1"}, tools) == "paid"
    session.run("freeze", {}, tools)
    with pytest.raises(HeldError):
        session.run("pay_out", {"id": "A1"}, tools)


@pytest.mark.parametrize(
    ("tools", "problem"),
    [
        ("{'a_*': {facts: {f: {from: x}}}, a_b: {facts: {f: {from: y}}}}", "differ on the fact `f`"),
        ("{'a_*': {shell: x}, '*_b': {shell: y}}", "differ on `shell`"),
        ("{a: {facts: {f: {from: 'get_*'}}}}", "cannot come from a pattern"),
        ("{'a_*': {require: [{that: f.ok}]}, a_b: {facts: {f: {from: y}}}}", "unknown name `f`"),
    ],
)
def test_entries_that_cannot_all_be_obeyed_fail_at_load(write, tools, problem):
    with pytest.raises(PolicyError, match=problem):
        Guard(write(f"tools: {tools}"))


def test_patterns_that_share_no_tool_may_differ(write):
    Guard(
        write("tools: {'a_*': {shell: x, facts: {f: {from: x}}}, 'b_*': {shell: y, facts: {f: {from: y}}}}")
    )


def test_limits_and_exceptions_take_patterns(write):
    policy = """
        extends: none
        tools: {'*': {require: [{that: args.ok, because: not ok}]}}
        limits: [{tools: 'send_*', max: 1}]
        exceptions: [{check: rule.violated, tool: 'test_*', because: A sandbox.}]
    """
    session = Guard(write(policy)).session()
    session.observe("send_mail", {"ok": True}, "sent")
    assert "The limit" in held(session, "send_sms", ok=True)[0]
    assert (held(session, "test_a", ok=False), held(session, "live_a", ok=False)) == ([], ["not ok"])


def test_the_narrower_of_tools_and_skip_wins(write):
    lists = "{skip: ['gh_*', gh_get_me], tools: ['gh_get_*', gh_merge]}"
    policy = load(write(f"judge: {lists}\nintent: {lists}"))
    for tool, skipped in {"gh_push": True, "gh_merge": False, "gh_get_pr": False, "gh_get_me": True}.items():
        assert policy.judge.covers([Call(tool, {})], Effect.WRITE) is not skipped
        assert policy.intent.skips(tool) is skipped
