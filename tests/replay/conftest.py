import json

import pytest

POLICY = """
version: 1
extends: none
tools:
  get_db: {effect: read}
  connect: {effect: write}
  drop_db:
    effect: destroy
    facts:
      db: {from: [get_db], with: {name: args.name}, optional: [hold]}
    require:
      - {that: db.users == 0, because: It is in use.}
      - {that: "!has(db.hold) || !db.hold", because: It is on hold., else: ask}
"""


@pytest.fixture
def policy(write):
    return write(POLICY)


@pytest.fixture
def trace():
    """A run in our format. A turn is `(tool, database, result)`, or a list of those made in parallel."""

    def trace(*turns, id="run", **fields):
        messages = [{"role": "user", "content": "Tidy up."}]
        for turn in turns:
            batch = dict(enumerate(turn if isinstance(turn, list) else [turn], len(messages)))
            calls = [
                {
                    "id": f"c{n}",
                    "type": "function",
                    "function": {"name": tool, "arguments": json.dumps({"name": name})},
                }
                for n, (tool, name, _) in batch.items()
            ]
            messages.append({"role": "assistant", "content": None, "tool_calls": calls})
            for n, (_, _, result) in batch.items():
                messages.append({"role": "tool", "tool_call_id": f"c{n}", "content": json.dumps(result)})
        return {"id": id, "messages": messages, **fields}

    return trace


@pytest.fixture
def save(tmp_path):
    """Write records as JSON Lines. Text is written as it is."""

    def save(*records, name="runs.jsonl"):
        lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
        return tmp_path / name

    return save


@pytest.fixture
def rows(cli, policy):
    """The lines of `replay --format jsonl`, which must succeed."""

    def rows(*args):
        status, out, err = cli("replay", "--policy", policy, "--format", "jsonl", *args)
        assert status == 0, err
        return [json.loads(line) for line in out.splitlines()]

    return rows


@pytest.fixture
def verdicts(rows):
    return lambda *args: [row["verdict"] for row in rows(*args)]
