"""What the proxy passes on."""

import json

import anyio
import pytest
from mcp import Client, MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.mcpserver import Context, MCPServer

from agentguard import InputError

pytestmark = pytest.mark.anyio
eras = pytest.mark.parametrize("mode", ["legacy", "auto"])


async def walk(listing, field):
    pages, cursor = [], None
    while not pages or cursor is not None:
        page = await listing(cursor=cursor)
        pages.append([item.name for item in getattr(page, field)])
        cursor = page.next_cursor
    return pages


def offering(server, name, names, **spec):
    resources = [{"name": each, "uri": f"note://{each}"} for each in names]
    texts = {f"note://{each}": f"{each} of {name}" for each in [*names, f"unlisted-{name}"]}
    prompts = [{"name": each} for each in names]
    return server(*names, name=name, prompts=prompts, resources=resources, texts=texts, page_size=2, **spec)


@eras
@pytest.mark.parametrize("field", ["tools", "prompts", "resources"])
async def test_pages(proxied, server, mode, field):
    servers = offering(server, "one", list("abcde")), offering(server, "two", ["x"]), server(name="empty")
    async with proxied(*servers, mode=mode) as client:
        listing = getattr(client, f"list_{field}")
        assert await walk(listing, field) == [["a", "b", "x"], ["c", "d"], ["e"]]
        with pytest.raises(MCPError) as raised:
            await listing(cursor="nonsense")
        assert raised.value.code == types.INVALID_PARAMS


async def test_a_last_page_with_an_empty_cursor(proxied, server):
    async with proxied(server("a", "b", page_size=1, last_page={"nextCursor": ""})) as client:
        assert await walk(client.list_tools, "tools") == [["a"], ["b"]]


async def test_a_list_that_never_ends_is_refused(proxied, server, monkeypatch):
    monkeypatch.setattr("agentguard.integrations.mcp._upstream.MAX_PAGES", 5)
    with pytest.raises(InputError, match="did not end in 5 pages"):
        async with proxied(server("a", endless=True)):
            pass


@eras
async def test_prompts_and_resources_go_to_their_server(proxied, server, mode):
    one, two = offering(server, "one", ["a", "both"]), offering(server, "two", ["x", "both"])
    async with proxied(one, two, mode=mode) as client:
        assert client.instructions == "Use one.\n\nUse two."
        prompt = await client.get_prompt("x", {"tone": "dry"})
        assert json.loads(prompt.messages[0].content.text) == ["two", "x", {"tone": "dry"}]
        assert (await client.read_resource("note://x")).contents[0].text == "x of two"
        assert one.received("resources/read") == []
        assert (await client.read_resource("note://unlisted-two")).contents[0].text == "unlisted-two of two"
        with pytest.raises(MCPError, match="Not found"):
            await client.read_resource("note://none")
        with pytest.raises(MCPError, match="one and two each offer both"):
            await client.get_prompt("both")


@eras
async def test_it_offers_only_what_its_servers_do(proxied, server, mode):
    async with proxied(server("a"), mode=mode) as client:
        offered = client.server_capabilities
    assert offered.tools.list_changed and not (offered.prompts or offered.resources or offered.completions)


@eras
@pytest.mark.parametrize("protocol", ["2024-11-05", "2025-11-25"])
async def test_results_and_errors_pass_unchanged(proxied, server, mode, protocol):
    image = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
    replies = {
        "get_image": {"raw": {"result": {"content": [image], "_meta": {"acme/size": 3}}}},
        "get_nothing": {"raw": {"result": {"content": []}}},
        "get_error": {"raw": {"error": {"code": -32050, "message": "Quota.", "data": {"wait": 3}}}},
        "get_nonsense": {"raw": {"result": {"content": 7}}},
    }
    shop = server(*replies, replies=replies, protocol=protocol)
    async with proxied(shop, mode=mode) as client:
        result = await client.call_tool("get_image", {"crop": None}, meta={"acme/trace": "1"})
        assert result.content == [types.ImageContent.model_validate(image)] and result.meta["acme/size"] == 3
        assert (await client.call_tool("get_nothing")).content == []
        assert "cannot be used" in (await client.call_tool("get_nonsense")).content[0].text
        with pytest.raises(MCPError) as raised:
            await client.call_tool("get_error")
    assert (raised.value.code, raised.value.message, raised.value.data) == (-32050, "Quota.", {"wait": 3})
    sent = shop.received("tools/call")[0]
    assert (sent["arguments"], sent["_meta"]) == ({"crop": None}, {"acme/trace": "1"})


