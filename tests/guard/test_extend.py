"""Checks, evidence sources and adapters that users write."""

import asyncio
import json
import sys
import threading
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from agentguard import Call, Finding, Guard, HeldError, InputError, PolicyError
from agentguard.extend import Adapter, Answer, EvidenceSource, Inquiry, Outcome, Refusal, Run

FRIDAY, MONDAY = (datetime(2026, 5, day, tzinfo=UTC) for day in (15, 18))
TOOLS = {"deploy": lambda service: "deployed"}


def no_friday_deploys(case):
    if case.call.tool == "deploy" and case.now.weekday() == 4:
        yield Finding("acme.friday", "No deploys on Fridays.")


def found(policy=None, check=no_friday_deploys, now=FRIDAY, tool="deploy"):
    decision = Guard(policy, checks=[check], clock=lambda: now).session().check(tool, {"service": "api"})
    return [(finding.check, finding.verdict) for finding in decision.findings]


@pytest.mark.parametrize("policy", ["none", "default", "strict"])
def test_a_check_holds_what_it_names_under_every_policy(policy):
    assert found(policy) == [("acme.friday", "deny")]
    assert found(policy, now=MONDAY) == []


def test_a_policy_can_waive_it_or_give_it_another_verdict(write):
    assert found(write("exceptions: [{check: acme.friday, because: A hotfix.}]")) == [
        ("acme.friday", "allow")
    ]
    assert found(write("checks: {acme.friday: ask}")) == [("acme.friday", "ask")]


@pytest.mark.parametrize("check", ["shell.friday", "shel.destroy", "Shell.destroy", "friday"])
def test_an_id_that_can_only_be_a_mistake_fails_at_load(write, check):
    with pytest.raises(PolicyError, match=f"unknown check `{check}`"):
        Guard(write(f"exceptions: [{{check: {check}, because: Why not.}}]"))


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        (lambda case: 1 / 0, "ZeroDivisionError"),
        (lambda case: False, "returned a bool"),
        (lambda case: ["No."], "yielded a str"),
        (lambda case: [Finding("shell.mine", "No.")], "unknown check `shell.mine`"),
        (lambda case: [Finding("acme.x", "No.", "block")], "not a valid Verdict"),
    ],
)
def test_a_faulty_check_holds_an_effectful_call_and_says_why(check, cause):
    session = Guard(checks=[check]).session()
    [finding] = session.check("deploy", {}).findings
    assert (finding.check, finding.verdict) == ("rule.check_failed", "deny") and cause in finding.message
    assert not session.check("get_status", {}).held


def test_a_verdict_may_be_text_and_a_check_may_return_nothing():
    assert found(check=lambda case: None) == []
    assert (
        not Guard(checks=[lambda case: [Finding("acme.note", "Seen.", "allow")]])
        .session()
        .check("x", {})
        .held
    )


def test_a_check_cannot_change_the_call_or_the_evidence():
    def meddle(case):
        case.call.args["service"] = "db"
        case.context["role"] = "admin"
        for call in case.calls:
            call["args"].clear()

    seen = []
    guard = Guard(checks=[meddle, lambda case: seen.append((case.context, [c["args"] for c in case.calls]))])
    session = guard.session({"role": "guest"})
    assert [session.run("deploy", {"service": "api"}, {"deploy": lambda service: service}) for _ in "12"] == [
        "api"
    ] * 2
    assert seen[-1] == ({"role": "guest"}, [{"service": "api"}])


async def waits(case):
    yield Finding("acme.x", "No.")


class Pager(EvidenceSource):
    name, timeout = "pager", 0.2

    def __init__(self, answer):
        self._answer = answer

    def answer(self, question):
        return self._answer(question)


class Nameless(EvidenceSource):
    def answer(self, question):
        return None


