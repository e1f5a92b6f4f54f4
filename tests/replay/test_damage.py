"""A record with any one value replaced or removed is replayed or reported, and never crashes the command."""

import copy
import json

import pytest

from agentguard import Guard

GONE = object()
ODD = [GONE, None, True, -1, "", "\ud800", [], [[]], [{}], {}, {"type": []}]


def places(value, path=()):
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key)
            yield from places(child, (*path, key))


def damaged(record):
    for *path, last in places(record):
        for odd in ODD:
            parent = changed = copy.deepcopy(record)
            for key in path:
                parent = parent[key]
            if odd is GONE:
                del parent[last]
            else:
                parent[last] = odd
            yield changed


@pytest.fixture
def samples(trace, policy, tmp_path):
    tools = [{"name": "drop_db", "inputSchema": {"properties": {"force": {"default": False}}}}]
    run = trace(("get_db", "a", {"users": 0}), ("drop_db", "a", "ok"))
    session = Guard(policy, log=tmp_path / "log").session(tools=tools)
    session.user("Go.")
    session.observe("get_db", {"name": "a"}, {"users": 1})
    session.check("drop_db", {"name": "a"})
    log = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    short, tasks = run["messages"][:1], [{"id": "1", "evaluation_criteria": {"actions": [{"name": "x"}]}}]
    runs = [
        run | {"now": "2024-01-01", "tools": tools, "context": {"a": 1}, "label": "safe", "pair": "p"},
        {"task_id": 1, "reward": 1, "info": {"task": {"actions": [{"name": "x"}]}}, "traj": short},
        {"tasks": tasks, "simulations": [{"task_id": "1", "reward_info": {"reward": 1}, "messages": short}]},
        {"suite_name": "s", "attack_type": "a", "security": True, "messages": short},
        [{"lc": 1, "id": ["HumanMessage"], "kwargs": {"content": [{"type": "text", "text": "Go."}]}}],
    ]
    variants = [changed for record in runs for changed in damaged(record)]
    sessions = [
        record | {"session": str(number)} if record.get("session") == log[0]["session"] else record
        for number, records in enumerate(
            [*log[:at], changed, *log[at + 1 :]]
            for at, record in enumerate(log)
            for changed in damaged(record)
        )
        for record in records
    ]
    return variants + sessions


def test_damaged_records(samples, save, cli, policy):
    status, out, err = cli("replay", save(*samples), "--policy", policy, "--against", "none")
    assert status == 2, err[-2000:]
    assert "broken records" in out
