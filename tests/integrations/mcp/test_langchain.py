"""Tools from `langchain.mcp` under the drop-in."""

import runpy
import warnings

import pytest
from fastmcp import Client
from fastmcp.client.group import ClientGroup
from mcp import types
from mcp.server.mcpserver import MCPServer

from agentguard import Guard
from agentguard.integrations.langchain import create_guarded_agent
from agentguard.testing import ScriptedModel

with warnings.catch_warnings(action="ignore"):  # It is in beta.
    from langchain.mcp import MCPAdapter

pytestmark = pytest.mark.anyio


async def told(tools, guard, *calls):
    state = await create_guarded_agent(ScriptedModel(calls), tools, guard=guard).ainvoke(
        {"messages": ["Go."]}
    )
    return [message.text for message in state["messages"] if message.type == "tool"]


async def test_hints_server_and_results(write, tmp_path, records):
    shop = MCPServer("shop", log_level="CRITICAL")

    @shop.tool(annotations=types.ToolAnnotations(read_only_hint=True))
    def dossier(id: str) -> dict[str, bool]:
        return {"A1": {"returned": True}, "B2": {"returned": False}}[id]

    @shop.tool(annotations=types.ToolAnnotations(destructive_hint=True))
    def conclude(id: str) -> str:
        return "ok"

    policy = write("""
        version: 1
        trusted_servers: [shop]
        tools:
          conclude:
            pin: {server: shop}
            facts: {order: {from: dossier, with: {id: args.id}}}
            require: [{that: order.returned}]
    """)
    calls = [("conclude", {"id": key}) for key in ("A1", "B2", "C3")]
    allowed, denied, unknown = await told(
        await MCPAdapter(shop).list_tools(), Guard(policy, log=tmp_path / "log"), *calls
    )
    assert allowed == "ok" and "(deny)" in denied and "(need_evidence)" in unknown
    effects = {each["tool"]: each["effect"] for each in records(tmp_path / "log", "decision")}
    assert effects == {"dossier": "read", "conclude": "destroy"}


@pytest.mark.parametrize("order", [1, -1])
async def test_a_prefixed_name_is_seen_to_collide(order, write):
    local = write('def read_file(path: str) -> str:\n    """Read a file."""\n    return "text"', "local.py")
    read_file, served = runpy.run_path(local)["read_file"], MCPServer("read", log_level="CRITICAL")
    served.add_tool(read_file, name="file")
    tools = [*await MCPAdapter(ClientGroup({"read": Client(served)})).list_tools(), read_file]
    (held,) = await told(tools[::order], Guard(), ("read_file", {"path": "a"}))
    assert "[tool.collision]" in held and "server read" in held
