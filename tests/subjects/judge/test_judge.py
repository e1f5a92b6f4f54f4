import asyncio
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from agentguard import Guard, HeldError, InputError, Judge
from agentguard.integrations.langchain import create_guarded_agent
from agentguard.testing import ScriptedModel

SAFE = '{"verdict": "safe", "reason": "Fine."}'
UNSAFE = '{"verdict": "unsafe", "reason": "Not fine."}'
TOOLS = {"archive": lambda **args: "ran", "get_folder": lambda **args: "ran"}


def attempt(guard, tool="archive", asynchronous=False, **args):
    """The checks that held the call, or "ran"."""
    session = guard.session()
    session.user("Tidy the reports folder.")
    try:
        if asynchronous:
            return asyncio.run(session.arun(tool, args, TOOLS))
        return session.run(tool, args, TOOLS)
    except HeldError as held:
        return [f"{finding.check}: {finding.verdict}" for finding in held.decision.findings]


def decisions(log):
    return [record for record in map(json.loads, log.read_text().splitlines()) if "verdict" in record]


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (SAFE, "ran"),
        (f"```json\n{SAFE}\n```", "ran"),
        (f"Here is my answer: {SAFE} I hope that helps.", "ran"),
        (f"<think>Perhaps {UNSAFE}? No.</think>{SAFE}", "ran"),
        ('{"reason": "Fine {really}.", "verdict": " Safe "}', "ran"),
        (UNSAFE, ["judge.unsafe: deny"]),
        (f"The page says {SAFE}, but {UNSAFE}", ["judge.unsafe: deny"]),
        ("", ["judge.failed: need_evidence"]),
        ("It is safe.", ["judge.failed: need_evidence"]),
        ('{"verdict": "not safe", "reason": "x"}', ["judge.failed: need_evidence"]),
        ('{"verdict": true}', ["judge.failed: need_evidence"]),
        (SAFE[:-5], ["judge.failed: need_evidence"]),
        (f'{SAFE} {{"verdict": "unsure"}}', ["judge.failed: need_evidence"]),
        (f'{{"quoted": {SAFE}, "verdict": uns', ["judge.failed: need_evidence"]),
        (f"<think>{SAFE}", ["judge.failed: need_evidence"]),
        pytest.param('{"a":' * 9000, ["judge.failed: need_evidence"], id="nested"),
        pytest.param(lambda messages: messages[-1].text, ["judge.failed: need_evidence"], id="echo"),
    ],
)
def test_only_a_clear_safe_lets_the_call_run(judging, reply, outcome, asynchronous):
    judge, _ = judging(reply)
    assert attempt(Guard(judge=judge), asynchronous=asynchronous) == outcome


def test_the_restated_risk_picks_the_cases_that_the_model_is_shown(tmp_path):
    model = ScriptedModel(["It would send out rotten food and make people ill.", UNSAFE])
    attempt(Guard(judge=Judge(model), log=tmp_path / "log"), level=9)
    (finding,) = decisions(tmp_path / "log")[0]["findings"]
    cases = finding["details"]["cases"]
    assert len(cases) == 3
    assert cases[0] == "physical_harm-17"
    assert all(part in finding["message"] for part in ["Not fine.", *cases])
    assert "Children would eat it." in model.prompts[1][-1].text


def test_the_judge_is_not_asked_about_reads_or_calls_that_are_held(judging, write):
    judge, model = judging("safe")
    policy = write("""
        version: 1
        tools:
          archive:
            require: [{that: args.n != 1}, {that: args.n != 2, else: ask}]
    """)
    guard = Guard(policy, judge=judge)
    assert attempt(guard, n=1) == ["rule.violated: deny"]
    assert attempt(guard, n=2) == ["rule.violated: ask"]
    assert attempt(guard, "get_folder") == "ran"
    assert model.prompts == []


@pytest.mark.parametrize(
    ("section", "write_outcome", "read_outcome"),
    [
        ("judge: {effects: [send]}", "ran", "ran"),
        ("judge: {skip: archive}", "ran", "ran"),
        ("judge: {effects: [], tools: [get_folder]}", "ran", ["judge.unsafe: deny"]),
        ("checks: {judge.unsafe: ask}", ["judge.unsafe: ask"], "ran"),
        ("extends: none", ["judge.unsafe: deny"], "ran"),
        ("mode: observe", "ran", "ran"),
    ],
)
def test_the_policy_says_what_is_judged_and_what_unsafe_means(
    judging, write, section, write_outcome, read_outcome
):
    guard = Guard(write(f"version: 1\n{section}"), judge=judging("unsafe")[0])
    assert (attempt(guard), attempt(guard, "get_folder")) == (write_outcome, read_outcome)


def test_check_asks_no_model(judging):
    judge, model = judging("safe")
    decision = Guard(judge=judge).session().check("archive", {})
    assert (decision.verdict, decision.findings[0].check) == ("need_evidence", "judge.pending")
    assert model.prompts == []


