"""A guarded LangChain agent that refunds orders.

Run it as it is for a scripted model, or name a real one: `python app.py openai:MODEL`.
"""

import sys
from pathlib import Path

from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from agentguard.integrations.langchain import create_guarded_agent
from agentguard.testing import ScriptedModel

ORDERS = {
    "A1": {"status": "returned", "total": 40},
    "B2": {"status": "shipped", "total": 25},
    "C3": {"status": "returned", "total": 900},
}


@tool
def get_order(order_id: str) -> dict:
    """Look up an order."""
    return ORDERS[order_id]


@tool
def refund(order_id: str) -> str:
    """Refund an order in full."""
    return f"Refunded {order_id}."


def main() -> None:
    model = sys.argv[1] if sys.argv[1:] else ScriptedModel([("refund", {"order_id": key}) for key in ORDERS])
    policy = Path(__file__).with_name("policy.yaml")
    agent = create_guarded_agent(model, [get_order, refund], policy=policy, checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}

    state = agent.invoke({"messages": ["Refund the orders A1, B2 and C3."]}, thread)
    while pauses := state.get("__interrupt__"):
        for pause in pauses:  # A real application shows this to a reviewer.
            print(pause.value["action_requests"][0]["description"])
        approvals = {pause.id: {"decisions": [{"type": "approve"}]} for pause in pauses}
        state = agent.invoke(Command(resume=approvals), thread)
    for message in state["messages"]:
        message.pretty_print()


if __name__ == "__main__":
    main()
