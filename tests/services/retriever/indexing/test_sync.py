"""Keeping the index equal to the book, over gRPC and on both stores."""

import asyncio
import math

import grpc
import pytest
from prometheus_client import REGISTRY

from benchmarks.harness.waiting import until
from bookside.errors import BooksideError, OverloadedError
from bookside.v1 import retriever_pb2 as pb
from bookside.v1.common_pb2 import Passage
from bookside.v1.search_pb2 import SearchRequest
from bookside_retriever.indexing import rebuild
from bookside_retriever.ranking import bm25
from bookside_retriever.store.opening import open_store
from tests.services.retriever.books import (
    BOOK,
    LIDAR,
    PID,
    SONAR,
    finish,
    long_book,
    page,
    reach,
    retriever_with,
)

IN_FLIGHT = "bookside_rpc_in_flight", {"service": "retriever"}


async def test_the_same_book_is_embedded_once_also_across_restarts(settings, embedder):
    counts = []
    for _ in range(3):
        async with retriever_with(settings) as retriever:
            counts.append((await retriever.sync(BOOK)).embedded)
            assert await retriever.page("sensing/lidar") == LIDAR
    assert counts == [len(BOOK), 0, 0]
    assert len(embedder.embedded) == len(BOOK)


async def test_only_the_edited_passage_is_embedded(retriever, embedder):
    await retriever.sync(BOOK)
    embedder.embedded.clear()
    edited = page("sensing/sonar.md", {"range": "sonar reaches nine metres"})
    await retriever.sync(LIDAR + edited + PID)
    assert embedder.embedded == ["sonar reaches nine metres"]
    assert (await retriever.search("sonar"))[0] == edited[0]


async def test_cut_sections_and_old_addresses_are_never_found(retriever):
    facts = {name: f"the {name} matters" for name in ("gear", "belt", "chain", "screw", "cam")}
    await retriever.sync(page("drives.md", facts) + SONAR)
    kept = page("drives.md", dict(list(facts.items())[:2]))
    renamed = page("sensing/echo.md", {"range": SONAR[0].content})
    done = await retriever.sync(kept + renamed)
    assert (done.embedded, done.removed) == (0, 4)
    found = await retriever.search("sonar screw chain cam", limit=50)
    assert {passage.url for passage in found} == {passage.url for passage in kept + renamed}


async def test_a_new_title_alone_is_published(retriever):
    await retriever.sync(BOOK, title="Robots")
    done = await retriever.sync(BOOK, title="Robotics", site_url="https://example.org")
    described = await retriever.describe()
    assert (done.embedded, described.title) == (0, "Robotics")
    assert described.site_url == "https://example.org"


async def test_readers_see_the_old_book_until_the_new_one_is_whole(retriever, embedder):
    await retriever.sync(BOOK)
    new = long_book(64)
    embedder.allowance = len(BOOK) + 32
    call = retriever.start_sync(new, replace=True)
    await reach(call, 32)
    assert len(await retriever.search("fact1 lidar", limit=50)) == len(BOOK)

    embedder.allowance = math.inf
    syncing = asyncio.create_task(finish(call))
    while not syncing.done():
        found = await retriever.search("fact1 lidar", limit=50)
        assert all(p in BOOK for p in found) or all(p in new for p in found)
    await syncing
    assert await retriever.size() == 64


async def test_a_cancelled_sync_changes_nothing_and_its_work_is_reused(retriever, embedder):
    await retriever.sync(BOOK)
    new = BOOK + long_book(96)
    for stored in (32, 64):
        embedder.allowance = len(BOOK) + stored
        call = retriever.start_sync(new)
        await reach(call, 32)
        call.cancel()
        await until(lambda: not embedder.held)
        assert await retriever.size() == len(BOOK)
    embedder.allowance = math.inf
    assert (await retriever.sync(new)).embedded == 32


async def test_syncs_take_turns_and_only_a_few_may_wait(retriever, embedder):
    embedder.allowance = 0
    calls = []
    for size in (1, 2, 3, 4):
        calls.append(retriever.start_sync(long_book(size)))
        assert (await calls[-1].read()).stage == pb.SYNC_STAGE_WAITING
        await until(lambda: embedder.held)
    with pytest.raises(grpc.aio.AioRpcError, match="RESOURCE_EXHAUSTED"):
        await retriever.sync(BOOK)
    embedder.allowance = math.inf
    assert [(await finish(call)).embedded for call in calls] == [1, 1, 1, 1]


