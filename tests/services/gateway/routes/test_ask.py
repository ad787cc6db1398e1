"""The HTTP contract, against a whole `bookside serve`."""

import json
import re
from uuid import UUID

import pytest

from tests.services.gateway.rig import LIDAR, assert_error, session

LIDAR_RANGE = "/docs/module-2-sensing/chapter-1-lidar#range-and-accuracy"
VARYING = {"session_id", "query_id", "answer_id", "response_time_ms"}


def steady(reply):
    return {name: value for name, value in reply.items() if name not in VARYING}


async def test_chat_answers_with_a_link_for_each_mark(api):
    session_id = session()
    reply = (await api.ask(route="/api/chat", session_id=session_id)).json()
    assert UUID(reply.pop("query_id")).version == 4
    assert "12 metres" in reply["answer"]
    marks = dict.fromkeys(re.findall(r"\[(\d+)\]", reply.pop("answer")))
    citations = reply.pop("citations")
    assert list(marks) == [str(n) for n in range(1, len(citations) + 1)]
    assert citations[0] == {
        "title": "Chapter 1: Lidar › Range and accuracy",
        "url": LIDAR_RANGE,
        "chapter_id": "module-2-sensing/chapter-1",
    }
    assert reply["offers"]
    assert [offer["label"] for offer in reply.pop("offers")] == reply.pop("follow_ups")
    assert reply == {
        "author_answer": None,
        "conflicts": [],
        "missing": [],
        "practice": None,
        "answered": True,
        "tokens_used": 0,
        "suggestions": [],
        "request_type": "question",
        "by_author": False,
        "unsupported": [],
        "session_id": session_id,
    }


async def test_query_gives_the_cited_passages(api):
    reply = (await api.ask()).json()
    source = reply["sources"][0]
    assert source["url"] == LIDAR_RANGE
    assert source["file_path"] == "module-2-sensing/chapter-1-lidar.md"
    assert (source["module_id"], source["source_rank"]) == ("module-2", 1)
    assert re.fullmatch(r"module-2-sensing/chapter-1_\d{3}", source["chunk_id"])
    assert "12 metres" in source["supporting_text"]
    assert 0 < source["similarity_score"] <= 1
    assert 0 < reply["confidence_score"] <= 1
    assert source["id"] in reply["retrieved_content_ids"]
    assert reply["token_usage"] == {"input": 0, "output": 0, "total": 0}
    assert len({UUID(reply[name]) for name in ("session_id", "query_id", "answer_id")}) == 3


async def test_a_question_that_the_book_lacks_gets_suggestions(api):
    reply = (await api.ask("How do I bake sourdough?")).raise_for_status().json()
    assert (reply["answered"], reply["sources"]) == (False, [])
    assert reply["answer"]
    assert set(reply["suggestions"][0]) == {"title", "url", "chapter_id", "excerpt"}


@pytest.mark.parametrize("words", ["hi", "Thanks!"])
async def test_small_talk_is_no_answer_and_suggests_nothing(api, words):
    reply = (await api.ask(words)).json()
    assert (reply["answered"], reply["sources"], reply["suggestions"]) == (False, [], [])


async def test_a_stream_ends_with_the_query_reply(api):
    async with api.events() as stream:
        *deltas, (last, done) = [event async for event in stream]
    assert last == "done"
    assert steady(done) == steady((await api.ask()).json())
    assert {(name, *data) for name, data in deltas} == {("delta", "text")}


async def test_a_turn_can_be_read_as_soon_as_its_reply_ends(api):
    async with api.events() as stream:
        async for name, done in stream:
            if name == "done":
                kept = (await api.get(f"/api/sessions/{done['session_id']}")).json()
    assert [message["content"] for message in kept["messages"]] == [LIDAR, done["answer"]]


@pytest.mark.parametrize(("limit", "count"), [(None, 5), (1, 1), (50, 50)])
async def test_search_gives_as_many_as_asked_and_never_declines(api, limit, count):
    reply = await api.post("/api/search", json={"query": "sourdough", "limit": limit})
    ranks = [source["source_rank"] for source in reply.json()["results"]]
    assert ranks == list(range(1, count + 1))


@pytest.mark.parametrize("module", ["module-3", "module-3-control"])
async def test_a_module_filter_restricts(api, module):
    reply = await api.post("/api/search", json={"query": "lidar", "module_filter": module})
    assert {source["module_id"] for source in reply.json()["results"]} == {"module-3"}


@pytest.mark.parametrize("route", ["/api/query", "/api/query/stream", "/api/search"])
async def test_an_unknown_module_is_a_422_that_lists_the_known(api, route):
    reply = await api.ask(route=route, query="lidar", module_filter="module-9")
    assert_error(reply, 422, "module-1, module-2, module-3")


