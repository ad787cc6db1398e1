"""A busy embedder is waited for, a hung one is not."""

import asyncio

import grpc
import pytest

from benchmarks.harness.stack import free_port
from benchmarks.harness.waiting import until
from bookside.errors import OverloadedError
from bookside.v1.search_pb2 import SearchRequest
from bookside_retriever import watched_embedder
from tests.services.retriever.books import BOOK, SONAR, retriever_with

SILENCE = 0.5


async def similarity(retriever, **options):
    found = await retriever.stub.Search(SearchRequest(query=SONAR[0].content), **options)
    assert found.sources[0].passage == SONAR[0]
    return found.sources[0].similarity_score


@pytest.fixture
async def ready(edge_settings, monkeypatch):
    async with retriever_with(edge_settings) as retriever:
        await retriever.sync(BOOK)
        await until(retriever.is_serving)
        monkeypatch.setattr(watched_embedder, "SILENCE_SECONDS", SILENCE)
        yield retriever


async def test_calls_wait_as_long_as_others_are_answered(ready, embedder, monkeypatch):
    monkeypatch.setattr(watched_embedder, "SILENCE_SECONDS", 2)
    one_thread = asyncio.Lock()

    async def slowly():
        async with one_thread:
            await asyncio.sleep(0.1)

    embedder.before_question = slowly
    assert all(await asyncio.gather(*(similarity(ready) for _ in range(30))))


async def test_a_hang_is_waited_out_once_and_its_end_is_noticed(ready, embedder, caplog):
    resumed = asyncio.Event()
    embedder.before_question = resumed.wait
    assert await similarity(ready) == 0
    embedder.questions.clear()
    assert not any([await similarity(ready) for _ in range(5)])
    assert not any("sonar" in text for text in embedder.questions)
    assert caplog.text.count("has answered nothing") == 1
    resumed.set()
    await until(lambda: similarity(ready))


async def test_a_full_embedder_is_a_refusal_and_not_a_worse_answer(ready, embedder):
    async def full():
        raise OverloadedError("the queue is full")

    embedder.before_question = full
    with pytest.raises(grpc.aio.AioRpcError, match="RESOURCE_EXHAUSTED"):
        await similarity(ready)


@pytest.mark.parametrize("fault", ["hung", "absent"])
async def test_health_does_not_wait_for_a_lost_embedder(
    edge_settings, embedder, monkeypatch, fault
):
    async with retriever_with(edge_settings) as retriever:
        await retriever.sync(BOOK)
    monkeypatch.setattr(watched_embedder, "SILENCE_SECONDS", 0.1)
    embedder.before_question = asyncio.Event().wait
    absent = {"embedder_addr": f"127.0.0.1:{free_port()}"} if fault == "absent" else {}
    async with retriever_with(edge_settings.model_copy(update=absent)) as retriever:
        await until(retriever.is_serving)
        assert await similarity(retriever) == 0