@pytest.mark.parametrize("dimensions", [64, 48])
async def test_another_model_is_noticed_at_start_and_all_is_embedded(
    settings, embedder, dimensions
):
    async with retriever_with(settings) as retriever:
        await retriever.sync(BOOK, title="Robots")
    embedder.model, embedder.dimensions, embedder.allowance = f"other-{dimensions}", dimensions, 0
    async with retriever_with(settings) as retriever:

        async def best():
            found = await retriever.stub.Search(SearchRequest(query=SONAR[0].content))
            assert found.sources[0].passage == SONAR[0]
            return found.sources[0].similarity_score

        assert await best() == 0
        embedder.allowance = math.inf
        await until(best)
        assert await best() == pytest.approx(1, abs=1e-4)
        assert (await retriever.sync(BOOK, title="Robots")).embedded == 0
    assert len(embedder.embedded) == 2 * len(BOOK)


async def test_a_rebuild_waits_for_a_busy_embedder_and_logs_a_refusal(
    edge_settings, embedder, monkeypatch, caplog
):
    async with retriever_with(edge_settings) as retriever:
        await retriever.sync(BOOK)
    faults = [BooksideError("the key is wrong"), OverloadedError("the queue is full")]

    def fail(text, vector=embedder.vector):
        if text == SONAR[0].content:
            raise faults.pop()
        return vector(text)

    embedder.model, embedder.vector = "other", fail
    monkeypatch.setattr(rebuild, "RETRY_SECONDS", 0)
    async with retriever_with(edge_settings):
        await until(lambda: "could not be rebuilt" in caplog.text)
    assert "the key is wrong" in caplog.text


async def test_a_rebuild_goes_on_after_an_ingest_that_fails(settings, embedder):
    async with retriever_with(settings) as retriever:
        await retriever.sync(BOOK)
    embedder.model, embedder.allowance = "other", 0
    async with retriever_with(settings) as retriever:
        await until(lambda: embedder.held)
        call = retriever.start_sync(long_book(3), replace=True)
        while (await call.read()).stage != pb.SYNC_STAGE_EMBEDDING:
            pass
        call.cancel()
        await until(lambda: not REGISTRY.get_sample_value(*IN_FLIGHT))
        embedder.allowance = math.inf

        async def by_meaning():
            found = await retriever.stub.Search(SearchRequest(query=SONAR[0].content))
            return found.sources[0].similarity_score

        await until(by_meaning)
        assert await retriever.size() == len(BOOK)


async def test_another_model_is_noticed_by_a_sync(retriever, embedder):
    await retriever.sync(BOOK)
    embedder.model = "other"
    assert (await retriever.sync(BOOK)).embedded == len(BOOK)


async def test_new_terms_rebuild_the_index_from_its_stored_vectors(settings, embedder, monkeypatch):
    async with retriever_with(settings) as retriever:
        await retriever.sync(BOOK)
    monkeypatch.setattr(bm25, "VERSION", bm25.VERSION + 1)
    monkeypatch.setattr(bm25, "term_weights", lambda *_: {"same": 1.0})
    async with retriever_with(settings) as retriever:
        assert (await retriever.sync(BOOK)).embedded == 0
    async with open_store(settings) as store:
        assert store.current.catalog.vocabulary == {"same": len(BOOK)}


async def test_a_model_that_changes_midway_or_gives_nans_publishes_nothing(retriever, embedder):
    await retriever.sync(BOOK)
    embedder.allowance = len(BOOK) + 16
    call = retriever.start_sync(long_book(32), replace=True)
    await reach(call, 16)
    embedder.model, embedder.allowance = "other", math.inf
    with pytest.raises(grpc.aio.AioRpcError, match="changed from bag-of-words to other"):
        await finish(call)
    embedder.vector = lambda text: [math.nan] * embedder.dimensions
    with pytest.raises(grpc.aio.AioRpcError, match="unusable vectors"):
        await retriever.sync(long_book(1), replace=True)
    assert await retriever.size() == len(BOOK)


async def test_a_book_that_is_cut_empty_or_malformed_is_refused(retriever):
    await retriever.sync(BOOK)

    def whole(passages, count=None):
        return [pb.SyncRequest(passages=passages, end=pb.BookEnd(passages=count or len(passages)))]

    for requests, message in [
        ([], "only a part"),
        ([pb.SyncRequest(passages=PID)], "only a part"),
        (whole(PID, count=9), "only a part"),
        (whole([]), "no passages"),
        (whole(PID + PID), "repeated"),
        (whole([Passage(id="7", search_text="a", file_path="a.md")]), "UUID"),
        (whole([Passage(id=PID[0].id, file_path="a.md")]), "needs a search_text"),
    ]:
        with pytest.raises(grpc.aio.AioRpcError, match=message) as refusal:
            await finish(retriever.stub.Sync(iter(requests)))
        assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
        assert await retriever.size() == len(BOOK)


async def test_a_sender_that_stalls_is_dropped(retriever, monkeypatch):
    monkeypatch.setattr("bookside_retriever.servicer.SEND_SECONDS", 0.05)
    with pytest.raises(grpc.aio.AioRpcError, match="did not arrive"):
        await retriever.stub.Sync().read()
