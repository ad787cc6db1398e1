"""The retriever, wired from its settings."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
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
from bookside_retriever.indexing.rebuild import Rebuilder
from bookside_retriever.matching.servicer import Matcher
from bookside_retriever.servicer import Retriever
from bookside_retriever.settings import RetrieverSettings
from bookside_retriever.store.opening import open_store
from bookside_retriever.store.protocol import Store
from bookside_retriever.watched_embedder import WatchedEmbedder

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

RETRY_SECONDS = 1
PASSAGES = Gauge("bookside_index_passages", "Passages in the index; 0 until a book is indexed.")
AGE = Gauge("bookside_index_age_seconds", "Time since the index last changed; NaN without one.")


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
    async with open_store(settings) as store, connect("embedder", settings) as channel:
        tasks = []
        try:
            await _remember_solutions(store, settings)
        except (UnavailableError, OverloadedError):
            tasks.append(asyncio.create_task(_remember_once_up(store, settings)))
        PASSAGES.set_function(lambda: now.catalog.size if (now := store.current) else 0)
        AGE.set_function(
            lambda: time.time() - now.catalog.built_at if (now := store.current) else math.nan
        )
        watched = WatchedEmbedder(EmbedderServiceStub(channel))
        embedder = cast("EmbedderServiceAsyncStub", watched)
        rebuilder = Rebuilder(store, embedder)
        servicer = Retriever(store, embedder, settings, rebuilder)

        def add(server: grpc.aio.Server) -> None:
            add_RetrieverServiceServicer_to_server(servicer, server)
            add_MatcherServiceServicer_to_server(Matcher(embedder), server)

        try:
            async with serve(
                "retriever", add, listen, settings, ready=lambda: store.ready
            ) as bound:
                yield bound
        finally:
            for task in tasks:
                task.cancel()
            watched.close()
            await rebuilder.close()
            await asyncio.gather(*tasks, return_exceptions=True)
