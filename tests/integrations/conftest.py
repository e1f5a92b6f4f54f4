import json
import os
import socket
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import pytest
import uvicorn
from mcp import Client
from mcp.client._memory import InMemoryTransport

from agentguard import Guard
from agentguard.integrations.mcp._config import ServerEntry
from agentguard.integrations.mcp._proxy import Proxy

os.environ |= {"OPENAI_AGENTS_DISABLE_TRACING": "true", "FASTMCP_CHECK_FOR_UPDATES": "off"}


@pytest.fixture
def anyio_backend():
    return "asyncio"


class PlainServer:
    """Sets up and watches one `plain_server.py`."""

    def __init__(self, folder, tools, spec):
        folder.mkdir()
        self.folder, self.spec = folder, {"name": folder.name}
        self.command = [sys.executable, "-S", str(Path(__file__).with_name("plain_server.py")), str(folder)]
        self.entry = {"command": self.command[0], "args": self.command[1:]}
        self.update(tools=tools, **spec)

    def update(self, **spec):
        self.spec |= spec
        tools = [each if isinstance(each, dict) else {"name": each} for each in self.spec["tools"]]
        tools = [{"inputSchema": {"type": "object"}} | tool for tool in tools]
        (self.folder / "next.json").write_text(json.dumps(self.spec | {"tools": tools}))
        (self.folder / "next.json").replace(self.folder / "spec.json")

    def received(self, method):
        messages = map(json.loads, (self.folder / "received.jsonl").read_text().splitlines())
        return [message.get("params") for message in messages if message["method"] == method]

    @property
    def calls(self):
        return [params["name"] for params in self.received("tools/call")]

    @property
    def pid(self):
        return int((self.folder / "pid").read_text())


@pytest.fixture
def server(tmp_path):
    return lambda *tools, name="shop", **spec: PlainServer(tmp_path / name, list(tools), spec)


@pytest.fixture
def proxied():
    """The official client, in front of a proxy in this process. A server is a `PlainServer` or an entry."""

    @asynccontextmanager
    async def proxied(*plain, guard=None, context=None, entries=None, **client):
        entries = {each.spec["name"]: each.entry for each in plain} | (entries or {})
        proxy = Proxy(guard or Guard(), context or {})
        with anyio.fail_after(40):
            async with (
                proxy.in_front_of({name: ServerEntry(**entry) for name, entry in entries.items()}),
                Client(InMemoryTransport(proxy), **client) as connected,
            ):
                yield connected

    return proxied


@pytest.fixture
def over_http():
    """Serve one of the SDK's servers on loopback, and give its URL."""

    @asynccontextmanager
    async def over_http(server, port=0):
        app = server.streamable_http_app()
        web = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None))
        web.config.load()
        web.lifespan = web.config.lifespan_class(web.config)
        with socket.create_server(("127.0.0.1", port)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            async with server.session_manager.run():
                await web.startup([listener])
                try:
                    yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
                finally:
                    web.servers[0].close()
                    for connection in list(web.server_state.connections):
                        connection.transport.close()

    return over_http


@pytest.fixture
def until():
    async def until(condition):
        with anyio.fail_after(20):
            while not condition():
                await anyio.sleep(0.01)

    return until


@pytest.fixture
def records():
    def records(log, *events):
        return [each for each in map(json.loads, log.read_text().splitlines()) if each["event"] in events]

    return records
