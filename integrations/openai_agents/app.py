"""A guarded agent of the OpenAI Agents SDK that refunds orders.

Run it as it is for a scripted model, or name a real one: `python app.py MODEL`.
"""

import sys
from pathlib import Path

from agents import Agent, Runner, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

from agentguard import Decision, Guard
from agentguard.integrations.openai_agents import guard_agent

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


def review(decision: Decision) -> bool:
    """A real application shows this to a reviewer."""
    print("Approving:", *(finding.message for finding in decision.findings))
    return True


def main() -> None:
    set_tracing_disabled(True)  # The SDK sends traces to OpenAI by default.
    calls = [[function_call("refund", {"order_id": key}, call_id=key)] for key in ORDERS]
    model = sys.argv[1] if sys.argv[1:] else ScriptedModel([*calls, [assistant_message("Done.")]])
    agent = Agent("support", model=model, tools=[function_tool(get_order), function_tool(refund)])
    guard_agent(agent, Guard(Path(__file__).with_name("policy.yaml")), ask=review)

    result = Runner.run_sync(agent, "Refund the orders A1, B2 and C3.")
    for item in result.new_items:
        if item.type == "tool_call_output_item":
            print(item.output)
    print(result.final_output)


if __name__ == "__main__":
    main()
