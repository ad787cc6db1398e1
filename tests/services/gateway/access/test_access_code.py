"""A private class: what needs the code, what opens it, and guessing."""

import asyncio
import logging
import re

import pytest
from starlette.responses import PlainTextResponse

from bookside_gateway.limits.rates import GUESS_RATE
from tests.services.gateway.rig import LIDAR, assert_error, client, session

CODE = "otter-kiln-47"
ORIGIN = "http://localhost:3000"
WORDS = "The book's own words."
SITE = PlainTextResponse(WORDS, headers={"Cache-Control": "public, max-age=600"})
SEARCH = {"name": "search_book", "arguments": {"query": LIDAR}}
MCP_CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": SEARCH}


def bearer(text):
    return {"Authorization": f"Bearer {text}".encode()}


async def sign_in(http, code=CODE, **fields):
    return await http.post("/api/access", json={"code": code, **fields})


async def test_every_route_needs_the_code_or_a_token_of_its_own_but_a_few(start_gateway):
    http = await start_gateway(access_code=CODE, admin_token="admin", ingest_token="ingest")
    opened = set()
    for path, methods in (await http.get("/openapi.json")).json()["paths"].items():
        for method in methods:
            reply = await http.request(method, re.sub(r"\{\w+\}", session(), path), json={})
            if reply.status_code != 401:
                opened.add(path)
    assert opened == {"/healthz", "/readyz", "/api/access"}
    assert (await http.get("/widget.js")).status_code == 200


async def test_the_metrics_of_a_private_book_need_the_code_or_the_admin_token(start_gateway):
    http = await start_gateway(access_code=CODE, admin_token="admin", ingest_token="ingest")
    for wrong in ({}, bearer("wrong"), bearer("ingest")):
        assert_error(await http.get("/metrics", headers=wrong), 401, "access code")
    for right in (CODE, "admin"):
        assert "bookside_turns_total" in (await http.get("/metrics", headers=bearer(right))).text
    assert (await (await start_gateway(access_code=CODE)).get("/metrics")).status_code == 401


async def test_the_code_opens_the_api_mcp_and_the_page(start_gateway, paced):
    http = await start_gateway(access_code=CODE, admin_token="admin", ingest_token="ingest")
    for method, path, body in [
        ("POST", "/api/query/stream", {"question": LIDAR}),
        ("POST", "/api/search/", {"query": LIDAR}),
        ("POST", "/mcp", MCP_CALL),
        ("GET", "/", None),
    ]:
        for wrong in ({}, bearer(CODE[:-1]), bearer("admin"), bearer("ingest")):
            reply = await http.request(method, path, json=body, headers=wrong)
            assert_error(reply, 401, "access code")
            assert reply.headers["WWW-Authenticate"] == "Bearer"
        reply = await http.request(method, path, json=body, headers=bearer(CODE))
        assert reply.status_code == 200
    assert len(paced.requests) == 1
    assert (await http.get("/api/admin/report", headers=bearer("admin"))).status_code == 200
    assert_error(await http.get("/api/admin/report", headers=bearer(CODE)), 401, "admin token")


async def test_no_path_of_a_served_site_passes_for_an_open_route(start_gateway):
    http = await start_gateway(access_code=CODE, site=SITE, with_metrics=False)
    paths = ["/", "/notes.pdf", "/metrics", "/admin/intro.html", "/administration", "/healthz/"]
    for path in [*paths, "/api/admin/%2e%2e/%2e%2e/index.html", "/widget.js/%2e%2e/index.html"]:
        assert_error(await http.get(path), 401, "access code")
        reply = await http.get(path, headers=bearer(CODE))
        assert (reply.text, reply.headers["Cache-Control"]) == (WORDS, "private, no-cache")


@pytest.mark.parametrize(
    ("code", "typed"),
    [
        (" Grüße 2026 ", "Gru\u0308ße 2026\u00a0"),
        ("物理-101", "物理-１０１"),
        ('a"b;c=d', 'a"b;c=d'),
    ],
)
async def test_a_code_is_taken_as_people_type_it(start_gateway, code, typed):
    http = await start_gateway(access_code=code, site=SITE)
    assert (await http.get("/", headers=bearer(typed))).text == WORDS
    assert (await sign_in(http, f" {typed}\n", cookie_path="/")).status_code == 200
    assert (await http.get("/")).text == WORDS


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
async def test_a_secret_with_an_accent_works_from_a_terminal_or_a_browser(start_gateway, encoding):
    secrets = {
        "access_code": "café-code",
        "admin_token": "café-admin",
        "ingest_token": "café-ingest",
    }
    http = await start_gateway(**secrets)
    for route, secret in zip(
        ["/", "/api/admin/answers", "/api/ingest"], secrets.values(), strict=True
    ):
        headers = {"Authorization": f"Bearer {secret}".encode(encoding)}
        assert (await http.get(route, headers=headers)).status_code == 200


