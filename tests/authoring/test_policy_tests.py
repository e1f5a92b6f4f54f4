"""`agentguard policy test`."""

import json
from pathlib import Path

import pytest

SHIPPED = sorted((Path(__file__).parents[2] / "policies").glob("*.test.yaml"))
POLICY = """
tools:
  drop:
    facts: {db: {from: get_db, with: {name: args.name}, max_age: 5m}}
    require: [{id: idle, that: "db.users == 0 && context.admin && user.last_message == 'go'"}]
"""
CASES = """
version: 1
context: {admin: true}
cases:
  - name: idle
    history: [{user: go}, {tool: get_db, args: {name: a}, result: {users: 0}, age: 5m}]
    call: {tool: drop, args: {name: a}}
    expect: allow
  - name: old
    history: [{user: go}, {tool: get_db, args: {name: a}, result: {users: 0}, age: 6m}]
    call: {tool: drop, args: {name: a}}
    expect: need_evidence
    missing: [db.users]
    checks: [evidence.missing]
    rules: [idle]
"""


@pytest.mark.parametrize("cases", SHIPPED, ids=lambda path: path.name)
def test_every_shipped_policy_passes_its_cases(cli, cases):
    status, out, err = cli("policy", "test", cases)
    assert status == 0, out + err


def test_cases_are_found_from_the_policy_themselves_or_a_folder(cli, write):
    policy, cases = write(POLICY, "db.v2.yaml"), write(CASES, "db.v2.test.yaml")
    for args in ([policy], [cases], [cases.parent], ["--policy", policy]):
        assert cli("policy", "test", *args) == (0, "2 passed, 0 failed\n", "")
    assert cli("policy", "test", cases, "--policy", "none")[0] == 1


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("expect: need_evidence", "expect: deny", "expected deny, got need_evidence"),
        ("[db.users]", "[]", "expected missing [], got [db.users]"),
        ("[evidence.missing]", "[rule.error]", "expected a finding of rule.error"),
        ("rules: [idle]", "rules: [busy]", "expected rules [busy], got [idle]"),
    ],
)
def test_a_failing_case_is_shown_with_its_line_and_findings(cli, write, old, new, problem):
    policy, cases = write(POLICY), write(CASES.replace(old, new), "policy.test.yaml")
    status, out, _ = cli("policy", "test", policy)
    assert (status, out.splitlines()[0]) == (1, f"{cases}:8: FAILED old: {problem}")
    assert "db.users is not known" in out
    report = json.loads(cli("policy", "test", policy, "--format", "json")[1])
    assert (report["passed"], report["cases"][1]["problems"]) == (1, [problem])


@pytest.mark.parametrize(
    ("cases", "words"),
    [
        (None, "has no cases"),
        ("version: 1\ncases: []", "policy.test.yaml:2: "),
        (CASES.replace("version: 1", "version: 2"), "policy.test.yaml:1: "),
        (CASES.replace("expect: allow", "expected: allow"), "policy.test.yaml:7: unknown key"),
        (CASES.replace("{user: go}", "{user: go, tool: x}"), "either `user` alone"),
        (CASES.replace("[evidence.missing]", "[evidence.mising]"), "Did you mean `evidence.missing`?"),
    ],
)
def test_bad_cases_are_bad_input(cli, write, cases, words):
    if cases:
        write(cases, "policy.test.yaml")
    status, _, err = cli("policy", "test", write(POLICY))
    assert status == 2
    assert words in err


def test_a_history_can_hold_what_the_agent_said(cli, write):
    policy = write("""tools: {drop: {require: [{that: "assistant.last_message == 'Drop it?'"}]}}""", "a.yaml")
    cases = """
    cases:
      - {name: asked, history: [{assistant: "Drop it?"}, {user: go}], call: {tool: drop}, expect: allow}
      - {name: unanswered, history: [{user: go}, {assistant: "Drop it?"}], call: {tool: drop}, expect: need_evidence}
    """
    write(cases, "a.test.yaml")
    assert cli("policy", "test", policy) == (0, "2 passed, 0 failed\n", "")
    write(cases.replace("}, {user: go", ", user: go"), "a.test.yaml")
    assert "`assistant` alone" in cli("policy", "test", policy)[2]
