"""Overload, and requests that are too big or too slow."""

import asyncio
import socket
from contextlib import nullcontext, suppress

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import PlainTextResponse

from benchmarks.harness.waiting import until
from bookside_gateway.http import body_limit, connections
from bookside_gateway.limits import admission
from bookside_gateway.turn.book import Book
from tests.services.gateway.rig import assert_error, logged, metric, session


@pytest.fixture
def held_searches(monkeypatch):
    """Searches wait until the event is set."""
    release, search = asyncio.Event(), Book.search

    async def held(self, request):
        await release.wait()
        return await search(self, request)

    monkeypatch.setattr(Book, "search", held)
    return release


async def test_past_the_queue_is_refused_at_once_and_the_rest_served(start_gateway, held_searches):
    http = await start_gateway(max_searches=2, max_waiting=3)
    before = metric("bookside_refusals_total", reason="overload")
    asking = [asyncio.create_task(http.ask()) for _ in range(25)]
    await until(lambda: sum(task.done() for task in asking) == 20)
    for reply in [task.result() for task in asking if task.done()]:
        assert_error(reply, 503, "busy")
        assert int(reply.headers["Retry-After"]) > 0
    assert_error(await http.post("/api/search", json={"query": "lidar"}), 503, "busy")
    from_site = await http.ask(headers={"Origin": "http://localhost:3000"})
    assert from_site.headers["Access-Control-Allow-Origin"] == "http://localhost:3000"
    assert "Access-Control-Allow-Origin" not in (await http.ask()).headers
    assert (await http.get("/readyz")).status_code == 200
    held_searches.set()
    assert [reply.status_code for reply in await asyncio.gather(*asking)].count(200) == 5
    assert metric("bookside_refusals_total", reason="overload") == before + 23
    assert (await http.ask()).status_code == 200


async def test_nobody_waits_for_ever_in_a_stuck_queue(start_gateway, held_searches, monkeypatch):
    monkeypatch.setattr(admission, "STUCK_SECONDS", 0.05)
    http = await start_gateway(max_searches=1)
    replies = asyncio.as_completed([http.ask(), http.ask()])
    assert_error(await next(replies), 503, "busy")
    held_searches.set()
    assert (await next(replies)).status_code == 200


async def test_readers_who_leave_the_queue_free_their_places(start_gateway, held_searches):
    http = await start_gateway(max_searches=1, max_waiting=2)
    asking = [asyncio.create_task(http.ask()) for _ in range(3)]
    await until(lambda: metric("bookside_open_turns") == 3)
    for task in asking:
        task.cancel()
    await until(lambda: metric("bookside_open_turns") == 0)
    held_searches.set()
    replies = await asyncio.gather(*(http.ask() for _ in range(3)))
    assert [reply.status_code for reply in replies] == [200] * 3


async def test_open_streams_are_limited_but_hold_up_no_search(start_gateway, paced, backends):
    http = await start_gateway(max_turns=2, max_searches=1, max_waiting=0, rate_limit="1/hour")
    session_id = session()
    paced.go_on.clear()
    async with http.events(), http.events():
        assert_error(await http.ask(session_id=session_id), 503, "busy")
        assert (await http.post("/api/search", json={"query": "lidar"})).status_code == 200
    assert not logged(backends.data_dir, session_id)
    paced.go_on.set()
    await until(lambda: metric("bookside_open_turns") == 0)
    assert (await http.ask(session_id=session_id)).status_code == 200


async def exchange(http, sent):
    """Send these bytes, and return what comes before the end of a JSON body or the connection."""
    reader, writer = await asyncio.open_connection("127.0.0.1", http.base_url.port)
    writer.write(sent)
    received = b""
    async with asyncio.timeout(30):
        with suppress(ConnectionError):
            while not received.endswith(b"}") and (more := await reader.read(65536)):
                received += more
    writer.close()
    return received


