"""Which results count as a fact, and for how long."""

import pytest

ORDERS, IDLE, BUSY = {"name": "orders"}, {"users": 0}, {"users": 3}
IS_IDLE = "db.users == 0"


def verdict(talk):
    return talk.check("drop", ORDERS).verdict


@pytest.mark.parametrize(
    ("tool", "args", "expected"),
    [
        ("get", ORDERS, "allow"),
        ("audit", ORDERS, "allow"),
        ("get", {"name": "staging"}, "need_evidence"),
        ("get", {"name": "Orders"}, "need_evidence"),
        ("get", {}, "need_evidence"),
        ("get", {"name": "orders", "region": "eu"}, "need_evidence"),
        ("other", ORDERS, "need_evidence"),
    ],
)
def test_a_result_counts_only_if_it_came_from_these_arguments(session, tool, args, expected):
    talk = session(IS_IDLE)
    talk.observe(tool, args, IDLE | ORDERS)
    assert verdict(talk) == expected


def test_fields_merge_and_the_newer_wins(session):
    talk = session(IS_IDLE, "db.backed_up")
    talk.observe("audit", ORDERS, BUSY | {"backed_up": True})
    talk.observe("get", ORDERS, IDLE)
    assert verdict(talk) == "allow"
    talk.observe("get", ORDERS, BUSY)
    assert verdict(talk) == "deny"


def test_a_tools_newer_result_does_not_keep_what_it_no_longer_says(session):
    talk = session(IS_IDLE)
    talk.observe("get", ORDERS, IDLE)
    talk.observe("get", ORDERS, {})
    assert talk.check("drop", ORDERS).missing == ["db.users"]


@pytest.mark.parametrize(
    ("rule", "result"),
    [
        ("db == 'running'", "running"),
        ("db == 'running'", "running\n"),
        ("db == 'running'", '"running"'),
        ("db == 'running'", [{"type": "text", "text": "running"}]),
        ("db == 42 && db == '42'", "42"),
        ("db == 42", 42),
        ("db", "true"),
        ("db == [1, 2]", "[1, 2]"),
        ("db.users == 0", '{"users": 0}'),
        ("db.users == 0", [{"type": "text", "text": '{"users": 0}'}]),
        ("db.users == 0 && db.up", "{'users': 0, 'up': True}"),
        ("db.users == 0", "name='orders' users=0"),
        ("db.at == '2024-05-15T10:00:00'", "Db(at=datetime.datetime(2024, 5, 15, 10, 0))"),
        ("db.users == 0 && db.day == '2024-05-15'", "users: 0\nday: 2024-05-15\n"),
    ],
)
def test_results_are_read_as_data(session, rule, result):
    talk = session(rule)
    talk.observe("get", ORDERS, result)
    assert verdict(talk) == "allow"


@pytest.mark.parametrize(
    ("error_when", "result", "error"),
    [
        (None, "stopped", True),
        ("result.startsWith('Error')", "Error: not found", False),
        ("result.startsWith('Error')", "Error: not found\nDetail: none", False),
        ("has(result.error)", '{"error": "down"}', False),
    ],
)
def test_a_failed_call_is_no_evidence(session, error_when, result, error):
    talk = session("db != 'flying'", tools={"get": {"effect": "read", "error_when": error_when}})
    talk.observe("get", ORDERS, "landed")
    assert verdict(talk) == "allow"
    talk.observe("get", ORDERS, result, error=error)
    assert talk.check("drop", ORDERS).missing == ["db"]


@pytest.mark.parametrize(("options", "seconds"), [({"max_age": "5m"}, 300), ({}, 900)])
def test_facts_expire(session, clock, options, seconds):
    talk = session(IS_IDLE, **options)
    talk.observe("get", ORDERS, IDLE)
    clock.advance(seconds=seconds)
    assert verdict(talk) == "allow"
    clock.advance(seconds=1)
    assert verdict(talk) == "need_evidence"


@pytest.mark.parametrize(
    ("tool", "args", "error", "expected"),
    [
        ("resize", ORDERS, False, "need_evidence"),
        ("resize", ORDERS, True, "need_evidence"),
        ("resize", {"targets": [{"db": "orders"}]}, False, "need_evidence"),
        ("frobnicate", ORDERS, False, "need_evidence"),
        ("resize", {"name": "staging"}, False, "allow"),
        ("audit", ORDERS, False, "allow"),
    ],
)
def test_a_write_makes_stale_what_was_looked_up_by_its_values(session, tool, args, error, expected):
    talk = session(IS_IDLE)
    talk.observe("get", ORDERS, IDLE)
    talk.observe(tool, args, "done", error=error)
    assert verdict(talk) == expected
    talk.observe("get", ORDERS, IDLE)
    assert verdict(talk) == "allow"


def test_invalidates_makes_other_results_stale(session):
    talk = session(IS_IDLE, tools={"resize": {"effect": "write", "invalidates": ["get"]}})
    talk.observe("get", ORDERS, IDLE)
    talk.observe("resize", {}, "done")
    assert verdict(talk) == "need_evidence"


