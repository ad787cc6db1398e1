"""A site and the gateway on two origins."""

import pytest

from benchmarks.harness.stack import free_port
from bookside_gateway.schemas import replies
from bookside_gateway.turn import book
from bookside_gateway.turn.book import Book
from tests.services.gateway.rig import assert_error, session

SITE = "https://primer.example.org"
FROM_SITE = {"Origin": SITE}


@pytest.mark.parametrize(
    ("origin", "allowed"),
    [
        (SITE, True),
        ("http://localhost:3000", True),
        ("http://localhost", True),
        ("http://127.0.0.1:8001", True),
        ("http://[::1]:3000", True),
        ("http://primer.example.org", False),
        (f"{SITE}.example.com", False),
        (f"{SITE}:8443", False),
        ("http://localhost.example.com", False),
        ("null", False),
        ("", False),
    ],
)
async def test_by_default_the_books_site_and_localhost_may_call(api, origin, allowed):
    reply = await api.ask(headers={"Origin": origin})
    assert reply.status_code == (200 if allowed else 403)
    assert reply.headers.get("Access-Control-Allow-Origin") == (origin if allowed else None)


async def test_an_allowed_site_can_read_streams_429s_and_500s(start_gateway, monkeypatch):
    http, mine = await start_gateway(rate_limit="1/hour"), session()
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-any"}
    stream = await http.ask(route="/api/query/stream", session_id=mine, headers=FROM_SITE)
    refused = await http.ask(session_id=mine, headers=FROM_SITE)
    preflight = await http.options("/api/query", headers=FROM_SITE | asking)
    monkeypatch.setattr(replies, "query_reply", lambda *_: {}["a secret"])
    broken = await http.ask(headers=FROM_SITE)
    assert (stream.status_code, refused.status_code, preflight.status_code) == (200, 429, 200)
    assert_error(broken, 500)
    assert "secret" not in broken.text
    assert "Retry-After" in refused.headers["Access-Control-Expose-Headers"]
    for reply in (stream, refused, preflight, broken):
        assert reply.headers["Access-Control-Allow-Origin"] == SITE


async def test_an_unlisted_site_is_refused_and_the_log_names_the_setting(
    start_gateway, paced, caplog
):
    http = await start_gateway(allowed_origins="https://Course.example.edu:443/book/")
    stranger = {"Origin": "https://stranger.example"}
    for route in ("/api/query", "/api/query/stream", "/mcp", f"{http.base_url}//api/query"):
        assert_error(await http.ask(route=route, headers=stranger), 403, "BOOKSIDE_ALLOWED_ORIGINS")
    assert not paced.requests
    (line,) = [line for line in caplog.messages if "stranger.example" in line]
    assert "BOOKSIDE_ALLOWED_ORIGINS" in line
    assert (await http.get("/widget.js", headers=stranger)).status_code == 200
    assert (await http.ask(headers={"Origin": "https://course.example.edu"})).status_code == 200
    assert (await http.ask(headers={"Origin": "http://localhost:3000"})).status_code == 403


async def test_a_star_allows_any_site(start_gateway):
    http = await start_gateway(allowed_origins="*")
    reply = await http.ask(headers={"Origin": "https://any.example"})
    assert reply.headers["Access-Control-Allow-Origin"] == "https://any.example"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "tutor.example"}, 200),
        ({"X-Forwarded-Host": "tutor.example"}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ],
)
async def test_the_gateways_own_page_may_call_by_its_name(start_gateway, headers, status):
    http = await start_gateway(allowed_hosts="tutor.example")
    reply = await http.ask(headers={"Origin": "https://tutor.example"} | headers)
    assert reply.status_code == status


async def test_the_books_site_is_followed_when_it_moves(start_gateway, monkeypatch):
    monkeypatch.setattr(book, "SITE_FRESH_SECONDS", 0)
    http = await start_gateway()
    assert (await http.ask(headers=FROM_SITE)).status_code == 200
    describe = Book.describe

    async def moved(self):
        described = await describe(self)
        described.site_url = "https://moved.example"
        return described

    monkeypatch.setattr(Book, "describe", moved)
    assert (await http.ask(headers={"Origin": "https://moved.example"})).status_code == 200
    assert (await http.ask(headers=FROM_SITE)).status_code == 403


async def test_a_site_is_not_called_unlisted_because_the_retriever_is_down(start_gateway):
    http = await start_gateway(retriever_addr=f"127.0.0.1:{free_port()}")
    assert_error(await http.ask(headers=FROM_SITE), 503, "retriever")
