"""`decide` changes nothing: no decision depends on which others were made before it."""

from agentguard import Call, Guard
from agentguard._core.decide import decide
from agentguard._subjects.judge.trajectory import quote

POLICY = """
    version: 1
    tools:
      rename: {effect: write, atomic: true, error_when: "result == 'refused'"}
      close:
        facts: {account: {from: get_account}}
        require: [{that: account.empty}]
"""


def test_a_decision_during_a_write_that_is_then_refused_loses_no_fact(write):
    session = Guard(write(POLICY)).session()
    session.observe("get_account", {"id": "a1"}, {"empty": True})

    def rename(id):
        assert session.check("close", {}).verdict == "need_evidence"
        return "refused"

    session.run("rename", {"id": "a1"}, {"rename": rename})
    assert session.check("close", {}).verdict == "allow"


def test_a_secret_in_a_pending_call_does_not_change_the_next_trajectory():
    session = Guard().session()
    session.user("Look at swordfish42.")
    evidence = session._conversation.evidence
    before = quote(evidence, Call("archive", {}), 1000)
    quote(evidence, Call("login", {"password": "swordfish42"}), 1000)
    assert quote(evidence, Call("archive", {}), 1000) == before


def test_deciding_twice_gives_the_same_and_leaves_the_history_alone():
    session = Guard().session()
    session.user("Tidy up.")
    session.observe("bash", {"command": "cd /srv"}, "")
    case = session._conversation.case(Call("bash", {"command": "rm -rf data; cd /tmp"}), {})
    first = decide(case)
    assert first.held and decide(case.later()) == first
    assert len(case.evidence.history) == 2 and len(case.evidence.calls) == 1
