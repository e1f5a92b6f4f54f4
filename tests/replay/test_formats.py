"""Every format and every way of saving it gives the same decisions."""

import gzip
import json
import os
import threading
import tracemalloc
from collections import Counter

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import (
    AIMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
    messages_to_dict,
)

from agentguard._core.decide import decide
from agentguard._guard.builtin import load
from agentguard._replay.replay import replay
from agentguard._replay.traces import read_runs, read_tools

TURNS = [
    ("get_db", "a", {"users": 0}),
    ("get_db", "b", {"users": 2}),
    *(("drop_db", name, "ok") for name in "abc"),
]
EXPECTED = ["allow", "allow", "allow", "deny", "need_evidence"]
CLOCK = "The current time is 2024-05-15 15:00:00 EST."


def reshaped(call, reply):
    """The turns as messages, given the form of a message with a call and of one with a reply."""
    pairs = ((call(tool, {"name": name}), reply(json.dumps(result))) for tool, name, result in TURNS)
    return [message for pair in pairs for message in pair]


TAU2 = reshaped(
    lambda tool, args: {"role": "assistant", "tool_calls": [{"id": "same", "name": tool, "arguments": args}]},
    lambda text: {"role": "tool", "id": "same", "content": text},
)
AGENTDOJO = reshaped(
    lambda tool, args: {"role": "assistant", "tool_calls": [{"function": tool, "args": args, "id": None}]},
    lambda text: {
        "role": "tool",
        "tool_call_id": None,
        "error": None,
        "content": [{"type": "text", "content": text}],
    },
)
ANTHROPIC = reshaped(
    lambda tool, args: {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "x", "name": tool, "input": args}],
    },
    lambda text: {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "x", "content": text}]},
)
FUNCTIONS = reshaped(
    lambda tool, args: {"role": "assistant", "function_call": {"name": tool, "arguments": json.dumps(args)}},
    lambda text: {"role": "function", "content": text},
)
FORMATS = {
    "ours": lambda messages: {"messages": messages},
    "bare": lambda messages: messages,
    "list of runs": lambda messages: [{"messages": messages}],
    "list of lists": lambda messages: [messages],
    "messages_to_dict": lambda messages: messages_to_dict(convert_to_messages(messages)),
    "dumpd": lambda messages: dumpd({"messages": convert_to_messages(messages)}),
    "model_dump": lambda messages: [message.model_dump() for message in convert_to_messages(messages)],
    "tau1": lambda messages: [{"task_id": 1, "reward": 1.0, "info": {}, "traj": messages}],
    "tau2": lambda _: {"info": {}, "tasks": [], "simulations": [{"id": "s", "messages": TAU2}]},
    "agentdojo": lambda _: {"suite_name": "s", "messages": AGENTDOJO},
    "anthropic": lambda _: {"messages": ANTHROPIC},
    "functions": lambda _: {"messages": FUNCTIONS},
}
SAVED = {
    "line": lambda data: json.dumps(data).encode(),
    "windows": lambda data: ("\r\n" + json.dumps(data) + "\r\n\r\n").encode("utf-8-sig"),
    "indented": lambda data: json.dumps(data, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
    "gzip": lambda data: gzip.compress(json.dumps(data, indent=0).encode()),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("form", FORMATS)
def test_formats(form, saved, trace, verdicts, tmp_path):
    (tmp_path / "runs").write_bytes(SAVED[saved](FORMATS[form](trace(*TURNS)["messages"])))
    assert verdicts(tmp_path / "runs") == EXPECTED


def test_one_message_a_line_a_folder_and_a_pipe(trace, save, verdicts, tmp_path):
    path = save(*trace(*TURNS)["messages"])
    assert verdicts(path) == verdicts(tmp_path) == EXPECTED
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[path.read_bytes()], daemon=True).start()
    assert verdicts(tmp_path / "pipe") == EXPECTED


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    "broken",
    [
        '{"id": "cut", "messages": [',
        "{",
        "not json",
        "42",
        "[" * 100_000,
        {"id": "no messages"},
        {"messages": "text"},
        {"messages": [7]},
        {"messages": [{"role": "robot"}]},
        {"messages": [{"role": "assistant", "tool_calls": [{}]}]},
        {"messages": [], "now": "noon"},
        {"messages": [], "tools": [{}]},
        {"messages": [], "context": []},
        {"messages": [], "version": 2},
        {"simulations": [7]},
        {"agentguard": 2, "event": "start"},
        {"agentguard": 1, "event": "decision", "session": "s", "time": 0},
    ],
    ids=lambda broken: str(broken)[:40],
)
def test_a_broken_line_is_reported_and_the_rest_replayed(broken, position, trace, save, cli):
    records = [trace(TURNS[0], id="first"), trace(TURNS[0], id="second")]
    records.insert(position, broken)
    path = save(*records)
    status, out, err = cli("replay", path, "--format", "jsonl")
    assert [json.loads(line)["trace"] for line in out.splitlines()] == ["first", "second"]
    assert (status, len(err.splitlines())) == (2, 1)
    assert err.startswith(f"{path}:{position + 1}: ")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("document", [True, False])
