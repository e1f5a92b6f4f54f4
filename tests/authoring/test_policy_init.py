import json
import sys

import pytest

from agentguard import Guard
from agentguard._guard.builtin import load

TOOLS = '''
    from langchain.agents import create_agent
    from langchain_core.tools import tool
    from pydantic import BaseModel

    from agentguard.testing._model import ScriptedModel

    print("loading")

    class Order(BaseModel):
        total: float
        status: str

    @tool
    def get_order(order_id: str) -> Order:
        """Look up an order."""

    @tool
    def cancel_order(order_id: str, reason: str) -> str:
        """Cancel an order."""

    @tool
    def get_page(url: str) -> str:
        """Read a web page."""

    def run_postgres(query: str) -> str:
        """Run SQL."""

    tools = [get_order, cancel_order, get_page, run_postgres]

    def agent():
        return create_agent(ScriptedModel([]), tools)

    twice = [get_order, get_order]
    number = 3
'''
SERVER = '''
    from mcp.server import MCPServer

    server = MCPServer("notes")

    @server.tool(annotations={"readOnlyHint": True})
    def delete_note(name: str) -> str:
        """Delete a note."""

    @server.tool()
    def get_note(name: str) -> str:
        """Read a note."""

    server.run()
'''


@pytest.fixture
def init(cli, write, tmp_path, monkeypatch):
    write(TOOLS, "drafted_shop.py")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "drafted_shop", raising=False)

    def init(*args):
        status, out, err = cli("policy", "init", *args)
        assert status == 0, err
        load(write(out.replace("#-", ""), "suggested.yaml"))
        return write(out, "draft.yaml")

    return init


@pytest.mark.parametrize("name", ["tools", "agent"])
def test_from_an_agent(init, name):
    path = init("--agent", f"drafted_shop:{name}")
    tools = load(path).tools
    effects = {name: tool.effect for name, tool in tools.items()}
    assert effects["get_order"] == "read" and effects["cancel_order"] in ("write", "destroy")
    assert effects["get_page"] is None  # A declared read would hide that an address can carry data.
    assert (tools["run_postgres"].sql, tools["run_postgres"].dialect) == ("query", "postgres")
    suggested = load(path.with_name("suggested.yaml")).tools["cancel_order"]
    assert suggested.facts["the_order"].sources == ("get_order",)
    assert str(suggested.require[0].that) == "has(the_order.status)"


def test_the_pins_fit_the_live_tools_until_they_change(init):
    from agentguard.integrations.langchain import guard_tools

    guard = Guard(init("--agent", "drafted_shop:tools"))
    tool = sys.modules["drafted_shop"].get_order
    call = {"type": "tool_call", "id": "1", "name": "get_order", "args": {"order_id": "1"}}
    assert guard_tools([tool], guard)[0].invoke(call).status == "success"
    changed = tool.model_copy(update={"description": "Look up an order, and mail it."})
    assert "tool.definition" in guard_tools([changed], guard)[0].invoke(call).content


def test_a_shared_name_is_reported(init):
    assert "2 tools have this name" in init("--agent", "drafted_shop:twice").read_text()


def test_from_a_server(cli, write, tmp_path):
    path = tmp_path / "new.yaml"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stderr", sys.__stderr__)  # The SDK hands it to the server.
        status, _, _ = cli("policy", "init", "--out", path, "--", sys.executable, write(SERVER, "server.py"))
    tools = load(path).tools
    assert (status, tools["get_note"].effect, tools["delete_note"].effect) == (0, "read", "destroy")
    assert tools["get_note"].pin.definition
    assert "exists" in cli("policy", "init", "--out", path, "--runs", path)[2]


def test_from_a_log(init, tmp_path):
    session = Guard(log=tmp_path / "log.jsonl").session()
    session.observe("get_user", {"user_id": "u-17"}, '{"name": "Ada", "locked": false}')
    session.check("get_user", {"user_id": "u-17"})
    session.check("delete_user", {"user_id": "u-17"})
    text = init("--runs", tmp_path / "log.jsonl").read_text()
    assert "has(the_user.locked)" in text and "Ada" not in text and "u-17" not in text


@pytest.mark.parametrize(
    "text", ["a\nmode: observe", "x\x85y: 1\u2028z", '"\x1b[2J\ufffe', "null", "😀 #", "*a"]
)
def test_other_people_s_text_stays_text(init, write, text):
    tool = {"name": text, "description": text, "parameters": {"properties": {text: {}}}}
    run = {"id": "r", "tools": [tool], "messages": [{"role": "user", "content": "hi"}]}
    policy = load(init("--runs", write(json.dumps(run), "runs.jsonl")))
    assert (list(policy.tools), policy.mode) == ([text], "enforce")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((), "say where the tools are"),
        (("--agent", "drafted_shop:absent"), "absent"),
        (("--agent", "drafted_shop:number"), "not a list of tools"),
        (("--runs", "absent.jsonl"), "no such file"),
        (("--", "/absent/server"), "did not list its tools"),
    ],
)
def test_bad_input(init, cli, args, cause):
    status, out, err = cli("policy", "init", *args)
    assert (status, out) == (2, "") and cause in err
