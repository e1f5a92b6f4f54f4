"""An MCP client that refunds orders through `agentguard mcp`. With the argument `serve`, it is the server behind it."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, types
from mcp.server.mcpserver import MCPServer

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


def serve() -> None:
    server = MCPServer("shop", log_level="WARNING")
    server.add_tool(get_order)
    server.add_tool(refund)
    server.run()


async def review(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
    """A real client shows this to its user."""
    print(params.message)
    return types.ElicitResult(action="accept", content={"decision": "approve"})


async def main() -> None:
    policy = Path(__file__).with_name("policy.yaml")
    args = ["-m", "agentguard", "mcp", "--policy", str(policy), "--", sys.executable, __file__, "serve"]
    proxy = StdioServerParameters(command=sys.executable, args=args, env=dict(os.environ))
    async with Client(proxy, elicitation_callback=review) as client:
        for key in ORDERS:
            print((await client.call_tool("refund", {"order_id": key})).content[0].text)


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        serve()
    else:
        asyncio.run(main())