async def test_a_token_works_on_any_replica_until_the_code_changes(start_gateway):
    first, replica = [await start_gateway(access_code=CODE, site=SITE) for _ in range(2)]
    changed = await start_gateway(access_code="next-semester", site=SITE)
    tokens = [(await sign_in(first)).json()["token"] for _ in range(GUESS_RATE.amount + 5)]
    assert not first.cookies
    assert (await replica.get("/", headers=bearer(tokens[0]))).text == WORDS
    # A class with last term's tokens must not use up the guesses of its address.
    for token in tokens:
        assert_error(await changed.get("/", headers=bearer(token)), 401, "wrong")
    assert (await sign_in(changed, "next-semester")).status_code == 200


async def test_two_private_books_on_one_host_both_stay_signed_in(start_gateway):
    codes = [CODE, "another-course"]
    books = [await start_gateway(access_code=code, site=SITE) for code in codes]
    async with client("") as browser:
        for book, code in zip(books, codes, strict=True):
            body = {"code": code, "cookie_path": "/"}
            await browser.post(book.base_url.join("/api/access"), json=body)
        assert [(await browser.get(book.base_url)).text for book in books] == [WORDS] * 2
        await browser.delete(books[0].base_url.join("/api/access?cookie_path=/"))
        assert [(await browser.get(book.base_url)).status_code for book in books] == [401, 200]


async def test_a_widget_on_another_origin_can_read_the_refusal_and_sign_in(start_gateway):
    http = await start_gateway(access_code=CODE)
    http.headers["Origin"] = ORIGIN
    asks = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    preflight = await http.options("/api/query", headers=asks)
    assert preflight.headers["Access-Control-Allow-Headers"] == "authorization"
    refused, signed_in = await http.ask(), await sign_in(http)
    answered = await http.ask(headers=bearer(signed_in.json()["token"]))
    replies = [preflight, refused, signed_in, answered]
    assert [reply.status_code for reply in replies] == [200, 401, 200, 200]
    assert {reply.headers["Access-Control-Allow-Origin"] for reply in replies} == {ORIGIN}


@pytest.mark.parametrize("way", ["form", "bearer", "cookie"])
async def test_guessing_shuts_out_an_address_but_not_those_signed_in(start_gateway, way, caplog):
    caplog.set_level(logging.INFO, "httpcore")  # The test's own client logs its cookies.
    caplog.set_level(logging.DEBUG)
    http = await start_gateway(access_code=CODE, site=SITE)
    signed_in = await http.post("/api/access", json={"code": CODE, "cookie_path": "/"})
    token, (cookie,) = signed_in.json()["token"], signed_in.cookies
    http.cookies.clear()

    def guess(code):
        if way == "form":
            return sign_in(http, code)
        sent = bearer(code) if way == "bearer" else {"Cookie": f"{cookie}={code}"}
        return http.get("/", headers=sent)

    replies = await asyncio.gather(*(guess(f"otter-{n}") for n in range(GUESS_RATE.amount + 5)))
    assert sorted(r.status_code for r in replies) == [401] * GUESS_RATE.amount + [429] * 5
    for right in (CODE, token[:-32] + "0" * 32):
        assert_error(reply := await guess(right), 429, "wrong codes")
        assert 1 <= int(reply.headers["Retry-After"]) <= 60
    assert (await http.get("/", headers=bearer(token))).text == WORDS
    async with client(http.base_url, source="127.0.0.2") as elsewhere:
        assert (await sign_in(elsewhere)).status_code == 200
    written = caplog.text + (await http.get("/metrics", headers=bearer(token))).text
    assert "wrong access codes" in written
    assert "otter" not in written
    assert token[:32] not in written


async def test_guessing_after_a_restart_does_not_shut_out_those_signed_in(start_gateway):
    before = await start_gateway(access_code=CODE, site=SITE)
    token = (await sign_in(before)).json()["token"]
    await before.stop()
    http = await start_gateway(access_code=CODE, site=SITE)
    await asyncio.gather(*(sign_in(http, f"otter-{n}") for n in range(GUESS_RATE.amount)))
    assert_error(await sign_in(http), 429, "wrong codes")
    assert (await http.get("/", headers=bearer(token))).text == WORDS


async def test_the_cookie_is_hidden_from_scripts_and_holds_no_code(start_gateway):
    http = await start_gateway(access_code=CODE, allowed_origins="https://tutor.example")
    http.headers["Origin"] = "https://tutor.example"
    cookie = (await sign_in(http, cookie_path="/tutor/")).headers["Set-Cookie"]
    assert {"HttpOnly", "Secure", "SameSite=lax", "Path=/tutor/"} < set(cookie.split("; "))
    assert CODE not in cookie
    assert_error(await sign_in(http, cookie_path="/; Domain=example"), 422, "cookie_path")


async def test_a_public_book_has_no_code_and_ignores_one(api):
    assert_error(await sign_in(api), 404, "no access code")
    assert (await api.ask(headers=bearer(CODE))).status_code == 200
