"""A book that had an access code, at a gateway that has none."""

import re
from functools import partial

import pytest
from starlette.responses import PlainTextResponse

from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import until
from bookside.errors import BooksideError
from bookside_gateway.access import need
from bookside_gateway.settings import GatewaySettings
from bookside_retriever import server as retriever
from bookside_retriever.settings import RetrieverSettings
from tests.services.gateway.rig import assert_error

CODE = "otter-kiln-47"
HOW = "BOOKSIDE_ACCESS_CODE, or BOOKSIDE_PUBLIC=true"


@pytest.fixture
def address():
    return f"127.0.0.1:{free_port()}"


@pytest.fixture
def running_retriever(indexed_data_dir, embedder_addr, address):
    settings = RetrieverSettings.load(data_dir=indexed_data_dir, embedder_addr=embedder_addr)
    return partial(retriever.running, settings, address)


@pytest.fixture
def start(start_gateway, address, monkeypatch):
    monkeypatch.setattr(need, "FRESH_SECONDS", 0)
    monkeypatch.setattr(need, "RETRY_SECONDS", 0.05)
    return partial(start_gateway, retriever_addr=address, site=PlainTextResponse("A page."))


async def may_start(address, **settings):
    try:
        await need.settle_access(
            GatewaySettings(_env_file=None, retriever_addr=address, **settings)
        )
    except BooksideError:
        return False
    return True


async def until_ready(http):
    async def is_ready():
        return (await http.get("/readyz")).is_success

    await until(is_ready)


async def assert_gives_out_nothing(http, session_id, says):
    paths = (await http.get("/openapi.json")).json()["paths"]
    paths |= {path: ["get"] for path in ("/", "/a.html", "/page/read", "/api/book/offers")}
    paths["/mcp"] = ["post"]
    for path, methods in paths.items():
        if not path.startswith(("/api/admin/", "/api/access", "/healthz")):
            for method in methods:
                reply = await http.request(method, re.sub(r"\{\w+\}", session_id, path), json={})
                assert_error(reply, 503, says)
    assert (await http.get("/healthz")).is_success


async def test_it_does_not_start_until_it_is_made_public(start, running_retriever):
    async with running_retriever():
        await (await start(access_code=CODE)).stop()
    async with running_retriever():
        with pytest.raises(BooksideError, match=HOW):
            await start()
        assert (await (await start(public=True)).ask()).is_success
        assert (await (await start()).ask()).is_success


async def test_the_need_is_stored_before_any_book_is_indexed(tmp_path):
    async with retriever.running(RetrieverSettings.load(data_dir=tmp_path), "127.0.0.1:0") as empty:
        assert await may_start(empty)
        assert await may_start(empty, access_code=CODE)
        assert not await may_start(empty)
        assert await may_start(empty, public=True)
        assert await may_start(empty)


async def test_a_gateway_that_starts_first_stores_its_setting_later(
    start, running_retriever, address
):
    async def is_private():
        return not await may_start(address)

    private = await start(access_code=CODE)
    async with running_retriever():
        await until(is_private)
    await private.stop()
    public = await start(public=True)
    async with running_retriever():
        await until(partial(may_start, address))
        await until_ready(public)


async def test_a_gateway_that_starts_first_with_no_code_gives_out_nothing(
    start, running_retriever, caplog
):
    async with running_retriever():
        private = await start(access_code=CODE)
        await until_ready(private)
        asked = await private.ask(headers={"Authorization": f"Bearer {CODE}"})
    session_id, http = asked.json()["session_id"], await start()
    await assert_gives_out_nothing(http, session_id, "retriever is down")
    async with running_retriever():
        await until(lambda: HOW in caplog.text)
        await assert_gives_out_nothing(http, session_id, "private")
    assert_error(await http.get(f"/api/sessions/{session_id}"), 503, "private")
    assert caplog.text.count(HOW) == 1


@pytest.mark.parametrize("public", [False, True])
async def test_the_latest_replica_to_start_decides(start, running_retriever, caplog, public):
    async with running_retriever():
        old = await start(public=public)
        await until_ready(old)
        session_id = (await old.ask()).json()["session_id"]
        await start(access_code=CODE)
        await assert_gives_out_nothing(old, session_id, "private")
        assert HOW in caplog.text
        for http in (await start(public=True), old):
            assert (await http.get(f"/api/sessions/{session_id}")).is_success


async def test_a_public_book_stays_open_while_the_retriever_is_down(start, running_retriever):
    async with running_retriever():
        http = await start()
    assert (await http.get("/a.html")).text == "A page."
