"""Several books in one retriever, and in replicas that share a Qdrant server."""

import asyncio

import grpc
import pytest

from benchmarks.harness.waiting import until
from bookside.rpc.context import for_book
from bookside.v1 import retriever_pb2 as pb
from bookside_retriever import books
from tests.services.gateway.rig import metric
from tests.services.retriever.books import (
    LIDAR,
    PID,
    SONAR,
    finish,
    long_book,
    reach,
    retriever_with,
)

DELETE = pb.RetrieverServiceDeleteBookRequest()


async def create(retriever, **settings):
    request = pb.CreateBookRequest(settings=pb.BookSettings(**settings))
    return (await retriever.stub.CreateBook(request)).created


async def make(retriever, name, passages):
    with for_book(name):
        await create(retriever)
        await retriever.sync(passages, title=name.upper())


async def listed(retriever):
    found = (await retriever.stub.ListBooks(pb.ListBooksRequest())).books
    return {name: book.indexed_title for name, book in found.items()}


async def files_of(retriever, name):
    with for_book(name):
        return {passage.file_path for passage in await retriever.search("range gain", plain=True)}


async def code_of(call):
    with pytest.raises(grpc.aio.AioRpcError) as refusal:
        await call
    return refusal.value.code()


async def test_each_book_has_its_own_index_across_a_restart_and_until_it_is_deleted(settings):
    held = {"": LIDAR, "a": SONAR, "a-turn": PID}
    async with retriever_with(settings) as retriever:
        for name, passages in held.items():
            await make(retriever, name, passages)
    async with retriever_with(settings) as retriever:
        assert await listed(retriever) == {"": "", "a": "A", "a-turn": "A-TURN"}
        assert metric("bookside_open_books") == 0
        for name, passages in held.items():
            assert await files_of(retriever, name) == {passages[0].file_path}
        assert await code_of(retriever.stub.DeleteBook(DELETE)) == grpc.StatusCode.INVALID_ARGUMENT
        with for_book("a"):
            assert not await create(retriever, title="Taken")
            await retriever.stub.DeleteBook(DELETE)
            for call in (retriever.describe(), retriever.sync(SONAR)):
                assert await code_of(call) == grpc.StatusCode.NOT_FOUND
            assert await create(retriever)
            assert await retriever.size() == 0
        assert await files_of(retriever, "a-turn") == {PID[0].file_path}
        with for_book("../a"):
            assert await code_of(create(retriever)) == grpc.StatusCode.INVALID_ARGUMENT


async def test_idle_books_are_closed_and_open_again(retriever, monkeypatch):
    monkeypatch.setattr(books, "MAX_OPEN", 2)
    for name, passages in {"a": SONAR, "b": PID}.items():
        await make(retriever, name, passages)
    await asyncio.sleep(0.1)
    for _ in range(3):
        found = await asyncio.gather(*(files_of(retriever, name) for name in "abab"))
        assert found == [{SONAR[0].file_path}, {PID[0].file_path}] * 2
    monkeypatch.setattr(books, "IDLE_SECONDS", 0)
    await until(lambda: metric("bookside_open_books") == 0)
    assert await files_of(retriever, "a") == {SONAR[0].file_path}
    assert await retriever.is_serving()


async def test_a_deletion_ends_a_sync_and_other_books_answer_meanwhile(retriever, embedder):
    await make(retriever, "a", SONAR)
    embedder.allowance = len(embedder.embedded) + 16
    with for_book("b"):
        await create(retriever)
        syncing = retriever.start_sync(long_book(100))
        await reach(syncing, 16)
        assert await files_of(retriever, "a") == {SONAR[0].file_path}
        deleting = retriever.stub.DeleteBook(DELETE)
        while not (await retriever.stub.GetBook(pb.GetBookRequest())).settings.deleting:
            await asyncio.sleep(0.01)
    embedder.allowance = float("inf")
    assert await code_of(finish(syncing)) == grpc.StatusCode.NOT_FOUND
    await deleting
    assert await listed(retriever) == {"a": "A"}


async def test_replicas_share_the_books(stand_in_settings, stand_in):
    async with retriever_with(stand_in_settings) as one, retriever_with(stand_in_settings) as two:
        with for_book("a"):
            made = await asyncio.gather(create(one, title="0"), create(two, title="1"))
            assert sorted(made) == [False, True]
            await one.sync(SONAR)
            assert (await two.describe()).title == str(made.index(True))
        assert await files_of(two, "a") == {SONAR[0].file_path}
        with for_book("a"):
            await two.stub.DeleteBook(DELETE)
        assert await listed(one) == {}
    (left,) = stand_in.client.get_collections().collections
    assert left.name.endswith("-settings") and stand_in.client.count(left.name).count == 0
