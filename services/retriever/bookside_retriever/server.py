"""The retriever, wired from its settings."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING, cast

import grpc
from prometheus_client import Gauge

from bookside.errors import OverloadedError, UnavailableError
from bookside.rpc.client import connect
from bookside.rpc.server import serve
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside.v1.matcher_pb2_grpc import add_MatcherServiceServicer_to_server
from bookside.v1.retriever_pb2 import BookSettings
from bookside.v1.retriever_pb2_grpc import add_RetrieverServiceServicer_to_server
from bookside_retriever.books import Books
from bookside_retriever.matching.servicer import Matcher
from bookside_retriever.servicer import Retriever
from bookside_retriever.settings import RetrieverSettings
from bookside_retriever.store.opening import open_stores
from bookside_retriever.store.protocol import Store
from bookside_retriever.watched_embedder import WatchedEmbedder

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

RETRY_SECONDS = 1
PASSAGES = Gauge(
    "bookside_index_passages",
    "Passages in the default book; 0 until one is indexed, or NaN if other books stand alone.",
)
OPEN_BOOKS = Gauge("bookside_open_books", "Books whose index is open, besides the default book.")
AGE = Gauge(
    "bookside_index_age_seconds", "Time since the default book last changed; NaN without one."
)


async def _remember_solutions(store: Store, settings: RetrieverSettings) -> None:
    if settings.solutions:
        await store.update_settings(BookSettings(hides_solutions=settings.solutions == "hide"))


async def _remember_once_up(store: Store, settings: RetrieverSettings) -> None:
    while True:
        await asyncio.sleep(RETRY_SECONDS)
        with suppress(UnavailableError, OverloadedError):
            return await _remember_solutions(store, settings)


@asynccontextmanager
async def running(settings: RetrieverSettings, listen: str) -> AsyncIterator[str]:
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        stores = await enter(open_stores(settings))
        watched = WatchedEmbedder(EmbedderServiceStub(await enter(connect("embedder", settings))))
        stack.callback(watched.close)
        embedder = cast("EmbedderServiceAsyncStub", watched)
        books = Books(stores, embedder)
        await enter(books.running())
        store = books.default
        try:
            await _remember_solutions(store, settings)
        except (UnavailableError, OverloadedError):
            remembering = asyncio.create_task(_remember_once_up(store, settings))
            stack.push_async_callback(asyncio.wait, [remembering])
            stack.callback(remembering.cancel)
        PASSAGES.set_function(
            lambda: (
                now.catalog.size if (now := store.current) else math.nan if books.has_named else 0
            )
        )
        OPEN_BOOKS.set_function(lambda: len(books.open) - 1)
        AGE.set_function(
            lambda: time.time() - now.catalog.built_at if (now := store.current) else math.nan
        )
        servicer = Retriever(books, embedder, settings)

        def add(server: grpc.aio.Server) -> None:
            add_RetrieverServiceServicer_to_server(servicer, server)
            add_MatcherServiceServicer_to_server(Matcher(embedder, books.language), server)

        yield await enter(serve("retriever", add, listen, settings, ready=lambda: books.ready))