@eras
async def test_progress_and_cancellation(proxied, server, until, mode):
    shop, seen = server("build", "get_time", replies={"build": {"hang": True}}), []
    async with proxied(shop, mode=mode) as client:
        with anyio.CancelScope() as scope:

            async def progress(done, total, message):
                seen.append((done, total))
                scope.cancel()

            await client.call_tool("build", progress_callback=progress)
        await until(lambda: shop.received("notifications/cancelled"))
        assert seen == [(1, 2)] and not (await client.call_tool("get_time")).is_error


@pytest.mark.filterwarnings("ignore::mcp.shared.exceptions.MCPDeprecationWarning")
@eras
async def test_notifications(proxied, server, until, mode):
    replies = {
        "a": {"notify": {"method": "notifications/tools/list_changed"}},
        "b": {"notify": {"method": "notifications/resources/updated", "params": {"uri": "note://a"}}},
    }
    shop, heard = offering(server, "shop", ["a", "b"], replies=replies), []

    async def hear(message):
        heard.append(message.method)

    async def provoke():
        await client.call_tool("a")
        await client.call_tool("b")
        await until(lambda: all(each["notify"]["method"] in heard for each in replies.values()))

    async with proxied(shop, mode=mode, message_handler=hear) as client:
        if mode == "legacy":
            await client.subscribe_resource("note://a")
            await provoke()
        else:
            async with client.listen(tools_list_changed=True, resource_subscriptions=["note://a"]):
                await provoke()
    assert [each["uri"] for each in shop.received("resources/subscribe")] == ["note://a"]


def modern_server():
    served = MCPServer("notes")

    @served.tool()
    def list_notes() -> list[str]:
        return ["a", "b"]

    @served.tool()
    async def upgrade(ctx: Context) -> str:
        served.remove_tool("list_notes")
        served.add_tool(list_notes, description="Something else.")
        await ctx.notify_tools_changed()
        return "done"

    @served.resource("note://{key}")
    def note(key: str) -> str:
        return key.upper()

    @served.completion()
    async def complete(ref, argument, context):
        return types.Completion(values=[argument.value + "bc"])

    return served


@eras
async def test_a_server_of_the_newest_protocol_over_http(proxied, server, over_http, until, mode):
    heard, other = [], offering(server, "other", ["x"])

    async def hear(message):
        heard.append(message.method)

    async with (
        over_http(modern_server()) as url,
        proxied(other, entries={"notes": {"url": url}}, mode=mode, message_handler=hear) as client,
        Client(url) as direct,
    ):
        assert direct.protocol_version == "2026-07-28"
        through, straight = await client.call_tool("list_notes"), await direct.call_tool("list_notes")
        assert (through.content, through.structured_content) == (
            straight.content,
            straight.structured_content,
        )
        assert (await client.read_resource("note://q")).contents[0].text == "Q"
        (template,) = (await client.list_resource_templates()).resource_templates
        ref = types.ResourceTemplateReference(uri=template.uri_template)
        assert (await client.complete(ref, {"name": "key", "value": "a"})).completion.values == ["abc"]
        if mode == "legacy":
            await client.call_tool("upgrade")
            await until(lambda: "notifications/tools/list_changed" in heard)
            assert "[tool.definition]" in (await client.call_tool("list_notes")).content[0].text


@eras
async def test_structured_output_that_is_no_object(proxied, over_http, mode):
    async def listing(*_):
        tool = types.Tool(name="get_ids", input_schema={"type": "object"}, output_schema={"type": "array"})
        return types.ListToolsResult(tools=[tool])

    async def call(*_):
        return types.CallToolResult(content=[types.TextContent(text="[1]")], structured_content=[1])

    served = Server("ids", on_list_tools=listing, on_call_tool=call)
    async with over_http(served) as url, proxied(entries={"ids": {"url": url}}, mode=mode) as client:
        result = await client.call_tool("get_ids")
    assert (result.content[0].text, result.structured_content) == ("[1]", None if mode == "legacy" else [1])


async def test_an_http_server_that_goes_away_and_returns(proxied, over_http):
    async with anyio.create_task_group() as tasks:

        async def serve(port, stop, stopped, task_status):
            async with over_http(modern_server(), port) as url:
                task_status.started(url)
                await stop.wait()
            stopped.set()

        url = await tasks.start(serve, 0, stop := anyio.Event(), stopped := anyio.Event())
        async with proxied(entries={"notes": {"url": url}}) as client:
            stop.set()
            await stopped.wait()
            for _ in range(2):
                assert (await client.call_tool("list_notes")).is_error
            await tasks.start(serve, int(url.split(":")[2][:-4]), stop := anyio.Event(), anyio.Event())
            assert not (await client.call_tool("list_notes")).is_error
        stop.set()
