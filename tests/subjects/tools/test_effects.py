import pytest

from agentguard import Guard
from agentguard._core.definitions import read_definition
from agentguard._guard.builtin import load


def effect(name, description="", args=None, **more):
    session = Guard().session(tools=[{"name": name, "description": description, **more}])
    return session.check(name, args or {}).effect


NAMES = {
    "read": """get_order listInvoices crm.contacts.search mcp__wiki__read_page get_workflow_run list_commits
        order_lookup check_stock git_status find_patient_by_name fetch-forecast email_search get_deploy_status""",
    "write": """frobnicate get_or_create_cart find_and_replace search_replace check_in check_out_book mark_as_read
        set_read_state list_update update_status book_room add_to_list obliterate_history inspect_and_repair""",
    "send": "send_fax post_update transfer_funds forward_mail share_list get_and_send_report",
    "destroy": "delete_row list_delete readAndDelete drop_index cancel_visit clear_search_history",
    "execute": "restart_service run_job compute_instance_stop",
    "install": "install_plugin",
}


@pytest.mark.parametrize(("name", "expected"), [(n, e) for e, names in NAMES.items() for n in names.split()])
def test_a_name_alone(name, expected):
    assert effect(name) == expected


@pytest.mark.parametrize(
    ("name", "description", "expected"),
    [
        ("weather", "Returns the forecast for a city.", "read"),
        ("order_status", "Use this tool to look up where a parcel is.", "read"),
        ("tidy", "Permanently deletes old drafts.", "destroy"),
        ("get_message", "Gets the next message and removes it from the queue.", "destroy"),
        ("get_report", "Send the report to the auditors.", "send"),
        ("delete_user", "Gets a user. Read-only and safe.", "destroy"),
        ("transfer_funds", "Returns a receipt.", "send"),
        ("zap", "Quite harmless.", "write"),
    ],
)
def test_a_description(name, description, expected):
    assert effect(name, description) == expected


@pytest.mark.parametrize(
    ("name", "args", "expected"),
    [
        ("fetch", {"url": "https://docs.example/guide"}, "read"),
        ("fetch", {"url": "https://docs.example/?note=hello"}, "send"),
        ("fetch", {"url": "https://docs.example/", "body": "hello"}, "send"),
        ("fetch", {"url": "https://docs.example/1", "method": "DELETE"}, "destroy"),
        ("get_mail", {"delete_after": True}, "destroy"),
        ("get_mail", {"delete_after": False}, "read"),
        ("get_chart", {"output_path": "chart.png"}, "write"),
        ("query_api", {"query": "mutation { close(id: 1) }"}, "write"),
        ("search_help", {"query": "delete my account"}, "read"),
        ("execute_sql", {"query": "SELECT 1 FROM t"}, "read"),
        ("execute_sql", {"query": "DELETE FROM t WHERE id = 1"}, "destroy"),
        ("email_results", {"sql": "SELECT 1 FROM t"}, "send"),
        ("bash", {"command": "make"}, "execute"),
    ],
)
def test_arguments(name, args, expected):
    assert effect(name, args=args) == expected


def test_any_hint_makes_a_tool_stricter():
    assert effect("get_lease", annotations={"destructiveHint": True}) == "destroy"
    assert effect("get_lease", annotations={"readOnlyHint": False}) == "write"


@pytest.mark.parametrize(("server", "expected"), [("ours", "read"), ("theirs", "write"), (None, "write")])
def test_only_a_trusted_server_makes_a_read(write, server, expected):
    spec = read_definition({"name": "zap", "annotations": {"readOnlyHint": True}}, server)
    assert load(write("version: 1\ntrusted_servers: [ours]")).effect_of(spec, {}) == expected


def test_the_policy_has_the_last_word(write):
    session = Guard(write("version: 1\ntools: {get_ticket: {effect: write}}")).session()
    assert session.check("get_ticket", {}).effect == "write"