OPTIONAL = [
    "selected_text",
    "session_id",
    "chapter_context",
    "module_filter",
    "user_id",
    "metadata",
]
BODY = json.dumps({"question": LIDAR})
SLOPPY = {
    "nulls": {"json": {"question": LIDAR} | dict.fromkeys(OPTIONAL)},
    "empty strings": {"json": {"question": LIDAR} | dict.fromkeys(OPTIONAL, "")},
    "blank strings": {"json": {"question": LIDAR} | dict.fromkeys(OPTIONAL, " \n")},
    "unknown fields": {"json": {"question": LIDAR, "temperature": 2}},
    "unknown page": {"json": {"question": LIDAR, "chapter_context": "http://[" + "x" * 9000}},
    "numbered user": {"json": {"question": LIDAR, "user_id": 42, "module_filter": "all"}},
    "padding": {"json": {"question": f"  {LIDAR}\r\n"}},
    "NUL": {"json": {"question": f"{LIDAR}\0", "user_id": "\0", "metadata": {"\0": ["\0"]}}},
    "half an emoji": {"content": json.dumps({"question": f"{LIDAR}\ud83d", "user_id": "a\udc00"})},
    "text/plain": {"content": BODY, "headers": {"Content-Type": "text/plain;charset=UTF-8"}},
    "curl -d": {"content": BODY, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
    "Java's client": {
        "content": BODY,
        "headers": {
            "Connection": "Upgrade, HTTP2-Settings",
            "Upgrade": "h2c",
            "HTTP2-Settings": "",
        },
    },
    "no type": {"content": BODY},
    "byte-order mark": {"content": BODY.encode("utf-8-sig")},
    "UTF-16": {"content": BODY.encode("utf-16")},
    "odd user agent": {"content": BODY, "headers": {b"User-Agent": b"\xff\x85" * 2000}},
}


@pytest.mark.parametrize("request_", SLOPPY.values(), ids=SLOPPY)
async def test_a_sloppy_request_gets_the_clean_answer(api, request_):
    reply = (await api.post("/api/query", **request_)).raise_for_status().json()
    assert steady(reply) == steady((await api.ask()).json())
    assert (await api.get(f"/api/sessions/{reply['session_id']}")).status_code == 200


@pytest.mark.parametrize("path", ["/api/query/", "//api/query"])
async def test_a_slash_too_many_is_forgiven(api, gateway, path):
    assert (await api.ask(route=gateway + path)).json()["answered"]


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
async def test_a_monitor_may_use_head(api, path):
    assert (await api.head(path)).status_code == 200


async def test_a_session_id_has_one_spelling(api):
    session_id = session()
    assert (await api.ask(session_id=session_id.upper())).json()["session_id"] == session_id


async def test_limits_count_characters_and_a_selection_is_never_too_long(api):
    assert (await api.ask("🤖" * 500, route="/api/chat", session_id=session())).status_code == 200
    assert (await api.ask("é" * 2000, selected_text="lidar " * 50_000)).status_code == 200


def deep(levels):
    return {"a": deep(levels - 1)} if levels else 1


BAD = [
    ("chat", {"question": "", "session_id": session()}, "question is required"),
    ("chat", {"question": " \0\ud800 ", "session_id": session()}, "question is required"),
    ("chat", {"question": "x" * 501, "session_id": session()}, "at most 500"),
    ("chat", {"question": LIDAR}, "session_id is required"),
    ("chat", {"question": LIDAR, "session_id": "abc"}, "session_id"),
    ("chat", {"question": LIDAR, "session_id": str(UUID(int=0))}, "version 4"),
    ("query", {"question": "x" * 2001}, "at most 2000"),
    ("query", {"question": ["a"]}, "question"),
    ("query", {"question": LIDAR, "session_id": 7}, "session_id"),
    ("query", {"question": LIDAR, "user_id": "u" * 256}, "user_id"),
    ("query", {"question": LIDAR, "metadata": [1]}, "metadata"),
    ("query", {"question": LIDAR, "metadata": {"a": "é" * 2048}}, "4,096 bytes"),
    ("query", {"question": LIDAR, "metadata": deep(9)}, "8 levels"),
    ("query", {"question": LIDAR, "metadata": {"a": float("nan")}}, "NaN"),
    ("query", [LIDAR], "JSON object"),
    ("query", None, "JSON object"),
    ("query", b"", "JSON object"),
    ("query", b'{"question": ', "not valid JSON"),
    ("query", b"question=lidar", "not valid JSON"),
    ("query", '{"question": "café"}'.encode("latin-1"), "UTF-8"),
    ("query", b"[" * 100_000, "nested"),
    ("query", b'{"question": "a", "user_id": ' + b"9" * 5000 + b"}", "JSON"),
    ("query/stream", {}, "question is required"),
    ("search", {"query": "lidar", "limit": 0}, "limit"),
    ("search", {"query": "lidar", "limit": 51}, "limit"),
]


@pytest.mark.parametrize(("route", "body", "says"), BAD, ids=[says for *_, says in BAD])
async def test_a_bad_request_is_a_422_that_names_the_cause(api, route, body, says):
    content = body if isinstance(body, bytes) else json.dumps(body)
    assert_error(await api.post(f"/api/{route}", content=content), 422, says)


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/api/nothing", 404),
        ("GET", "/api/chat", 405),
        ("GET", "/mcp", 405),
        ("GET", "/api/sessions/0b0e7a52-5f0c-4d6e-9a57-3c1f2d4b8e60", 404),
        ("GET", "/api/sessions/%00%ed%a0%80", 422),
    ],
    ids=lambda value: str(value)[:16],
)
async def test_every_error_has_the_same_shape(api, method, path, status):
    assert_error(await api.request(method, path), status)


@pytest.mark.parametrize("path", ["/healthz", "/api/nothing", "/", "/widget.js"])
async def test_every_reply_has_the_security_headers_once(api, path):
    headers = (await api.get(path)).headers
    assert headers.get_list("x-content-type-options") == ["nosniff"]
    assert headers.get_list("referrer-policy") == ["no-referrer"]
    assert len(headers.get_list("content-security-policy")) == 1
    assert "server" not in headers


async def test_a_session_id_reaches_no_log_and_no_metric(api, served):
    session_id = session()
    query_id = (await api.ask(session_id=session_id)).json()["query_id"]
    await api.get(f"/api/sessions/{session_id}")
    await api.get(f"/api/sessions/{session_id}/nothing")
    await api.delete(f"/api/sessions/{session_id}")
    metrics = served.metrics()
    assert query_id in served.output
    assert 'route="/api/sessions/{session_id}",status="200"' in metrics
    assert session_id[:8] not in served.output + metrics
