"""A server command that would download a package."""

import os
import sys
from pathlib import Path

import pytest

from agentguard import Guard, HeldError
from agentguard._guard.guard import engine_of
from agentguard.integrations.mcp._config import ServerEntry
from agentguard.integrations.mcp._launch import vetted_command
from agentguard.testing import LoopbackIndex, build_wheel

SOURCE = (Path(__file__).parents[1] / "plain_server.py").read_text()
UVX = str(Path(sys.executable).with_name("uvx"))


@pytest.fixture
def index(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    with LoopbackIndex() as index:
        index.add(
            build_wheel("shop-server", "1.0", files={"shop.py": SOURCE}, scripts={"shop-server": "shop:main"})
        )
        for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"):
            monkeypatch.setenv(name, index.url)
        monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
        yield index


@pytest.fixture
def policy(index, write):
    return write(f"{{version: 1, packages: {{index: '{index.url}', advisories: '{index.advisories_url}'}}}}")


@pytest.mark.anyio
async def test_uvx_runs_the_vetted_files(policy, server, proxied, tmp_path, records):
    shop = server("get_order")
    env = {"UV_CACHE_DIR": str(tmp_path / "own"), "UV_PYTHON_DOWNLOADS": "never", "SHOP_KEY": "private"}
    entry = {"command": UVX, "args": ["shop-server", str(shop.folder)], "env": env}
    async with proxied(entries={"shop": entry}, guard=Guard(policy, log=tmp_path / "log")) as client:
        assert (await client.call_tool("get_order")).content[0].text == "shop"  # It was told of no index.
    (bound,) = records(tmp_path / "log", "decision")[0]["bindings"]["packages"]
    assert list(bound["sha256"]) == ["shop_server-1.0-py3-none-any.whl"]
    assert "private" not in (tmp_path / "log").read_text()


@pytest.mark.parametrize("runner", [[UVX], ["pipx", "run"], ["sh", "-c"]])
def test_a_package_that_fails_never_starts(cli, policy, runner):
    package = f"{UVX} no-such-server" if runner[0] == "sh" else "no-such-server"
    status, out, err = cli("mcp", "--policy", policy, "--", *runner, package)
    assert (status, out) == (1, "") and "[package.unknown]" in err


def test_a_package_with_an_advisory_never_starts(cli, policy, index, server):
    index.add_advisory("shop-server", "TEST-1")
    shop = server("a")
    status, _, err = cli("mcp", "--policy", policy, "--", UVX, "shop-server", shop.folder)
    assert status == 1 and "TEST-1" in err and not (shop.folder / "pid").exists()


@pytest.mark.anyio
async def test_an_index_in_the_servers_own_environment_is_seen(policy, index):
    entry = ServerEntry(command=UVX, args=["shop-server"], env={"UV_INDEX": index.url + "-other"})
    with pytest.raises(HeldError, match=r"\[package.index\]"):
        await vetted_command(engine_of(Guard(policy)), {}, entry)


@pytest.mark.anyio
async def test_npx_is_held_and_the_message_says_how_to_allow_it(write):
    entry = ServerEntry(command="npx", args=["-y", "@acme/server", "/srv"])
    with pytest.raises(HeldError, match=r"\[package.ecosystem\]") as held:
        await vetted_command(engine_of(Guard()), {}, entry)
    advice = str(held.value)[str(held.value).index("exceptions:") :]
    allowed = await vetted_command(engine_of(Guard(write(f"version: 1\n{advice}"))), {}, entry)
    assert allowed == ["npx", "-y", "@acme/server", "/srv"]
