"""The bank of the edition that the retriever serves now of each book in use."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

import grpc
from cachetools import TTLCache

from bookside.errors import UnavailableError
from bookside.rpc import context
from bookside.v1 import retriever_pb2 as pb
from bookside.v1.common_pb2 import Passage
from bookside_answerer.practice.bank import Bank

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

READ_SECONDS = 300
# A bank is made again in seconds, so few are kept.
KEPT_BOOKS, IDLE_SECONDS = 32, 3600
Edition = tuple[float, int, bool]


def _edition(book: pb.RetrieverServiceDescribeResponse) -> Edition:
    return book.built_at, book.passages, book.hides_solutions


class Shelf:
    def __init__(self, retriever: "RetrieverServiceAsyncStub") -> None:
        self._retriever = retriever
        self._kept: TTLCache[str, tuple[Edition, asyncio.Task[Bank]]]
        self._kept = TTLCache(KEPT_BOOKS, IDLE_SECONDS)

    async def bank(self) -> Bank:
        """Asks each time, so that what has just been excluded or hidden is never set."""
        book = await self._retriever.Describe(pb.RetrieverServiceDescribeRequest())
        edition, task = self._kept.get(context.book.get(), (None, None))
        has_failed = task and task.done() and (task.cancelled() or task.exception())
        if not task or edition != _edition(book) or has_failed:
            # Readers share it, so it must not have the first one's deadline.
            task = asyncio.create_task(self._read(_edition(book)), context=context.detached())
        self._kept[context.book.get()] = _edition(book), task
        return await asyncio.shield(task)

    async def _read(self, edition: Edition) -> Bank:
        listing = self._retriever.ListPassages(pb.ListPassagesRequest(), timeout=READ_SECONDS)
        passages = [passage async for part in listing for passage in part.passages]
        asked = pb.RetrieverServiceDescribeRequest(with_pages=True)
        book = await self._retriever.Describe(asked, timeout=READ_SECONDS)
        if _edition(book) != edition:
            raise UnavailableError("the book has just changed; try again")
        return await asyncio.to_thread(Bank, book, passages)

    async def page(self, name: str) -> Sequence[Passage]:
        """Empty for a page that the book lacks."""
        try:
            return (await self._retriever.GetPage(pb.GetPageRequest(page=name))).passages
        except grpc.aio.AioRpcError as error:
            if error.code() != grpc.StatusCode.NOT_FOUND:
                raise
            return ()
