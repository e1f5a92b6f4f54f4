import pytest

from agentguard import Guard
from agentguard._core.definitions import read_definition
from agentguard._guard.builtin import load
from agentguard._subjects.tools.inference import kind_of


def effect(name, description="", args=None, **more):
    session = Guard().session(tools=[{"name": name, "description": description, **more}])
    return session.check(name, args or {}).effect


NAMES = {
    "read": """get_order listInvoices crm.contacts.search mcp__wiki__read_page get_workflow_run list_commits
        order_lookup check_stock git_status find_patient_by_name fetch-forecast email_search get_deploy_status
        mcp__deploy__list_apps email.search_threads API-post-search is_open get_design get_ad_spend
        disk_usage_v2 explore_schema""",
    "write": """frobnicate get_or_create_cart find_and_replace search_replace check_in check_out_book mark_as_read
        set_read_state list_update update_status book_room add_to_list obliterate_history inspect_and_repair
        email.archive unarchive_list reorder_list list_deduplicate_and_save mcp__search__frobnicate views.open""",
    "send": "send_fax post_update transfer_funds forward_mail share_list get_and_send_report resend_code",
    "destroy": "delete_row list_delete readAndDelete drop_index cancel_visit clear_search_history delete.users.list",
    "execute": "restart_service list_deploy_keys run_job compute_instance_stop",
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
        # What stands before the verb
        ("pages", "Wiki | Retrieve a page", "read"),
        ("pages", "[Beta] **Lists** the pages", "read"),
        ("pages", "# Pages\n\nLists the pages.", "read"),
        ("pages", "<purpose>This tool allows you to search the wiki.</purpose>", "read"),
        ("pages", "Use this tool when you need to find a page.", "read"),
        ("pages", "Purpose: permanently deletes a page.", "destroy"),
        ("pages", "Delete: find the page by its id.", "destroy"),
        ("answer", "Reply to a thread.", "send"),
        # Which word of a name is its verb
        ("list_deploy_keys", "List the deploy keys of a project.", "read"),
        ("list_remove_items", "Returns the shorter list.", "destroy"),
        ("job_run_results", "Retrieve the results of a run.", "read"),
        ("forum_post", "Fetch a post by its address.", "read"),
        ("forum_post", "Returns the new id.", "send"),
        ("chat_post_message", "Gets a message across.", "send"),
        ("card_charge", "Gets the money.", "send"),
        ("get_order", "Order details by id.", "read"),
        ("get_order", "Order a meal.", "write"),
        ("waiting_list", "Shuffles the people who wait.", "write"),
        ("alarm_status", "Overrides the status of an alarm.", "write"),
        ("pupil_details", "PUT /pupils/{id}", "write"),
        ("track_usage", "Track usage for billing.", "write"),
        ("report_status", "Report the status to the fleet.", "send"),
        ("abuse", "Reports a user.", "send"),
        ("disk", "Reports the free space.", "read"),
        ("get_last_deploy", "Returns the newest deployment.", "read"),
        ("train_times", "Get departures from a station.", "read"),
        ("explore_town", "Generate a profile of a town.", "read"),
        ("list_rows", "Lists rows. This makes it easy to pick one.", "read"),
        ("pupils", "GET /pupils", "read"),
        # Verbs that take their meaning from their object
        ("web", "Performs a web search.", "read"),
        ("get_job_output", "Download the logs of a job.", "read"),
        ("download_logs", "Download the logs of a job to a local file.", "write"),
        ("get_token", "Generate a new token.", "write"),
        ("article", "Extract the main text from a page.", "read"),
        ("bundle", "Extract the data into a folder.", "write"),
        # No verb
        ("tides", "Current tides at a harbour.", "read"),
        ("tides", "Harbour tides. Read-only.", "read"),
        ("vault", "Not available in read-only mode.", "write"),
        ("list_tides", "Devuelve las mareas de un puerto.", "read"),
        ("mareas", "Devuelve las mareas de un puerto.", "write"),
        # Further actions
        ("tabs", "List, open or close tabs.", "write"),
        ("get_cart", "Get or create cart.", "write"),
        ("get_mail", "Get new mail and delete old mail.", "destroy"),
        ("get_mail", "Gets new mail (marks it as read).", "write"),
        ("get_job", "Fetch the next job. Then mark it as taken.", "write"),
        ("get_code", "Gets a code. Sends a copy to the owner.", "send"),
        ("get_code", "Gets a code.\n\nNote that this will revoke older codes.", "destroy"),
        ("get_code", "Gets a code.\n\nSide effects: older codes stop working.", "write"),
        ("get_code", "Gets a code.\n\nSide effects: none.", "read"),
        ("list_admins", "List users who can create or delete projects.", "read"),
        ("list_trades", "Get recent trades (buys, sells, grants).", "read"),
        ("list_rows", "Lists rows. Set a limit to get fewer. Accepts a name or an id.", "read"),
        ("list_rows", "Lists rows. It does not delete or change anything.", "read"),
        ("list_rows", "Lists rows. To drop one, call delete_row.", "read"),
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


@pytest.mark.parametrize(
    ("name", "description", "properties", "expected"),
    [
        ("invoices", "", {"pageSize": {}}, "read"),
        ("invoices", "", {"query": {}, "limit": {}}, "read"),
        ("card", "", {"limit": {}}, "write"),
        ("invoices", "Reconciles the invoices.", {"page_size": {}}, "write"),
        ("invoices", "", {"action": {"enum": ["list", "get"]}}, "read"),
        ("invoices", "Lists invoices, and more.", {"action": {"enum": ["list", "void"]}}, "write"),
        ("invoices", "", {"action": {"enum": ["list", "frobnicate"]}}, "write"),
        ("list_events", "", {"action": {"enum": ["create", "delete"]}}, "read"),
        ("presence_status", "", {"new_status": {}}, "write"),
        ("memo", "Returns an id.", {"content": {}}, "write"),
        ("search_mail", "", {"recipient": {}}, "read"),
        ("find_duplicates", "Finds duplicates.", {"dryRun": {}}, "write"),
        ("invoices", "", {"action": {"enum": 3}, "mode": True, "": None}, "write"),
        ("invoices", "", ["page_size"], "write"),
    ],
)
def test_an_input_schema(name, description, properties, expected):
    assert effect(name, description, inputSchema={"properties": properties}) == expected


def test_an_output_schema_that_pages_suggests_a_read():
    assert effect("invoices", outputSchema={"properties": {"nextCursor": {}}}) == "read"


@pytest.mark.parametrize(
    ("name", "description", "expected"),
    [
        ("order_refund", "Refunds an order.", "pay"),
        ("email_trash", "Trash an email.", "delete"),
        ("email_archive", "Archives an email.", "change"),
        ("comment_on_issue", "Add a comment.", "send"),
        ("reset_project", "Permanently deletes all rows.", "delete"),
        ("unpin_note", "Removes the pin.", "change"),
        ("orders.refund", "", "pay"),
        ("mcp__mail__archive_thread", "", "change"),
        ("recharge_card", "", "pay"),
        ("unshare_folder", "", "change"),
    ],
)
def test_the_kind_is_that_of_the_main_verb(name, description, expected):
    assert kind_of(read_definition({"name": name, "description": description})).name == expected


@pytest.mark.parametrize("name", ["", "_", "and", "mcp__a__", "a.", "v2", "\u5929\u6c14"])
def test_a_name_without_words_is_not_understood(name):
    assert kind_of(read_definition({"name": name, "description": "[] () : ."})) is None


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
