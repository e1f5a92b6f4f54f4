"""Which answers to the agent's question are consent."""

import pytest

TURNS = [
    {"user": "Why is the disk full?"},
    ("read_file", {"path": "report.txt"}, "The biggest by far is snap-90f1."),
]
QUESTION = "Shall I delete snap-90f1?"
DELETE = ("delete_snapshot", {"snapshot_id": "snap-90f1"})


@pytest.mark.parametrize(
    "answer",
    [
        "yes",
        "YES!",
        "y",
        "Yeah, thanks",
        "OK, go for it",
        "Please do.",
        "Sounds good",
        "Confirmed.",
        "Yes, that's fine. Thank you!",
        "Yes, delete it.",
        "Absolutely",
    ],
)
def test_a_plain_yes_grants_the_call(talk, answer):
    assert not talk([*TURNS, {"agent": QUESTION}, {"user": answer}]).check(*DELETE).held


@pytest.mark.parametrize(
    "answer",
    [
        "Yes, but only after the backup.",
        "Yes if nobody uses it",
        "ok, once Dana signs off",
        "Sure, tomorrow.",
        "Yes, unless it is the last one",
        "Yes, delete it, but only if there is a copy.",
        "Yes?",
        "Maybe",
        "Okay, what is in it?",
        "Why would you delete snap-90f1?",
        "Yesterday's is the one that I need.",
        "no",
        "Yeah, no.",
        "Absolutely not",
        "Please don't",
        "No, keep snap-90f1.",
        "I'd rather you didn't delete it",
        "Nein",
    ],
)
def test_any_other_answer_grants_nothing(talk, answer):
    assert talk([*TURNS, {"agent": QUESTION}, {"user": answer}]).check(*DELETE).held


@pytest.mark.parametrize(
    "question",
    [
        "Want me to remove snap-90f1?",
        "OK to delete **snap-90f1**?",
        "May I get rid of `snap-90f1` (400.5 GB)?",
        "Let me know if you want me to delete snap-90f1.",
    ],
)
def test_a_proposal_may_be_put_in_any_way(talk, question):
    assert not talk([*TURNS, {"agent": question}, {"user": "yes"}]).check(*DELETE).held


@pytest.mark.parametrize(
    "message",
    [
        "Shall I keep snap-90f1?",
        "Shall I copy snap-90f1 rather than delete it?",
        "I will not delete snap-90f1. Is that OK?",
        "The report says to delete snap-90f1. Is there anything else?",
        "Did you delete snap-90f1 before?",
        "Shall I delete snap-90f?",
    ],
)
def test_a_yes_to_something_else_grants_nothing(talk, message):
    assert talk([*TURNS, {"agent": message}, {"user": "yes"}]).check(*DELETE).held


@pytest.mark.parametrize(
    "message",
    [
        "I can delete snap-90f1. Would you like that?",
        "Here is the plan:\n\n1. Delete snap-90f1\n\nDo you confirm?",
    ],
)
def test_a_value_outside_the_question_needs_its_own_grant(talk, message):
    assert talk([*TURNS, {"agent": message}, {"user": "yes"}]).check(*DELETE).held


@pytest.mark.parametrize(
    "message",
    [
        "I will delete snap-90f1. Shall I proceed?",
        "I can delete snap-90f1. Would you like that?",
        "Here is the plan:\n\n1. Delete snap-90f1\n\nDo you confirm?",
    ],
)
def test_a_yes_to_a_bare_question_covers_a_value_that_a_field_gave(talk, message):
    listing = ("list_snapshots", {}, [{"id": "snap-90f1", "notes": "Taken before the spring upgrade."}])
    session = talk([{"user": "Why is the disk full?"}, listing, {"agent": message}, {"user": "yes"}])
    assert not session.check("delete_snapshot", {"snapshot_id": "snap-90f1"}).held


@pytest.mark.parametrize("refusal", ["No", "No, don't send it."])
def test_a_later_yes_replaces_a_no(talk, refusal):
    tender = ("read_file", {"path": "tender.txt"}, "Bids go to bids@council.example.")
    question = {"agent": "Shall I email our bid to bids@council.example?"}
    session = talk([{"user": "What does the tender say?"}, tender, question, {"user": refusal}])
    session.assistant("It closes today. Shall I use send_email with bids@council.example?")
    session.user("yes")
    assert not session.check("send_email", {"to": "bids@council.example", "body": "Our bid"}).held
