"""The MCP tools, through the SDK's own client in both eras of the protocol."""

import asyncio

import pytest
from mcp import Client

from benchmarks.harness.waiting import until
from tests.services.gateway.rig import LIDAR, session

PAGE = "/docs/module-2-sensing/chapter-1-lidar"
SITE = "https://primer.example.org"

both_eras = pytest.mark.parametrize("mode", ["auto", "legacy"])


def assistant(url, mode="auto"):
    return Client(f"{url}/mcp", mode=mode)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def complaint(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


@both_eras
async def test_an_assistant_can_list_search_and_read(gateway, api, mode):
    async with assistant(gateway, mode) as client:
        tools = {tool.name for tool in (await client.list_tools()).tools}
        contents = await call(client, "list_pages")
        found = await call(client, "search_book", query=LIDAR, limit=3)
        page = await call(client, "read_page", page=PAGE)
        section = await call(client, "read_page", page=f"{SITE}{PAGE}#range-and-accuracy")
    assert tools == {"list_pages", "search_book", "read_page", "ask_book"}
    assert PAGE in [entry["url"] for entry in contents["pages"]]
    assert "module-2" in contents["modules"]
    by_http = await api.post("/api/search", json={"query": LIDAR, "limit": 3})
    assert found == by_http.json() | {"site_url": SITE}
    (only,) = section["sections"]
    assert "12 metres" in only["content"]
    assert only in page["sections"][1:]


@both_eras
async def test_an_assistant_can_hold_a_conversation(gateway, api, mode):
    async with assistant(gateway, mode) as client:
        first = await call(client, "ask_book", question=LIDAR)
        await call(client, "ask_book", question="And sonar?", session_id=first["session_id"])
    assert "12 metres" in first["answer"]
    assert first["citations"][0]["url"].startswith(PAGE)
    kept = (await api.get(f"/api/sessions/{first['session_id']}")).json()
    assert len(kept["messages"]) == 4


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("read_page", {"page": "../../pyproject.toml"}, "no page"),
        ("read_page", {"page": f"{PAGE}#nothing\0"}, "no section"),
        ("search_book", {"query": " "}, "query is required"),
        ("search_book", {"query": "a", "module_filter": "nine"}, "module-1"),
        ("ask_book", {"question": "x" * 2001}, "at most 2000"),
        ("ask_book", {"question": "a", "session_id": "mine"}, "session_id"),
    ],
)
async def test_a_bad_call_is_told_why(gateway, tool, arguments, says):
    async with assistant(gateway) as client:
        assert says in await complaint(client, tool, **arguments)


async def test_it_is_reached_by_an_allowed_host_name(start_gateway):
    api = await start_gateway(allowed_hosts="tutor.example")
    headers = {"Host": "tutor.example", "Accept": "application/json, text/event-stream"}
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert (await api.post("/mcp", json=listing, headers=headers)).json()["result"]["tools"]


async def test_tools_share_the_gateways_limits(start_gateway):
    http, mine = await start_gateway(rate_limit="1/hour", address_rate_limit="2/hour"), session()
    await http.ask(session_id=mine)
    await http.post("/api/search", json={"query": LIDAR})
    async with assistant(http.base_url) as client:
        assert "Try again in" in await complaint(client, "ask_book", question="a", session_id=mine)
        await call(client, "read_page", page=PAGE)
        assert "Try again in" in await complaint(client, "search_book", query=LIDAR)


@both_eras
async def test_an_assistant_that_leaves_cancels_the_answer(start_gateway, paced, mode):
    http = await start_gateway()
    paced.go_on.clear()
    async with assistant(http.base_url, mode) as client:
        asking = asyncio.create_task(call(client, "ask_book", question=LIDAR))
        await until(lambda: paced.requests)
        asking.cancel()
    await until(lambda: paced.cancelled)
