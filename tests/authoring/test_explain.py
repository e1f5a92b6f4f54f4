import json

import pytest
import yaml

from agentguard import Guard

POLICY = """
    version: 1
    extends: none
    tools:
      get_database: {effect: read}
      drop_database:
        effect: destroy
        facts:
          db: {from: get_database, with: {name: args.name}}
        require:
          - {that: db.active_connections == 0, id: idle}
          - {that: db.backup_age_days <= 6 || db.disposable, else: ask}
      refund:
        effect: write
        require:
          - that: args.amount < 100 && context.role == "support"
"""


@pytest.fixture
def explain(cli):
    def explain(*args):
        status, out, err = cli("explain", *args, "--format", "json")
        assert status in (0, 1), err
        return json.loads(out)["calls"]

    return explain


def kinds(call):
    return {change["kind"]: change for change in call["changes"]}


@pytest.fixture
def log(write, tmp_path):
    session = Guard(write(POLICY), log=tmp_path / "audit.jsonl").session()
    session.observe("get_database", {"name": "orders"}, {"active_connections": 3, "backup_age_days": 1})
    session.check("drop_database", {"name": "orders"})
    session.observe("get_database", {"name": "orders"}, {"active_connections": 0, "backup_age_days": 1})
    session.check("drop_database", {"name": "orders"})
    return tmp_path / "audit.jsonl"


def test_missing_facts_come_with_their_lookup(cli, write):
    call = ("--tool", "drop_database", "--args", '{"name": "orders"}')
    status, out, _ = cli("explain", *call, "--policy", write(POLICY))
    assert status == 1
    assert out.startswith("drop_database: need_evidence\n  Its effect is destroy, as the policy declares.")
    assert '1. get_database(name="orders") shows db.active_connections = 0.' in out
    assert 'get_database(name="orders") shows db.backup_age_days = 6.' in out


def test_the_nearest_argument_that_passes(explain, write):
    given = ("--tool", "refund", "--args", '{"amount": 250}', "--context", '{"role": "support"}')
    [call] = explain(*given, "--policy", write(POLICY))
    assert kinds(call)["inputs"]["values"] == {"args.amount": 99}


def test_a_logged_call_is_explained_on_the_evidence_of_its_time(explain, write, log):
    [call] = explain(log, "--policy", write(POLICY))
    assert call["rules"][0] == {
        "that": "db.active_connections == 0",
        "answer": "false",
        "values": {"db.active_connections": "3"},
    }
    assert kinds(call)["inputs"]["values"] == {"db.active_connections": 0}
    assert kinds(call)["policy"]["policy"]["exceptions"][0]["rule"] == "idle"
    assert "approval" not in kinds(call)
    both = explain(log, "--tool", "drop_database", "--policy", write(POLICY))
    assert [each["verdict"] for each in both] == ["deny", "allow"]


@pytest.mark.parametrize("query", ["DELETE FROM t", 'DELETE FROM t -- "é\\ 😀\n\x1b[2J: {a}'])
def test_the_exception_allows_that_call_and_no_other(explain, write, query):
    [call] = explain("--tool", "execute_sql", "--args", json.dumps({"query": query}))
    assert "approval" in kinds(call)
    session = Guard(write(yaml.safe_dump({"version": 1} | kinds(call)["policy"]["policy"]))).session()
    assert session.check("execute_sql", {"query": query}).verdict == "allow"
    assert session.check("execute_sql", {"query": "DELETE FROM u"}).verdict == "ask"


def test_a_trace_s_call_by_id(cli, write):
    function = {"name": "bash", "arguments": json.dumps({"command": "ls"})}
    broken = {"name": "bash", "arguments": "{"}
    calls = [{"id": "a", "function": broken}, {"id": "b", "function": function}]
    trace = write(
        json.dumps({"id": "r", "messages": [{"role": "assistant", "tool_calls": calls}]}), "t.jsonl"
    )
    status, out, _ = cli("explain", trace, "--call", "b")
    assert (status, out.splitlines()[0], out.splitlines()[-1]) == (
        0,
        "bash (call b of r): allow",
        "  Nothing holds it.",
    )
    assert "No policy can waive input.arguments." in cli("explain", trace)[1]
    assert cli("explain", trace, "--call", "c")[0] == 2


def test_a_changed_definition_gets_a_new_pin(explain, write):
    policy = write(f"version: 1\nextends: none\ntools: {{t: {{pin: {{definition: 'sha256:{'0' * 64}'}}}}}}")
    [call] = explain("--tool", "t", "--tools", write('[{"name": "t"}]', "t.json"), "--policy", policy)
    assert list(kinds(call)["policy"]["policy"]) == ["tools"]


def test_an_address_from_nowhere_needs_the_user_s_word(explain):
    [call] = explain(
        "--tool", "send_email", "--args", '{"to": "kim@example.org"}', "--user", "What is the weather?"
    )
    assert kinds(call)["inputs"]["request"] == "send email: kim@example.org"


def test_no_secret_is_shown(cli, write):
    policy = write(
        "version: 1\nextends: none\ntools: {login: {require: [{that: 'size(args.password) > 20'}]}}"
    )
    _, out, _ = cli("explain", "--tool", "login", "--args", '{"password": "hunter22"}', "--policy", policy)
    assert "args.password is a secret" in out and "hunter22" not in out
    assert "It covers every call of this tool." in out


@pytest.mark.parametrize(
    "args", [(), ("--tool", "t", "--args", "[1]"), ("--tool", "t", "--args", "{"), ("no",)]
)
def test_bad_usage(cli, args):
    status, out, err = cli("explain", *args)
    assert (status, out) == (2, "") and err.startswith("agentguard: ")
