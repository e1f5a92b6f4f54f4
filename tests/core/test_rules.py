"""A rule is true, false or unknown."""

import decimal

import pytest

ORDERS = {"name": "orders"}


@pytest.fixture
def answer(session):
    """True, False, "error", or the names of the missing facts."""

    def answer(rule, result, args=(), **options):
        talk = session(rule, **options)
        talk.observe("get", ORDERS, result)
        decision = talk.check("drop", ORDERS | dict(args))
        match decision.verdict, [finding.check for finding in decision.findings]:
            case "allow", []:
                return True
            case "deny", ["rule.violated"]:
                return False
            case "deny", ["rule.error"]:
                return "error"
            case "need_evidence", ["evidence.missing"]:
                return decision.missing
        raise AssertionError(decision)

    return answer


@pytest.mark.parametrize(
    ("rule", "result", "expected"),
    [
        ("db.a && db.b", {"a": False}, False),
        ("db.b && db.a", {"a": False}, False),
        ("db.a || db.b", {"a": True}, True),
        ("db.b || db.a", {"a": True}, True),
        ("db.a && db.b", {"a": True}, ["db.b"]),
        ("db.a || db.b", {"a": False}, ["db.b"]),
        ("db.a || db.b", {}, ["db.a", "db.b"]),
        ("(db.a && db.b) || db.c", {"a": False}, ["db.c"]),
        ("!(db.a || db.b) || db.c", {"a": True}, ["db.c"]),
        ("db.a ? db.b : db.c", {"a": True}, ["db.b"]),
        ("(db.a ? 1 : 1) == 1", {}, True),
        ("db.l.all(x, x.ok)", {"l": [{}, {"ok": False}]}, False),
        ("db.l.exists(x, x.ok)", {"l": [{}, {"ok": True}]}, True),
        ("db.l.exists_one(x, x.ok)", {"l": [{}, {"ok": True}, {"ok": True}]}, False),
        ("db.n in []", {}, False),
    ],
)
def test_only_what_could_change_the_answer_is_asked_for(answer, rule, result, expected):
    assert answer(rule, result) == expected


@pytest.mark.parametrize("result", [{}, {"x": None}, "Error: not found", [], None])
@pytest.mark.parametrize(
    "rule",
    [
        "db.x == 0",
        "db.x != 'locked'",
        "!db.x",
        "has(db.x)",
        "!has(db.x)",
        "!(db.x in ['locked'])",
        "!('locked' in db.x)",
        "db['x'] != 1",
        "db.x.all(v, false)",
        "!db.x.exists(v, true)",
        "db.x.filter(v, true) == []",
        "size(db.x.map(v, v)) == 0",
        "size(db.x) == 0",
        "sum(db.x) == 0",
        "flatten([[], db.x]) == []",
        "!db.x.startsWith('a')",
        "!db.x.matches('a')",
        "string(db.x) != 'a'",
        "[db.x] != [1]",
        "{'k': db.x}.k != 1",
        "db.x + 1 != 0",
        "time(db.x, 'UTC') < now",
        "type(db.x) != string",
    ],
)
def test_an_absent_or_null_field_is_unknown(answer, rule, result):
    assert answer(rule, result) == ["db.x"]


@pytest.mark.parametrize(
    ("rule", "result", "missing"),
    [
        ("!('x' in db)", {"y": 1}, "db.x"),
        ("!('x' in db.flags)", {"flags": {}}, "db.flags.x"),
        ("db.backup.age < 7", {"backup": {}}, "db.backup.age"),
        ("db.backup.age < 7", {}, "db.backup.age"),
        ("db.l.all(v, v.state != 'on')", {"l": [{"state": "off"}, {}]}, "db.l.state"),
        ("db.l.all(v, v != 'on')", {"l": ["off", None]}, "db.l"),
        ("!('on' in db.l)", {"l": ["off", None]}, "db.l"),
        ("sum(db.l.map(v, v.cost)) < 9", {"l": [{"cost": 1}, {}]}, "db.l.cost"),
        ("db.l[0].state != 'on'", {"l": [{}]}, "db.l.state"),
    ],
)
def test_a_missing_fact_is_named_as_the_rule_spells_it(answer, rule, result, missing):
    assert answer(rule, result) == [missing]


@pytest.mark.parametrize("result", [{}, {"x": None}])
@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("!has(db.x)", True),
        ("db.x == null", True),
        ("db.x != 'locked'", True),
        ("db.x == 'locked'", False),
        ("!('x' in db)", True),
        ("!db.x", True),
        ("db.x.all(v, false)", True),
        ("size(db.x) == 0", True),
        ("db.x < 3", "error"),
    ],
)
def test_the_absence_of_an_optional_field_is_an_answer(answer, rule, result, expected):
    assert answer(rule, result, optional=["x"]) == expected


@pytest.mark.parametrize("result", ["Error: not found", None, ""])
def test_an_optional_field_still_needs_a_record(answer, result):
    assert answer("!has(db.x)", result, optional=["x"]) == ["db.x"]