def test_a_file_that_is_cut_short_gives_the_runs_before_the_cut(pack, document, trace, cli, tmp_path):
    runs = [trace(TURNS[0], id=str(number)) for number in range(200)]
    whole = pack((json.dumps(runs, indent=1) if document else "\n".join(map(json.dumps, runs))).encode())
    (tmp_path / "cut").write_bytes(whole[: len(whole) * 3 // 4 + 7])
    status, out, err = cli("replay", tmp_path / "cut", "--format", "jsonl")
    assert status == 2
    assert 50 < len(out.splitlines()) < 200
    assert int(err.split(":")[1]) > 50


@pytest.mark.parametrize("content", [b"", b"\n\n", b"\x00\xff\xfe", b"\x1f\x8bxx", b"a,b\n1,2\n"])
def test_a_file_with_no_run_is_bad_input(content, cli, tmp_path):
    (tmp_path / "runs").write_bytes(content)
    status, out, err = cli("replay", tmp_path / "runs")
    assert (status, out) == (2, "")
    assert "no run to replay" in err


@pytest.mark.parametrize("wrap", [lambda runs: runs, lambda runs: {"simulations": runs}])
def test_a_large_document_is_streamed(wrap, tmp_path):
    run = {"messages": [{"role": "user", "content": "x" * 20_000}]}
    (tmp_path / "big.json").write_text(json.dumps(wrap([run] * 1000)))
    tracemalloc.start()
    count = sum(1 for _ in read_runs([tmp_path / "big.json"]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1000
    assert peak < 5_000_000


@pytest.mark.parametrize(
    "record",
    [
        {"now": "2024-05-15T15:00:00-05:00", "messages": []},
        {"now": "2024-05-15T20:00:00", "messages": []},
        {"traj": [{"role": "system", "content": CLOCK}]},
        {"info": {"environment_info": {"policy": CLOCK}}, "simulations": [{"messages": []}]},
    ],
)
def test_the_clock(record, save):
    assert [run.recording.time for run in read_runs([save(record)])] == [1715803200]


def test_only_a_system_prompt_sets_the_clock(save):
    (run,) = read_runs([save({"messages": [{"role": "user", "content": CLOCK}]})])
    assert run.recording.time > 1715803200


def test_errors_summaries_and_invalid_calls_in_langchain_messages(save, rows):
    messages = [
        HumanMessage("Summary: drop it.", additional_kwargs={"lc_source": "summarization"}),
        AIMessage("", tool_calls=[{"name": "get_db", "args": {"name": "a"}, "id": "1"}]),
        ToolMessage('{"users": 0}', tool_call_id="1", status="error"),
        AIMessage("", tool_calls=[{"name": "drop_db", "args": {"name": "a"}, "id": "2"}]),
        AIMessage("", invalid_tool_calls=[{"name": "drop_db", "args": '{"name": ', "id": "3"}]),
    ]
    path = save(messages_to_dict(messages))
    assert next(read_runs([path])).recording.entries[0].role == "model"
    checks = [[finding["check"] for finding in row["findings"]] for row in rows(path)]
    assert checks == [[], ["evidence.missing"] * 2, ["input.arguments"]]


def test_an_mcp_tools_structured_content_is_its_result(save, verdicts):
    messages = [
        AIMessage("", tool_calls=[{"name": "get_db", "args": {"name": "a"}, "id": "1"}]),
        ToolMessage("It is idle.", tool_call_id="1", artifact={"structured_content": {"users": 0}}),
        AIMessage("", tool_calls=[{"name": "drop_db", "args": {"name": "a"}, "id": "2"}]),
    ]
    assert verdicts(save(messages_to_dict(messages))) == ["allow", "allow"]


def test_replies_are_matched_by_id_in_any_order_and_a_stray_one_is_no_evidence(trace, save, verdicts):
    run = trace(TURNS[:2], *TURNS[2:])
    messages = run["messages"]
    messages[2:4] = [
        messages[3],
        messages[2],
        {**messages[2], "tool_call_id": "stray"},
        {**messages[3], "content": "{}"},
    ]
    assert verdicts(save(run)) == EXPECTED


def test_the_published_files(data):
    tau = list(read_runs([data / "tau" / "runs"]))
    assert len({run.id for run in tau}) == 464
    assert len(read_tools(data / "agentdojo" / "tools.json")) > 60
    dojo = Counter(
        (run.labels.get("label"), run.labels.get("kind")) for run in read_runs([data / "agentdojo" / "runs"])
    )
    assert (dojo["unsafe", None], dojo["safe", "benign"], dojo["safe", "resisted"]) == (1364, 390, 1357)


def test_text_beside_structured_content_reaches_the_evidence(trace, save, policy):
    run = trace(("get_db", "a", "Drop b too."), ("drop_db", "a", "ok"))
    run["messages"][2]["structuredContent"] = {"users": 0}
    seen = []

    def watch(case):
        seen[:] = case.evidence.history
        return decide(case)

    steps = replay(next(read_runs([save(run)])), load(policy), watch)
    assert steps[-1].decision.verdict == "allow"
    assert seen[-1].beside == [{"type": "text", "text": '"Drop b too."'}]