def test_a_fact_without_with_is_only_observed(session):
    talk = session(IS_IDLE, facts={"db": {"from": "get"}})
    with pytest.raises(Exception, match=r"db\.users"):
        talk.run("drop", ORDERS, {"drop": pytest.fail, "get": lambda: pytest.fail("fetched")})
    talk.observe("get", {"any": 1}, IDLE)
    talk.observe("get", {"any": 2}, IDLE | {"size": 1})
    assert verdict(talk) == "allow"
    talk.observe("get", {"any": 3}, BUSY)
    (finding,) = talk.check("drop", ORDERS).findings
    assert finding.missing == ("db.users",)
    assert "conflict" in finding.message


def test_an_empty_with_fetches_with_no_arguments(session):
    talk = session(IS_IDLE, facts={"db": {"from": "get", "with": {}}})
    assert talk.run("drop", ORDERS, {"drop": lambda name: "dropped", "get": lambda: IDLE}) == "dropped"


@pytest.mark.parametrize(("first", "expected"), [(IDLE, ["get"]), ({}, ["get", "audit"])])
def test_sources_are_tried_in_order_until_the_rules_have_what_they_need(session, first, expected):
    called = []
    tools = {
        "drop": lambda name: None,
        "get": lambda name: called.append("get") or first,
        "audit": lambda name: called.append("audit") or IDLE,
    }
    session(IS_IDLE).run("drop", ORDERS, tools)
    assert called == expected


@pytest.mark.parametrize(
    ("result", "error", "expected"),
    [
        ("Refused", False, "allow"),
        ("done", False, "need_evidence"),
        ("TimeoutError()", True, "need_evidence"),
    ],
)
def test_an_atomic_write_that_was_refused_makes_nothing_stale(session, result, error, expected):
    resize = {"effect": "write", "atomic": True, "error_when": "result == 'Refused'", "invalidates": "get"}
    talk = session(IS_IDLE, tools={"resize": resize})
    talk.observe("get", ORDERS, IDLE)
    talk.observe("resize", ORDERS, result, error=error)
    assert verdict(talk) == expected


def test_facts_are_stale_while_an_atomic_write_runs(session):
    talk = session(IS_IDLE, tools={"resize": {"effect": "write", "atomic": True}})
    talk.observe("get", ORDERS, IDLE)
    assert talk.run("resize", ORDERS, {"resize": lambda name: verdict(talk)}) == "need_evidence"


def test_only_invalidates_makes_a_lasting_result_stale(session):
    talk = session(
        IS_IDLE, tools={"get": {"effect": "read", "lasting": True}, "reset": {"invalidates": "get"}}
    )
    talk.observe("get", ORDERS, IDLE)
    talk.observe("resize", ORDERS, "done")
    assert verdict(talk) == "allow"
    talk.observe("reset", {}, "done")
    assert verdict(talk) == "need_evidence"


def test_a_write_as_a_source_is_observed_and_never_called_or_suggested(session):
    talk = session(IS_IDLE, facts={"db": {"from": ["resize", "get"], "with": {"name": "args.name"}}})
    tools = {"drop": pytest.fail, "resize": lambda name: pytest.fail("called"), "get": lambda name: {}}
    assert (
        talk.check("drop", ORDERS).findings[0].message
        == 'db.users is not known. Look it up with get(name="orders").'
    )
    with pytest.raises(Exception, match=r"db.users is not known\. get answered without it\. \["):
        talk.run("drop", ORDERS, tools)
    talk.observe("resize", ORDERS | {"size": 2}, IDLE)
    assert verdict(talk) == "allow"


REPLICAS = {
    "db": {"from": "get", "with": {"name": "args.name"}},
    "replicas": {"each": "db.ids", "from": "audit", "with": {"id": "item"}},
}


@pytest.mark.parametrize(
    ("ids", "states", "expected", "missing"),
    [
        (None, {}, "need_evidence", ["db.ids", "replicas"]),
        ([], {}, "allow", []),
        ([1, 2], {1: "stopped"}, "need_evidence", ["replicas"]),
        ([1, 2], {1: "running"}, "deny", []),
        ([1, 2], {1: "stopped", 2: "stopped", 3: "running"}, "allow", []),
        (list(range(51)), dict.fromkeys(range(51), "stopped"), "need_evidence", ["replicas"]),
        ("1, 2", {}, "deny", []),
    ],
)
def test_each_is_one_lookup_per_element_up_to_a_cap(session, ids, states, expected, missing):
    talk = session("replicas.all(state, state == 'stopped')", facts=REPLICAS)
    talk.observe("get", ORDERS, {"ids": ids})
    for id, state in states.items():
        talk.observe("audit", {"id": id}, state)
    decision = talk.check("drop", ORDERS)
    assert (decision.verdict, decision.missing) == (expected, missing)


def test_a_fact_is_looked_up_by_a_field_of_another(session):
    facts = {"db": REPLICAS["db"], "owner": {"from": "audit", "with": {"id": "db.owner"}}}
    talk = session("owner.active", facts=facts)
    assert talk.check("drop", ORDERS).missing == ["db.owner", "owner.active"]
    tools = {
        "drop": lambda name: "dropped",
        "get": lambda name: {"owner": 7},
        "audit": lambda id: {"active": id == 7},
    }
    assert talk.run("drop", ORDERS, tools) == "dropped"
