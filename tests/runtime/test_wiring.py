"""The warning for a name in a policy that narrowly misses a tool's."""

import pytest

from agentguard import Guard

pytestmark = pytest.mark.filterwarnings("error:agentguard")
RULE = "{require: [{that: 'false'}]}"


def defined(*names):
    return [{"name": name, "inputSchema": {"type": "object"}} for name in names]


@pytest.mark.parametrize("written", ["create_refnd", "createRefund", "refund_create", "shop__create_refund"])
def test_a_session_warns_once_and_names_both(write, written):
    guard = Guard(write(f"tools: {{{written}: {RULE}, create_refund: {{effect: write}}}}"))
    with pytest.warns(UserWarning, match=f"`{written}`.*`create_refund`"):
        guard.session(tools=defined("create_refund"))
    guard.session(tools=defined("create_refund", "create_refunds"))


def test_running_a_function_warns_also_of_a_limit_and_after_a_reload(write):
    guard, tools = Guard(write("extends: none")), {"refund": lambda: "ok"}
    session = guard.session()
    session.run("refund", {}, tools)
    write("extends: none\nlimits: [{tools: refond, max: 1}]")
    guard.reload()
    with pytest.warns(UserWarning, match="`refond`.*`refund`"):
        session.run("refund", {}, tools)


def test_other_agents_tools_are_no_near_misses(write):
    guard = Guard(
        write(f"tools: {{set_plan: {RULE}, set_plans: {RULE}, add_user: {RULE}, cancel_refund: {RULE}}}")
    )
    guard.session(tools=defined("set_plan", "add_user", "create_refund"))
    guard.session(tools=defined("add_users"))