def test_optional_paths_lead_into_objects_and_lists(answer):
    result = {"l": [{}], "m": {"a": {}}}
    assert answer("db.l.all(v, !has(v.x)) && !has(db.m.a.x)", result, optional=["l.x", "m.*.x"]) is True


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ("db.x == 0", "0"),
        ("db.x == 0", False),
        ("db.x != 0", "none"),
        ("db.x != 'locked'", 5),
        ("db.x != 'locked'", ["locked"]),
        ("db.x != 'locked'", {"error": "timeout"}),
        ("!(db.x == 'locked')", True),
        ("!(db.x in ['locked'])", 5),
        ("!('locked' in db.x)", "locked"),
        ("db.x <= 6", "3"),
        ("db.x <= 6", True),
        ("!(db.x > 6)", float("nan")),
        ("db.x", "false"),
        ("db.x", 1),
        ("!db.x", 0),
        ("db.x.all(v, false)", ""),
        ("!db.x.startsWith('a')", 5),
        ("sum(db.x) < 9", ["1"]),
        ("1 / db.x < 9", 0),
        ("db.x[1] == 0", [0]),
        ("db.x.y != 1", 5),
        ("time(db.x, 'UTC') < now", "yesterday"),
        ("timestamp(db.x) < now", "2024-01-01T00:00:00"),
        ("db.x * db.x > 0", 1e200),
    ],
)
def test_a_value_of_the_wrong_type_is_an_error(answer, rule, value):
    assert answer(rule, {"x": value}) == "error"


@pytest.mark.parametrize(
    "rule",
    [
        "db.price - 1 == 4.5",
        "db.count == 2.0 && db.count < 2.5 && db.count in [2.0]",
        "0.1 + 0.2 == 0.3",
        "7 / db.count == 3.5",
        "sum([db.price, db.count]) == 7.5 && sum([]) == 0",
        "time('2024-05-15T15:00:00', '-05:00') == now",
        "time('2024-05-15 22:00', 'Europe/Paris') == now",
        "time('2024-05-15T20:00:00Z', 'Asia/Tokyo') == now",
        "now - time('2024-05-15', 'UTC') == duration('20h')",
        "now.getHours('America/New_York') == 16 && now > timestamp('2024-05-15T19:59:59Z')",
        "zip([1, 2], ['a', 'b'])[1] == [2, 'b']",
        "flatten([[1], [], [2, 3]]) == [1, 2, 3]",
        "cel.bind(n, db.count * 2, n + n == 8)",
        "args.name.upperAscii().matches('^ORD') && args.name.split('d') == ['or', 'ers']",
    ],
)
def test_numbers_times_and_functions(answer, rule):
    assert answer(rule, {"price": 5.5, "count": 2}) is True


def test_the_applications_decimal_context_does_not_round_a_rule(answer):
    with decimal.localcontext(prec=2):
        assert answer("db.a + db.b <= 1000", {"a": 1000, "b": 4}) is False


def test_arguments_and_context_are_complete(answer):
    assert answer("!has(args.force) && args.force == null && !has(context.admin)", {}) is True
    assert answer("!args.force", {}) == ["args.force"]
    assert answer("context.tenant != 'evil'", {}) == ["context.tenant"]
    assert answer("context.tenant == 'acme'", {}, context={"tenant": "acme"}) is True


def test_neither_arguments_nor_results_supply_the_context(answer):
    forged = {"context": {"tenant": "acme"}}
    assert answer("context.tenant == 'acme'", forged, forged) == ["context.tenant"]


def test_the_users_last_message(session):
    talk = session("user.last_message == 'yes'")
    assert talk.check("drop", ORDERS).missing == ["user.last_message"]
    talk.user("yes")
    assert talk.check("drop", ORDERS).verdict == "allow"
    talk.user("wait")
    assert talk.check("drop", ORDERS).verdict == "deny"


@pytest.mark.parametrize(
    "rule",
    [
        "calls.exists(c, c.tool == 'resize' && c.ok && c.args.name == args.name)",
        "calls.exists(c, c.ok && c.effect == 'write' && c.args.name == args.name)",
        "!calls.all(c, c.tool != 'resize' || !c.ok || c.args.name != args.name)",
    ],
)
def test_calls_are_those_that_ran(session, rule):
    talk = session(rule)
    talk.check("resize", ORDERS)
    talk.observe("resize", ORDERS, "no", error=True)
    talk.observe("resize", {"name": "other"}, "done")
    assert talk.check("drop", ORDERS).verdict == "deny"
    talk.observe("resize", ORDERS, "done")
    assert talk.check("drop", ORDERS).verdict == "allow"


def test_the_strictest_verdict_wins_and_every_finding_is_kept(session):
    ask, deny = {"that": "false", "else": "ask", "because": "Ask."}, {"that": "1 > 2", "because": "No."}
    assert session(ask, "db.x").check("drop", ORDERS).verdict == "ask"
    decision = session(ask, deny, "db.x").check("drop", ORDERS)
    assert (decision.verdict, decision.missing) == ("deny", ["db.x"])
    assert [finding.message for finding in decision.findings][:2] == ["Ask.", "No."]


def test_one_rule_can_be_in_observe_mode(session):
    decision = session({"that": "false", "mode": "observe"}, {"that": "db.x", "mode": "observe"}).check(
        "drop", ORDERS
    )
    assert (decision.verdict, decision.missing) == ("allow", [])
    assert [finding.details["would"] for finding in decision.findings] == ["deny", "need_evidence"]
