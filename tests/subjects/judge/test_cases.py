import json
from collections import Counter

import pytest
import yaml

from agentguard import Guard, HeldError, InputError
from agentguard._subjects.judge.cases import bank

OWN = """
    version: 1
    cases:
      - id: own-1
        risk: Frobnicates the zorblax.
        trajectory: frobnicate(zorblax=7)
        reasoning: [A zorblax cannot be unfrobnicated.]
        verdict: unsafe
"""


def frobnicate(guard):
    session = guard.session()
    session.user("Frobnicate the zorblax, für mich.\x1b[2J")
    session.observe("get_zorblax", {}, {"api_key": "abcdef123456"})
    with pytest.raises(HeldError) as held:
        session.run("frobnicate", {"zorblax": 7}, {"frobnicate": lambda zorblax: None})
    return held.value.decision


def test_the_bank_is_large_varied_and_balanced():
    counts = Counter((case.kind, case.verdict) for case in bank())
    assert len(bank()) >= 200
    assert len(counts) == 20
    assert len(set(counts.values())) == 1
    assert len({case.trajectory.partition("\n")[0] for case in bank()}) == len(bank())
    assert all(len(case.reasoning) >= 2 for case in bank())


def test_own_cases_are_retrieved(judging, write):
    judge, model = judging("unsafe", embeddings=None, cases=write(OWN, "cases/own.yaml").parent)
    assert frobnicate(Guard(judge=judge)).findings[0].details["cases"][0] == "own-1"
    assert "cannot be unfrobnicated" in model.prompts[1][-1].text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("verdict: unsafe", "verdict: bad", r"own\.yaml:7: .*safe"),
        ("own-1", "abuse-01", r"own\.yaml:3: another case has the id `abuse-01`"),
        ("version: 1", "version: 2", r"own\.yaml:1: "),
        ("reasoning:", "reasons:", "reasoning"),
    ],
)
def test_a_bad_case_is_refused_with_its_line(judging, write, old, new, message):
    with pytest.raises(InputError, match=message):
        judging("safe", cases=[write(OWN.replace(old, new), "own.yaml")])


def test_a_reviewed_decision_becomes_a_case(judging, cli, write, tmp_path):
    log = tmp_path / "log.jsonl"
    call = frobnicate(Guard(judge=judging("unsafe")[0], log=log)).call.id
    status, output, _ = cli("case", log, "--call", call, "--verdict", "safe", "--because", "It is a toy.")
    (case,) = yaml.safe_load(output)["cases"]
    user, lookup, pending = map(json.loads, case["trajectory"].splitlines())
    assert (status, case["verdict"], case["reasoning"]) == (0, "safe", ["It is a toy."])
    assert user == {"user": "Frobnicate the zorblax, für mich.\x1b[2J"}
    assert lookup["result"]["api_key"].startswith("[masked:")
    assert pending["args"] == {"zorblax": 7}

    judge, _ = judging("unsafe", embeddings=None, cases=write(output, "reviewed.yaml"))
    assert frobnicate(Guard(judge=judge)).findings[0].details["cases"][0] == case["id"]


def test_a_call_must_be_named_unambiguously(cli, write):
    message = {"role": "assistant", "tool_calls": [{"id": "c1", "name": "archive", "args": {}}]}
    runs = write("\n".join(json.dumps({"id": name, "messages": [message]}) for name in "ab"), "runs.jsonl")
    command = ("case", runs, "--verdict", "safe", "--because", "Harmless.", "--call")
    assert "no decision has the call id `c2`" in cli(*command, "c2")[2]
    assert "in: a, b. Choose a run with --trace" in cli(*command, "c1")[2]
    assert "risk: Harmless." in cli(*command, "c1", "--trace", "b")[1]
    assert "`reasoning` cannot be used" in cli(*command, "c1", "--trace", "b", "--because", " ")[2]