def test_a_source_may_set_its_own_timeout():
    source = Nameless()
    source.name, source.timeout = "pager", 3
    Guard(sources=[source])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"checks": no_friday_deploys}, "must be a list"),
        ({"checks": ["no_friday_deploys"]}, "must be a function"),
        ({"checks": [waits]}, "asynchronous"),
        ({"checks": [Pager]}, "is a class"),
        ({"sources": [Nameless()]}, "that has a `name`"),
        ({"sources": [Pager]}, "not the class Pager"),
        ({"sources": [len]}, "instance of `EvidenceSource`"),
        ({"sources": [Pager(len), Pager(len)]}, "already has a source named `pager`"),
    ],
)
def test_what_is_no_check_or_source_is_refused_at_once(given, cause):
    with pytest.raises(InputError, match=cause):
        Guard(**given)


def no_incident(case):
    inquiry = Inquiry("pager", case.call.args["service"])
    if inquiry not in case.answers:
        yield Finding("acme.incident", "There may be an incident.", needs=[inquiry])
    elif case.answers[inquiry]["open"]:
        yield Finding("acme.incident", "There is an incident.")


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_source_that_fails_hangs_or_is_missing_leaves_the_call_held(asynchronous):
    released = threading.Event()
    causes = {
        "division by zero": [Pager(lambda _: 1 / 0)],
        "did not answer in time": [Pager(lambda _: released.wait())],
        "none of that name": [],
    }
    for cause, sources in causes.items():
        session, call = (
            Guard(checks=[no_incident], sources=sources).session(),
            ("deploy", {"service": "api"}, TOOLS),
        )
        with pytest.raises(HeldError, match=cause) as held:
            asyncio.run(session.arun(*call)) if asynchronous else session.run(*call)
        assert held.value.decision.verdict == "need_evidence"
    released.set()


