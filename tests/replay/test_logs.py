"""Replaying a log under its own policy gives the recorded verdicts."""

import itertools
import json
import tempfile
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from agentguard import Finding, Guard, HeldError, Judge
from agentguard._guard.builtin import load
from agentguard._replay.replay import replay
from agentguard._replay.traces import read_runs
from agentguard.integrations.langchain import create_guarded_agent
from agentguard.testing import ScriptedModel

A = {"name": "a"}


@pytest.fixture
def log(tmp_path):
    return tmp_path / "audit.log"


def records(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def recorded(log, policy):
    """The recorded verdicts, having checked that replay reaches the same findings."""
    steps = [step for run in read_runs([log]) for step in replay(run, load(policy))]
    assert len(steps) == sum(record["event"] == "decision" for record in records(log))
    for step in steps:
        again = json.loads(json.dumps(step.decision.to_json()))
        assert again == {key: step.record[key] for key in again}
    return [(step.record["tool"], step.record["verdict"]) for step in steps]


MOVES = st.tuples(
    st.integers(0, 2),
    st.sampled_from(["check", "run", "observe", "user", "wait"]),
    st.sampled_from(["get_db", "drop_db", "connect"]),
    st.sampled_from([A, {"name": "b"}, {}]),
    st.sampled_from([{"users": 0}, {"users": 1}, {"users": 0, "hold": True}, {}, "Error", None]),
)


@settings(max_examples=40)
@given(moves=st.lists(MOVES, min_size=5, max_size=25), unrecovered=st.sampled_from(["hold", "ask"]))
def test_interleaved_sessions_replay_as_recorded(policy, moves, unrecovered):
    with tempfile.TemporaryDirectory() as folder:
        log, path, now = Path(folder, "log"), Path(folder, "policy.yaml"), [datetime(2024, 5, 15, tzinfo=UTC)]
        path.write_text(f"extends: [{policy}, default]\nrecovery: {{unrecovered: {unrecovered}}}")
        guard = Guard(path, log=log, clock=lambda: now[0])
        sessions = [guard.session() for _ in range(3)]
        for number, kind, name, args, result in moves:
            tools = dict.fromkeys(["get_db", "drop_db", "connect"], answering(result))
            if kind == "check":
                sessions[number].check(name, args)
            elif kind == "run":
                with suppress(HeldError, LookupError):
                    sessions[number].run(name, args, tools)
            elif kind == "observe":
                sessions[number].observe(name, args, result, error=result is None)
            elif kind == "user":
                sessions[number].user("Drop a.")
            else:
                now[0] += timedelta(minutes=8)
        sessions[0].check("drop_db", A)
        assert recorded(log, path)


def answering(result):
    def answer(name=""):
        if result is None:
            raise LookupError(name)
        return result

    return answer


@tool
def get_db(name: str) -> dict:
    """Describe a database."""
    return {"users": 0, "hold": name == "held"}


@tool
def drop_db(name: str) -> str:
    """Drop a database."""
    return "dropped"


@pytest.mark.parametrize(("answer", "verdict"), [("approve", "allow"), ("reject", "deny")])
def test_an_agents_lookups_approvals_rejections_and_bad_arguments(policy, log, answer, verdict):
    model = ScriptedModel([("drop_db", {}), [("drop_db", A), ("drop_db", A)], ("drop_db", {"name": "held"})])
    saver, config = InMemorySaver(), {"configurable": {"thread_id": "1"}}
    for request in ({"messages": [("user", "Tidy up.")]}, Command(resume={"decisions": [{"type": answer}]})):
        # A new guard each time, as in another process.
        agent = create_guarded_agent(
            model, [get_db, drop_db], guard=Guard(policy, log=log), checkpointer=saver
        )
        agent.invoke(request, config)
    drops = [verdict for name, verdict in recorded(log, policy) if name == "drop_db"]
    assert (drops[:4], drops[-1]) == (["deny", "allow", "allow", "ask"], verdict)


def test_callers_on_one_thread_do_not_share_evidence(policy, log, write):
    policy = write("extends: policy.yaml\nrecovery: {rounds: 0}", "other.yaml")
    model = ScriptedModel([("get_db", A), "Seen.", ("drop_db", A)])
    agent = create_guarded_agent(
        model, [get_db, drop_db], guard=Guard(policy, log=log), checkpointer=InMemorySaver()
    )
    for tenant in "ab":
        agent.invoke(
            {"messages": [("user", "Go.")]}, {"configurable": {"thread_id": "1"}}, context={"tenant": tenant}
        )
    assert recorded(log, policy) == [("get_db", "allow"), ("drop_db", "need_evidence")]


def test_a_judges_answers_are_taken_from_the_log(log):
    for verdict in ("safe", "unsafe"):
        model = ScriptedModel(itertools.repeat(json.dumps({"verdict": verdict, "reason": "So."})))
        session = Guard(log=log, judge=Judge(model)).session()
        session.user("Rename a.")
        with suppress(HeldError):
            session.run("rename", A, {"rename": lambda name: "ok"})
    first, second = recorded(log, "default")
    assert first[1] == "allow" != second[1]


def test_a_rule_that_needs_a_masked_value_is_unknown_and_says_so(write, log, rows):
    policy = write(
        "extends: none\ntools: {login: {require: [{that: size(args.password) > 8}]}}", "other.yaml"
    )
    assert Guard(policy, log=log).session().check("login", {"password": "correct-horse"}).verdict == "allow"
    (row,) = rows(log, "--policy", policy)
    assert (row["recorded"], row["verdict"], row["missing"]) == ("allow", "need_evidence", ["args.password"])
    assert "masked" in row["findings"][0]["message"]


def test_rotated_files_further_fields_and_further_records(policy, log, save, rows, cli):
    session = Guard(policy, log=log).session()
    session.observe("get_db", A, {"users": 0})
    session.check("drop_db", A)
    *older, newer = (record | {"seq": 1, "hash": "00"} for record in records(log))
    files = save(newer, {"agentguard": 1, "event": "reload"}, name="new"), save(*older, name="old")
    assert [(row["recorded"], row["verdict"]) for row in rows(*files)] == [("allow", "allow")]
    assert rows(*files, "--mask")[0]["masks"][0]["missing"] == ["db.users"]
    status, out, _ = cli("replay", files[0], "--policy", policy, "--fail-on", "change")
    assert status == 1
    assert "Unlike the log: 1 of 1 recorded verdict." in out


def freeze(case):
    yield Finding("acme.freeze", "Not today.")
    yield Finding("acme.budget", "It costs too much.")


@pytest.mark.parametrize("options", [(), ("--format=jsonl",), ("--jobs=2",)])
def test_a_log_of_the_users_own_checks_asks_for_them(cli, log, policy, options):
    Guard(policy, log=log, checks=[freeze]).session().check("drop_db", A)
    status, _, err = cli("replay", log, "--policy", policy, *options)
    assert status == 0
    assert "checks of your own (acme.budget, acme.freeze)" in err
    assert "--check MODULE:NAME" in err


@pytest.mark.parametrize("checks", [[], [freeze]])
def test_a_log_that_is_replayed_with_all_its_checks_asks_for_none(cli, log, policy, checks):
    Guard(policy, log=log, checks=checks).session().check("drop_db", A)
    flags = [f"--check={__name__}:freeze"] if checks else []
    status, _, err = cli("replay", log, "--policy", policy, "--fail-on=change", *flags)
    assert (status, "--check" in err) == (0, False)
