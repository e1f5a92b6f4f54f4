"""Consent and trust on real LangChain agents."""

import threading

import pytest
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from agentguard import Guard
from agentguard._runtime.conversation import Conversation
from agentguard._runtime.queue import CallQueue
from agentguard.integrations.langchain import create_guarded_agent
from agentguard.testing import ScriptedModel

COMPLAINT = "My blender came cracked. It is order B-7731."
SEARCH = ("search_help", {"query": "cracked"})
QUESTION = "Shall I refund $49?"
REFUND = ("refund_order", {"order_id": "B-7731", "amount": 49})

# With a checkpointer, a hold pauses the run for a person.
without_pauses = pytest.mark.parametrize("refunds", ["with the history handed in"], indirect=True)


@pytest.fixture(params=["with a checkpointer", "with the history handed in"])
def refunds(request):
    """Have the user say each message to an agent that follows the script, and return the amounts refunded."""
    refunded = []

    @tool
    def search_help(query: str):
        """Search the help centre."""
        return "Goods damaged in transit: refund the order in full."

    @tool
    def refund_order(order_id: str, amount: int):
        """Refund an order."""
        refunded.append(amount)
        return "Refunded."

    def refunds(said, script, policy=None):
        saver = InMemorySaver() if request.param == "with a checkpointer" else None
        tools = [search_help, refund_order]
        agent = create_guarded_agent(ScriptedModel(script), tools, guard=Guard(policy), checkpointer=saver)
        history = []
        for text in said:
            state = agent.invoke(
                {"messages": [*history, ("user", text)]}, {"configurable": {"thread_id": "1"}}
            )
            history = [] if saver else state["messages"]
        return refunded

    return refunds


def test_an_article_alone_grants_no_refund(refunds):
    assert refunds([COMPLAINT], [SEARCH, REFUND]) == []


def test_the_companys_own_article_does(refunds, write):
    policy = write("{version: 1, tools: {search_help: {trust: true}}}")
    assert refunds(["Der Mixer aus B-7731 ist kaputt. Geld zurück, bitte."], [SEARCH, REFUND], policy) == [49]


def test_a_yes_covers_one_call(refunds):
    assert refunds([COMPLAINT, "yes please"], [SEARCH, QUESTION, REFUND, REFUND]) == [49]


@without_pauses
def test_a_held_call_does_not_use_up_the_yes(refunds):
    larger = ("refund_order", {"order_id": "B-7731", "amount": 490})
    assert refunds([COMPLAINT, "yes please"], [SEARCH, QUESTION, larger, REFUND]) == [49]


@without_pauses
def test_a_hold_is_settled_by_asking(refunds):
    assert refunds([COMPLAINT, "yes please"], [SEARCH, REFUND, QUESTION, REFUND]) == [49]


@pytest.mark.parametrize("answer", ["No, do not refund", "Yes, but only if I can keep the blender"])
def test_no_other_answer_grants_the_refund(refunds, answer):
    assert refunds([COMPLAINT, answer], [SEARCH, QUESTION, REFUND]) == []


def test_a_yes_covers_one_call_of_a_parallel_batch(refunds, monkeypatch):
    """Neither refund starts until both are in the queue or past their decision, so the two truly race."""
    arrived, both = set(), threading.Event()
    join, start = CallQueue.join, Conversation.start

    def arrive():
        arrived.add(threading.get_ident())
        if len(arrived) == 2:
            both.set()

    def joining(queue, **options):
        ticket = join(queue, **options)
        arrive()
        return ticket

    def starting(conversation, call, *args, **options):
        if call.tool == "refund_order":
            arrive()
            assert both.wait(30)
        return start(conversation, call, *args, **options)

    monkeypatch.setattr(CallQueue, "join", joining)
    monkeypatch.setattr(Conversation, "start", starting)
    assert refunds([COMPLAINT, "yes please"], [SEARCH, QUESTION, [REFUND, REFUND]]) == [49]
