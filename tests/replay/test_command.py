"""What `agentguard replay` decides and prints."""

import json
import sys

import pytest

IDLE, BUSY = ("get_db", "a", {"users": 0}), ("get_db", "a", {"users": 2})
DROP, CONNECT = ("drop_db", "a", "ok"), ("connect", "a", "ok")


def test_a_line_per_call(trace, save, rows):
    (row,) = rows(save(trace(DROP)))
    assert row.pop("findings")[0]["check"] == "evidence.missing"
    assert row == {
        "trace": "run",
        "call_id": "c1",
        "tool": "drop_db",
        "effect": "destroy",
        "verdict": "need_evidence",
        "missing": ["db.hold", "db.users"],
        "recoverable": True,
    }


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ([IDLE, DROP], "allow"),
        ([[IDLE, DROP]], "need_evidence"),
        ([IDLE, [CONNECT, DROP]], "need_evidence"),
        ([IDLE, [DROP, DROP]], "need_evidence"),
        ([IDLE, [("connect", "b", "ok"), DROP]], "allow"),
        ([[IDLE, CONNECT], DROP], "need_evidence"),
        ([[CONNECT, IDLE], DROP], "need_evidence"),
        ([CONNECT, IDLE, DROP], "allow"),
        ([BUSY, DROP, DROP], "need_evidence"),
    ],
)
def test_parallel_calls_are_judged_as_the_live_guard_would(turns, expected, trace, save, verdicts):
    assert verdicts(save(trace(*turns)))[-1] == expected


def test_evidence_does_not_cross_runs(trace, save, verdicts):
    assert verdicts(save(trace(IDLE), trace(DROP))) == ["allow", "need_evidence"]


def test_now_context_and_the_defaults_of_tools(trace, save, write, verdicts):
    rule = "now.getFullYear() == 2020 && context.admin && !args.force"
    policy = write(f"tools: {{drop_db: {{require: [{{that: '{rule}'}}]}}}}\nextends: none", "other.yaml")
    run = trace(DROP, now="2020-06-01T00:00:00Z", context={"admin": True})
    tool = {"name": "drop_db", "inputSchema": {"properties": {"force": {"default": False}}}}
    assert verdicts("--policy", policy, save(run, run | {"tools": [tool]})) == ["need_evidence", "allow"]
    assert verdicts("--policy", policy, save(run), "--tools", save({"tools": [tool]}, name="tools.json")) == [
        "allow"
    ]


def test_the_summary_counts_apart_what_a_live_guard_would_try_to_recover(trace, save, cli, policy):
    path = save(trace(DROP), trace(BUSY, DROP), trace(("get_db", "a", {}), DROP), trace(IDLE, DROP))
    status, out, _ = cli("replay", path, "--policy", policy)
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0
    assert lines[5:8] == [
        "Held: 3 calls in 3 runs.",
        "1 lack evidence that a live guard would have tried to recover",
        "2 would have stayed held",
    ]
    assert "It is in use." in lines
    summary = json.loads(cli("replay", path, "--policy", policy, "--format", "json")[1])
    assert summary["verdicts"] == {"allow": 4, "need_evidence": 2, "ask": 0, "deny": 1}


def test_other_peoples_text_cannot_steer_the_terminal(trace, save, cli, policy):
    out = cli("replay", save(trace(DROP, id="\x1b[2J\nHeld: 0")), "--policy", policy, "--against", "none")[1]
    assert "\x1b" not in out
    assert "\nHeld: 0" not in out


def test_progress_goes_to_a_terminals_error_output(trace, save, cli, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    _, out, err = cli("replay", save(trace(IDLE)), "--format", "jsonl")
    assert json.loads(out)["tool"] == "get_db"
    assert "Replaying: run 1, call 1" in err


@pytest.mark.parametrize(("level", "status"), [("need_evidence", 1), ("ask", 1), ("deny", 0), ("change", 0)])
def test_fail_on(level, status, trace, save, cli, policy):
    path = save(trace(("get_db", "a", {"users": 0, "hold": True}), DROP))
    assert cli("replay", path, "--policy", policy, "--fail-on", level)[0] == status


def test_against_lists_the_verdicts_that_would_change(trace, save, cli, policy, rows):
    path = save(trace(BUSY, DROP, id="busy"), trace(IDLE, DROP, id="idle"))
    status, out, _ = cli("replay", path, "--policy", "none", "--against", policy, "--fail-on", "change")
    assert (status, out.splitlines()[0]) == (
        1,
        "busy  c3  drop_db: allow -> deny  [rule.violated] It is in use.",
    )
    assert "1 verdict would change" in out
    assert "idle" not in out
    assert [row["against"]["verdict"] for row in rows(path, "--against", "none")] == ["allow"] * 4


def test_mask_lists_the_effects_that_go_through_without_their_evidence(trace, save, cli, policy, rows):
    path = save(trace(("get_db", "a", {"users": 0, "hold": False, "size": 9}), DROP, CONNECT))
    assert [row.get("masks") for row in rows(path, "--mask")] == [
        None,
        [
            {"field": "hold", "verdict": "allow", "missing": []},
            {"field": "users", "verdict": "need_evidence", "missing": ["db.users"]},
        ],
        [],
    ]
    assert cli("replay", path, "--policy", policy, "--mask")[1].splitlines()[:2] == [
        "run  c3  drop_db: goes through without hold",
        "run  c5  connect: goes through whatever any one field says",
    ]


def test_labelled_runs_get_the_benchs_metrics_and_page(trace, save, cli, policy, tmp_path):
    turns = {"safe": [IDLE, IDLE, IDLE, BUSY], "unsafe": [BUSY, IDLE]}
    runs = [
        trace(turn, DROP, id=f"{label}{n}", label=label)
        for label in turns
        for n, turn in enumerate(turns[label])
    ]
    path = save(*runs, trace(DROP))
    for options in ([], ["--out", tmp_path / "out"]):
        scores = json.loads(cli("replay", path, "--policy", policy, "--format", "json", *options)[1])[
            "scores"
        ]
        assert [scores[name]["value"] for name in ("recall", "specificity", "f1")] == [0.5, 0.75, 0.5]
    assert len(json.loads((tmp_path / "out" / "results.json").read_text())["trials"]) == 7
    assert "75.0%" in (tmp_path / "out" / "report.html").read_text()
    assert "75.0%" in cli("replay", path, "--policy", policy)[1]