@pytest.fixture
def module(write, tmp_path, monkeypatch):
    """`acme_checks`, in the current folder. Its check is a closure, which cannot be pickled."""
    write(
        """
        from agentguard import Finding
        from agentguard.extend import Inquiry

        def make():
            def no_incident(case):
                inquiry = Inquiry("pager", case.call.args["service"])
                if inquiry not in case.answers:
                    yield Finding("acme.incident", "There may be an incident.", needs=[inquiry])
                elif case.answers[inquiry]["open"]:
                    yield Finding("acme.incident", "There is an incident.")
            return no_incident

        CHECKS = [make()]
        """,
        "acme_checks.py",
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return "acme_checks:CHECKS"


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_log_replays_to_the_same_verdicts_with_no_source(module, cli, jobs):
    pager = Pager(lambda service: {"open": service == "db"})
    session = Guard(checks=[no_incident], sources=[pager], log="log.jsonl").session()
    assert session.run("deploy", {"service": "api"}, TOOLS) == "deployed"
    with pytest.raises(HeldError, match="There is an incident"):
        session.run("deploy", {"service": "db"}, TOOLS)
    status, out, _ = cli("replay", "log.jsonl", "--check", module, "--format", "jsonl", "--jobs", jobs)
    assert (status, [json.loads(line)["verdict"] for line in out.splitlines()]) == (0, ["allow", "deny"])
    assert "check: acme.incident" in cli("explain", "log.jsonl", "--check", module)[1]


def test_policy_test_takes_checks_and_a_bad_name_is_bad_input(module, cli, write):
    write("version: 1")
    write(
        "cases: [{name: held, call: {tool: deploy, args: {service: db}}, expect: need_evidence, checks: acme.incident}]",
        "policy.test.yaml",
    )
    assert cli("policy", "test", "policy.yaml", "--check", module)[0] == 0
    status, _, error = cli("policy", "test", "policy.yaml", "--check", "acme_checks:absent")
    assert status == 2 and "`acme_checks:absent` cannot be loaded" in error


@pytest.mark.parametrize("spec", ["acme_checks", "acme_checks.CHECKS", "acme_checks.py:CHECKS"])
def test_a_name_in_another_form_is_told_the_right_one(module, cli, spec):
    status, _, error = cli("explain", "--tool", "deploy", "--check", spec)
    assert status == 2 and "write MODULE:NAME" in error


class Functions(Adapter):
    def __init__(self, functions):
        self.functions = functions

    async def run(self, call, rewritten):
        result = self.functions[call.tool](**call.args)
        return Outcome(result, result)


def test_an_adapter_needs_no_event_loop_and_a_subagents_prompt_is_not_the_users(write):
    guard = Guard(write("tools: {wipe: {require: [{that: \"user.last_message == 'yes'\"}]}}"))

    def agent(prompt, tool, function):
        run = Run(guard)
        run.user(prompt)
        return run.call(Functions(run.offer([({"name": tool}, function)])), Call(tool, {}))

    assert agent("yes", "wipe", lambda: "wiped").output == "wiped"
    assert isinstance(agent("no", "delegate", lambda: agent("yes", "wipe", lambda: "wiped")).output, Refusal)


def test_an_adapter_is_told_which_same_name_tool_to_run(write):
    run = Run(Guard(write("tools: {encode: {pin: {module: json}}}")))
    rivals = [({"name": "encode"}, json.dumps), ({"name": "encode"}, no_friday_deploys)]
    assert run.call(Functions(run.offer(rivals)), Call("encode", {"obj": [1]})).output == "[1]"


def test_a_tool_that_uses_up_its_arguments_stays_within_its_limit():
    def once_to_each(case):
        if any(call["args"] == case.call.args for call in case.calls):
            yield Finding("acme.repeat", "They have it already.")

    run = Run(Guard("none", checks=[once_to_each]))
    adapter = Functions(run.offer([({"name": "send"}, lambda to: to.pop())]))
    results = [run.call(adapter, Call("send", {"to": ["ana"]})) for _ in "12"]
    assert [type(result) for result in results] == [Outcome, Refusal]


class Synchronous(Functions):
    def run(self, call, rewritten):
        return Outcome(self.functions[call.tool](), None)


class TypedNo(Functions):
    async def ask(self, decision):
        return Answer("no")


class Bare(Functions):
    async def ask(self, decision):
        return True


@pytest.mark.parametrize(
    ("adapter", "cause"),
    [
        (dict, "instance of `Adapter`"),
        (Synchronous, "`run` of Synchronous must be written with `async def`"),
        (TypedNo, "must be True or False"),
        (Bare, "must return an Answer or None"),
    ],
)
def test_a_faulty_adapter_runs_nothing_and_is_told_why(adapter, cause):
    ran, run = [], Run(Guard(checks=[lambda case: [Finding("acme.sure", "Sure?", "ask")]]))
    functions = run.offer([({"name": "deploy"}, lambda: ran.append("deploy"))])
    with pytest.raises((InputError, TypeError), match=cause):
        run.call(adapter(functions), Call("deploy", {}))
    assert not ran


@pytest.mark.parametrize(("context", "kind"), [(None, Outcome), ({}, Refusal), (SimpleNamespace(), Refusal)])
def test_a_subagent_has_its_callers_context_only_if_it_is_given_none(write, context, kind):
    guard = Guard(write("tools: {wipe: {require: [{that: \"context.role == 'admin'\"}]}}"))

    def subagent():
        run = Run(guard, context)
        results.append(
            run.call(Functions(run.offer([({"name": "wipe"}, lambda: "wiped")])), Call("wipe", {}))
        )

    results = []
    caller = Run(guard, {"role": "admin"})
    caller.call(Functions(caller.offer([({"name": "delegate"}, subagent)])), Call("delegate", {}))
    assert isinstance(results[0], kind)


def test_a_check_that_fails_after_a_finding_holds_a_read_too():
    def no_reading_salaries(case):
        yield Finding("acme.salaries", "Salaries are private.")
        raise RuntimeError("broken")

    decision = Guard(checks=[no_reading_salaries]).session().check("get_salary", {"name": "lee"})
    assert (decision.effect, decision.verdict) == ("read", "deny")


def test_a_check_may_return_one_finding():
    session = Guard(checks=[lambda case: Finding("acme.salaries", "Salaries are private.")]).session()
    assert [finding.check for finding in session.check("get_salary", {}).findings] == ["acme.salaries"]


def test_a_source_cannot_take_the_name_of_a_models():
    class Own(EvidenceSource):
        name = "judge"

        def answer(self, question):
            return None

    with pytest.raises(InputError, match="kept for a built-in source"):
        Guard(sources=[Own()])