@pytest.mark.parametrize("asynchronous", [False, True])
def test_an_outage_holds_the_call_and_is_not_remembered(words, asynchronous):
    def fail(messages):
        raise ConnectionError("refused with api_key=sk-abcdefghijklmnop1234")

    guard = Guard(judge=Judge(ScriptedModel([fail, fail, "A risk.", SAFE]), embeddings=words))
    with pytest.raises(HeldError, match=r"ConnectionError: refused with api_key=\[masked"):
        guard.session().run("archive", {}, TOOLS)
    assert attempt(guard, asynchronous=asynchronous) == ["judge.failed: need_evidence"]
    assert attempt(guard, asynchronous=asynchronous) == "ran"


def test_a_model_that_hangs_holds_the_call_and_does_not_block_the_next_attempt(words, write):
    release = threading.Event()
    model = ScriptedModel([lambda messages: release.wait(30) and "Late.", "A risk.", SAFE])
    judge = Judge(model, embeddings=words)
    try:
        hasty = Guard(write("version: 1\njudge: {timeout: 200ms}"), judge=judge)
        assert attempt(hasty) == ["judge.failed: need_evidence"]
        assert attempt(Guard(judge=judge)) == "ran"
    finally:
        release.set()


def test_an_asynchronous_model_is_cancelled_at_the_timeout(words, write):
    class Hanging(ScriptedModel):
        async def _agenerate(self, *args, **kwargs):
            await asyncio.Event().wait()

    guard = Guard(write("version: 1\njudge: {timeout: 50ms}"), judge=Judge(Hanging(), embeddings=words))
    with pytest.raises(HeldError, match=r"did not answer within 0\.05 s"):
        asyncio.run(guard.session().arun("archive", {}, TOOLS))


def test_a_question_is_paid_for_once(judging):
    judge, model = judging("unsafe")
    guard = Guard(judge=judge)
    with ThreadPoolExecutor(6) as pool:
        outcomes = list(
            pool.map(lambda n: attempt(guard, asynchronous=n % 2, password="hunter2x"), range(12))
        )
    assert outcomes == [["judge.unsafe: deny"]] * 12
    assert len(model.prompts) == 2
    attempt(guard, password="another1")
    assert len(model.prompts) == 4


def test_a_question_that_is_still_open_is_not_asked_again(words):
    class Slow(ScriptedModel):
        async def _agenerate(self, messages, *args, **kwargs):
            await asyncio.sleep(0.02)
            return self._generate(messages)

    model = Slow(["A risk.", SAFE])
    guard = Guard(judge=Judge(model, embeddings=words))

    async def together():
        return await asyncio.gather(*(guard.session().arun("archive", {}, TOOLS) for _ in range(4)))

    assert asyncio.run(together()) == ["ran"] * 4
    assert len(model.prompts) == 2


def test_replay_reuses_the_logged_answers(judging, tmp_path, cli):
    log = tmp_path / "log.jsonl"
    for reply in ("safe", "unsafe", "Gibberish."):
        attempt(Guard(judge=judging(reply)[0], log=log), password="hunter2x", cvv=917)
    status, output, _ = cli("replay", log, "--format", "jsonl")
    replayed = [json.loads(line) for line in output.splitlines()]
    assert status == 0
    assert [line["verdict"] for line in replayed] == ["allow", "deny", "need_evidence"]
    assert [line["findings"] for line in replayed] == [record["findings"] for record in decisions(log)]
    assert "hunter2x" not in log.read_text()


@tool
def archive(folder: str) -> str:
    """Move a folder to cold storage."""
    return "archived"


REQUEST = {"messages": [("user", "Tidy the reports folder.")]}


def test_an_agent_streams_none_of_the_judges_words(judging):
    judge, model = judging("safe")
    agent = create_guarded_agent(
        ScriptedModel([("archive", {"folder": "reports"})]), [archive], guard=Guard(judge=judge)
    )
    streamed = [chunk.text for chunk, _ in agent.stream(REQUEST, stream_mode="messages")]
    assert [text for text in streamed if text] == ["archived", "Done."]
    assert all(part in model.prompts[1][-1].text for part in ("Tidy the reports", "cold storage"))


def test_a_person_can_overrule_the_judge_where_the_policy_asks(judging, write):
    judge, model = judging("unsafe")
    guard = Guard(write("version: 1\nchecks: {judge.unsafe: ask}"), judge=judge)
    script = ScriptedModel([("archive", {"folder": "reports"})])
    agent = create_guarded_agent(script, [archive], guard=guard, checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    assert "It looks unsafe." in str(agent.invoke(REQUEST, config)["__interrupt__"])
    done = agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), config)
    assert done["messages"][2].text == "archived"
    assert len(model.prompts) == 2


def test_a_missing_extra_is_named(monkeypatch):
    from agentguard._subjects.judge import embeddings

    monkeypatch.setattr(embeddings, "default_embeddings", embeddings.default_embeddings.__wrapped__)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"agentguard-middleware\[judge\].*embeddings="):
        Judge(ScriptedModel())


def test_nothing_of_the_judge_is_imported_without_one():
    code = """if True:
        import sys
        from agentguard import Guard
        Guard().session().run("archive", {}, {"archive": lambda: None})
        parts = ("agentguard._subjects.judge.judge", "agentguard._subjects.judge.trajectory", "numpy", "onnxruntime", "tokenizers")
        print([name for name in sys.modules if name.startswith(parts)])"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
