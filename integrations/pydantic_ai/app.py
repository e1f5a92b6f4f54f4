"""A guarded Pydantic AI agent that refunds orders.

Run it as it is for a scripted model, or name a real one: `python app.py openai:MODEL`.
"""

import sys
from pathlib import Path

from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    ModelResponse,
    TextPart,
    ToolCallPart,
)
from pydantic_ai.models.function import FunctionModel

from agentguard import Guard
from agentguard.integrations.pydantic_ai._capability import GuardCapability

ORDERS = {
    "A1": {"status": "returned", "total": 40},
    "B2": {"status": "shipped", "total": 25},
    "C3": {"status": "returned", "total": 900},
}


def get_order(order_id: str) -> dict:
    """Look up an order."""
    return ORDERS[order_id]


def refund(order_id: str) -> str:
    """Refund an order in full."""
    return f"Refunded {order_id}."


def main() -> None:
    script = iter([*(ToolCallPart("refund", {"order_id": key}) for key in ORDERS), TextPart("Done.")])
    model = sys.argv[1] if sys.argv[1:] else FunctionModel(lambda *_: ModelResponse([next(script)]))
    guard = Guard(Path(__file__).with_name("policy.yaml"))
    agent = Agent(
        model,
        tools=[get_order, refund],
        output_type=[str, DeferredToolRequests],
        capabilities=[GuardCapability(guard, defer=True)],
    )

    result = agent.run_sync("Refund the orders A1, B2 and C3.")
    while isinstance(requests := result.output, DeferredToolRequests):
        for call in requests.approvals:  # A real application shows this to a reviewer.
            print(requests.metadata[call.tool_call_id]["description"])
        approvals = {call.tool_call_id: True for call in requests.approvals}
        answers = DeferredToolResults(approvals=approvals, metadata=requests.metadata)
        result = agent.run_sync(message_history=result.all_messages(), deferred_tool_results=answers)
    for part in (part for message in result.all_messages() for part in message.parts):
        if part.part_kind == "tool-return":
            print(part.content)
    print(result.output)


if __name__ == "__main__":
    main()
