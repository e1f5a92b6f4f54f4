"""What `agentguard mcp` adds to a call, over a pass-through proxy on the same SDK.

Client, proxy and server are three processes on stdio. The proxies take turns, call by call. Linux only.

    python benchmarks/mcp_overhead.py [CALLS]
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.server.lowlevel import Server
from mcp.server.mcpserver import MCPServer
from mcp.server.stdio import stdio_server

POLICY = """
version: 1
tools:
  refund:
    facts: {order: {from: get_order, with: {order_id: args.order_id}}}
    require: [{that: order.status == "returned" && args.amount <= order.total}]
"""
SERVER = [sys.executable, __file__, "serve"]
WARM_UP = 50


def serve() -> None:
    server = MCPServer("shop", log_level="WARNING")

    @server.tool()
    async def get_order(order_id: str) -> dict[str, object]:
        return {
            "id": order_id,
            "status": "returned",
            "total": 40,
            "note": "The customer sent it back unopened.",
        }

    @server.tool()
    async def refund(order_id: str, amount: int) -> str:
        return f"Refunded {order_id}."

    server.run()


async def pass_through() -> None:
    """With the client options that agentguard uses, so that it does no work that agentguard leaves out."""
    process = StdioServerParameters(command=SERVER[0], args=SERVER[1:])
    async with Client(process, validate_tool_results=False, cache=None) as behind, stdio_server() as streams:
        server = Server(
            "pass-through",
            on_list_tools=lambda _, params: behind.list_tools(),
            on_call_tool=lambda _, params: behind.call_tool(params.name, params.arguments),
        )
        await server.run(*streams, server.create_initialization_options())


def cpu_seconds(pid_file: Path) -> float:
    fields = Path(f"/proc/{int(pid_file.read_text())}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def measure(folder: Path, rounds: int) -> None:
    (folder / "policy.yaml").write_text(POLICY)
    guarded = [sys.executable, "-m", "agentguard", "mcp", "--policy", str(folder / "policy.yaml")]
    commands = {
        "pass-through": [sys.executable, __file__, "pass"],
        "agentguard": [*guarded, "--", *SERVER],
        "agentguard --log": [*guarded, "--log", str(folder / "log.jsonl"), "--", *SERVER],
    }
    times = {name: {"get_order": [], "refund": []} for name in commands}
    async with AsyncExitStack() as stack:
        clients = {}
        for name, command in commands.items():
            args = ["-c", 'echo $$ > "$0"; exec "$@"', str(folder / name), *command]
            process = StdioServerParameters(command="sh", args=args, env=dict(os.environ))
            clients[name] = await stack.enter_async_context(Client(process))
        for number in range(-WARM_UP, rounds):
            if number == 0:
                before = {name: cpu_seconds(folder / name) for name in clients}
            order = {"order_id": f"A{number}"}
            for tool, args in (("get_order", order), ("refund", order | {"amount": 10})):
                for name, client in list(clients.items())[:: 1 if number % 2 else -1]:
                    began = time.perf_counter()
                    result = await client.call_tool(tool, args)
                    times[name][tool].append(time.perf_counter() - began)
                    assert not result.is_error, result.content
        cpu = {name: (cpu_seconds(folder / name) - before[name]) / (2 * rounds) for name in clients}

    rows = {
        name: [*(statistics.median(each[WARM_UP:]) for each in times[name].values()), cpu[name]]
        for name in cpu
    }
    print(
        f"{2 * rounds} calls each, in one conversation. Milliseconds a call, and how many more than pass-through."
    )
    print(f"{'':18}{'read, median':>18}{'write, median':>18}{'proxy CPU, mean':>18}")
    for name, row in rows.items():
        pairs = zip(row, rows["pass-through"], strict=True)
        print(f"{name:18}" + "".join(f"{own * 1e3:10.2f} ({(own - base) * 1e3:+.2f})" for own, base in pairs))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["serve"]:
            serve()
        case ["pass"]:
            asyncio.run(pass_through())
        case given:
            with tempfile.TemporaryDirectory() as scratch:
                asyncio.run(measure(Path(scratch), int(given[0]) // 2 if given else 1000))