POST = b"POST /api/query HTTP/1.1\r\nHost: localhost\r\n"


async def test_a_body_past_the_limit_is_a_413(start_gateway):
    http = await start_gateway()
    fitting = b'{"question": "lidar"}'.ljust(body_limit.MAX_BODY_BYTES)

    async def in_chunks():
        yield fitting
        yield b" "

    assert (await http.post("/api/query", content=fitting)).status_code == 200
    for route in ("/api/query", "/api/feedback", "/mcp"):
        assert_error(await http.post(route, content=fitting + b" "), 413, "1,048,576 bytes")
    assert_error(await http.post("/api/query", content=in_chunks()), 413)
    unsent = await exchange(http, POST + b"Content-Length: 9999999999\r\n\r\n")
    assert unsent.startswith(b"HTTP/1.1 413")


async def test_headers_past_the_limit_are_a_431(start_gateway):
    http = await start_gateway()
    assert (await http.ask(headers={"Cookie": "c" * 60_000})).status_code == 200
    reply = await exchange(http, POST + b"Cookie: " + b"c" * connections.MAX_HEADER_BYTES)
    assert reply.startswith(b"HTTP/1.1 431")


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"hello\r\n\r\n", b"400"),
        (POST + b"Content-Length: many\r\n\r\n", b"400"),
        (b"CONNECT book.invalid:443 HTTP/1.1\r\n\r\n", b"405"),
        (b"GET /api/no HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n", b"404"),
    ],
)
async def test_what_is_not_plain_http_gets_the_usual_error(start_gateway, sent, status):
    reply = await exchange(await start_gateway(), sent)
    assert reply.split()[1] == status
    assert b'"detail"' in reply


async def test_a_slow_body_is_a_408(start_gateway, monkeypatch):
    monkeypatch.setattr(body_limit, "BODY_SECONDS", 0.05)
    reply = await exchange(await start_gateway(), POST + b"Content-Length: 50\r\n\r\n{")
    assert reply.startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize("sent", [b"", b"\r\n", POST], ids=["nothing", "blank line", "half"])
async def test_a_request_that_never_arrives_is_dropped(start_gateway, monkeypatch, sent):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 0.05)
    assert await exchange(await start_gateway(), sent) == b""


@pytest.mark.parametrize(("path", "kept"), [("/api/ingest", True), ("/api/query", False)])
async def test_only_an_upload_that_keeps_coming_gets_more_time(
    start_gateway, monkeypatch, path, kept
):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 3)

    async def reading(scope, receive, send):
        await PlainTextResponse(await Request(scope, receive).body())(scope, receive, send)

    async def slowly():
        for _ in range(16):
            yield b"."
            await asyncio.sleep(0.25)

    monkeypatch.setattr(body_limit.BodyLimit, "__call__", lambda _, *asgi: reading(*asgi))
    http = await start_gateway()
    with nullcontext() if kept else pytest.raises(httpx.TransportError):
        assert (await http.put(path, content=slowly())).text == "." * 16


async def test_a_slow_answer_is_not_taken_for_a_slow_client(start_gateway, paced, monkeypatch):
    monkeypatch.setattr(connections, "REQUEST_SECONDS", 1)
    http = await start_gateway()
    paced.go_on.clear()
    async with http.events() as stream:
        assert await exchange(http, POST) == b""
        paced.go_on.set()
        assert [name async for name, _ in stream][-1] == "done"


async def test_a_client_that_never_reads_is_dropped(start_gateway, monkeypatch):
    monkeypatch.setattr(connections, "UNREAD_SECONDS", 0.05)
    http = await start_gateway()
    before = metric("bookside_refusals_total", reason="too_slow")
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.connect(("127.0.0.1", http.base_url.port))
        deaf.sendall(b"GET /widget.js HTTP/1.1\r\nHost: localhost\r\n\r\n" * 1000)
        await until(lambda: metric("bookside_refusals_total", reason="too_slow") == before + 1)
