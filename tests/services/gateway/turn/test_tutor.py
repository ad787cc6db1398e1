"""A turn when readers leave and services fail."""

import asyncio
import json

import pytest

from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import until
from bookside.errors import OverloadedError, UnavailableError
from bookside_gateway.http import sse
from bookside_gateway.turn import tutor
from bookside_retriever import server as retriever
from bookside_retriever.settings import RetrieverSettings
from tests.services.gateway.rig import LIDAR, assert_error, logged, metric, session


async def test_a_turn_is_recorded_in_full(start_gateway, backends):
    http = await start_gateway()
    answered = metric("bookside_turns_total", outcome="answered")
    first_words = metric("bookside_first_word_seconds_count")
    reply = (await http.ask(metadata={"course": "ME 101\0"})).json()
    (row,) = logged(backends.data_dir, reply["session_id"])
    assert reply["token_usage"] == {"input": 80, "output": 20, "total": 100}
    assert (row["question"], row["answer"]) == (LIDAR, "First last [1]")
    assert (row["outcome"], row["status_code"], row["tokens_used"]) == ("answered", 200, 100)
    assert row["chunks_retrieved"] == len(reply["retrieved_content_ids"]) == 5
    assert json.loads(row["metadata"]) == {"course": "ME 101"}
    assert metric("bookside_turns_total", outcome="answered") == answered + 1
    assert metric("bookside_first_word_seconds_count") == first_words + 1


async def test_the_answerer_gets_the_history_and_a_cut_selection(start_gateway, paced):
    http = await start_gateway()
    session_id = (await http.ask()).json()["session_id"]
    await http.ask("And sonar?", session_id=session_id, selected_text="x" * 3000)
    first, second = (request.question for request in paced.requests)
    assert not first.history
    assert [past.question for past in second.history] == [LIDAR]
    assert second.selected_text == "x" * 2000


async def test_a_silent_stream_is_kept_alive(start_gateway, paced, monkeypatch):
    monkeypatch.setattr(sse, "KEEP_ALIVE_SECONDS", 0.01)
    paced.go_on.clear()
    async with (await start_gateway()).events() as stream:
        async for name, _ in stream:
            if name == "comment":
                paced.go_on.set()
    assert name == "done"


@pytest.mark.parametrize("route", ["/api/chat", "/api/query", "/api/query/stream"])
async def test_a_reader_who_leaves_cancels_the_answer(start_gateway, paced, backends, route):
    http, session_id = await start_gateway(), session()
    paced.go_on.clear()
    asking = asyncio.create_task(http.ask(route=route, session_id=session_id))
    await until(lambda: paced.requests)
    asking.cancel()
    await until(lambda: paced.cancelled == 1)
    (row,) = await until(lambda: logged(backends.data_dir, session_id))
    assert (row["outcome"], row["answer"], row["status_code"]) == ("abandoned", "", 499)
    await until(lambda: metric("bookside_open_turns") == 0)


async def test_an_answerer_lost_midway_is_replaced(start_gateway, paced):
    http = await start_gateway()
    paced.failures = [UnavailableError("gone")]
    assert (await http.ask()).json()["answer"] == "First last [1]"
    paced.failures = [UnavailableError("gone")]
    async with http.events() as stream:
        delta, (name, done) = [event async for event in stream]
    assert delta == ("delta", {"text": "First "})
    assert (name, done["answer"]) == ("done", "First last [1]")


async def test_without_an_answerer_the_reader_gets_sections(start_gateway, paced, backends):
    address = f"127.0.0.1:{free_port()}"
    http = await start_gateway(answerer_addr=address)
    reply = (await http.ask()).raise_for_status().json()
    assert (reply["answered"], reply["sources"]) == (False, [])
    assert "lidar" in reply["suggestions"][0]["url"]
    (row,) = logged(backends.data_dir, reply["session_id"])
    assert (row["outcome"], row["answer"]) == ("failed", "")
    assert (await http.get("/readyz")).json() == {"status": "degraded", "down": ["answerer"]}

    async def is_whole():
        return (await http.get("/readyz")).json()["status"] == "ok"

    async with paced.running(address):
        await until(is_whole)
        assert (await http.ask()).json()["answered"]


async def test_an_answer_that_runs_out_of_time_gives_sections(start_gateway, paced, monkeypatch):
    http = await start_gateway()
    await http.ask()
    monkeypatch.setattr(tutor, "TURN_SECONDS", 2)
    paced.go_on.clear()
    reply = (await http.ask()).json()
    assert not reply["answered"]
    assert reply["suggestions"]
    assert (await http.get(f"/api/sessions/{reply['session_id']}")).status_code == 200


async def test_a_failure_after_the_200_is_an_error_event(start_gateway, paced):
    paced.failures = [OverloadedError("full")]
    async with (await start_gateway()).events() as stream:
        name, data = [event async for event in stream][-1]
    assert (name, data["error"], set(data)) == ("error", "unavailable", {"error", "detail"})


async def test_without_a_retriever_it_is_a_clear_503_until_one_comes(
    start_gateway, backends, indexed_data_dir, embedder_addr
):
    session_id = session()
    settings = RetrieverSettings.load(data_dir=indexed_data_dir, embedder_addr=embedder_addr)
    async with retriever.running(settings, f"127.0.0.1:{free_port()}") as address:
        http = await start_gateway(retriever_addr=address)
    for route in ("/api/chat", "/api/query/stream", "/api/search"):
        reply = await http.ask(route=route, query=LIDAR, session_id=session_id)
        assert_error(reply, 503, "retriever is down")
        assert int(reply.headers["Retry-After"]) > 0
        assert address not in reply.text
    rows = logged(backends.data_dir, session_id)
    assert [(row["outcome"], row["status_code"]) for row in rows] == [("failed", 503)] * 2
    assert_error(await http.get("/readyz"), 503)
    assert (await http.get("/healthz")).status_code == 200

    async def is_ready():
        return (await http.get("/readyz")).status_code == 200

    async with retriever.running(settings, address):
        await until(is_ready)
        assert (await http.ask()).json()["answered"]


async def test_a_retriever_with_no_book_is_not_ready(start_gateway, tmp_path):
    async with retriever.running(RetrieverSettings.load(data_dir=tmp_path), "127.0.0.1:0") as empty:
        http = await start_gateway(retriever_addr=empty)
        assert_error(await http.get("/readyz"), 503, "no book")
        assert_error(await http.ask(), 503, "no book")


async def test_a_stopping_gateway_fails_readyz_and_finishes_its_streams(start_gateway, paced):
    http = await start_gateway(drain_seconds=2)
    paced.go_on.clear()
    async with http.events() as stream:
        await anext(stream)
        stopping = asyncio.create_task(http.stop())
        assert_error(await http.get("/readyz"), 503, "stopping")
        assert (await http.get("/healthz")).status_code == 200
        paced.go_on.set()
        assert [name async for name, _ in stream][-1] == "done"
    await stopping


async def test_a_turn_cut_off_by_a_stop_is_recorded(start_gateway, paced, backends, monkeypatch):
    monkeypatch.setattr("bookside_gateway.server.GRACE_SECONDS", 0)
    http, session_id = await start_gateway(), session()
    paced.go_on.clear()
    asking = asyncio.create_task(http.ask(session_id=session_id))
    await until(lambda: paced.requests)
    async with http.events(session_id=session_id) as stream:
        await http.stop()
        assert [name async for name, _ in stream][-1] == "error"
    assert_error(await asking, 503, "stopping")
    assert [row["outcome"] for row in logged(backends.data_dir, session_id)] == ["abandoned"] * 2
