"""The retriever, wired from its settings."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING, cast

import grpc
from prometheus_client import Gauge

from bookside.errors import BooksideError
from bookside.rpc.client import connect
from bookside.rpc.server import serve
from bookside.v1.embedder_pb2_grpc import EmbedderServiceStub
from bookside.v1.matcher_pb2_grpc import add_MatcherServiceServicer_to_server
from bookside.v1.retriever_pb2_grpc import add_RetrieverServiceServicer_to_server
from bookside_retriever.indexing.rebuild import Rebuilder
from bookside_retriever.matching.servicer import Matcher
from bookside_retriever.servicer import UNKNOWN_SOLUTIONS, Retriever
from bookside_retriever.settings import RetrieverSettings
from bookside_retriever.store.protocol import Store
from bookside_retriever.watched_embedder import WatchedEmbedder

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

PASSAGES = Gauge("bookside_index_passages", "Passages in the index; 0 until a book is indexed.")
AGE = Gauge("bookside_index_age_seconds", "Time since the index last changed; NaN without one.")


def open_store(settings: RetrieverSettings) -> AbstractAsyncContextManager[Store]:
    # Each library costs time and memory to import, so only the one in use is.
    if settings.qdrant_url:
        from bookside_retriever.store.remote.alias import open_remote

        return open_remote(
            settings.qdrant_url,
            settings.qdrant_api_key,
            settings.qdrant_collection,
            settings.qdrant_replication_factor,
        )
    from bookside_retriever.store.edge.folder import open_edge

    return open_edge(settings.data_dir)


@asynccontextmanager
async def running(settings: RetrieverSettings, listen: str) -> AsyncIterator[str]:
    async with open_store(settings) as store, connect("embedder", settings) as channel:
        if settings.solutions == "hide" and store.current and not store.current.catalog.knows_roles:
            raise BooksideError(UNKNOWN_SOLUTIONS)
        PASSAGES.set_function(lambda: now.catalog.size if (now := store.current) else 0)
        AGE.set_function(
            lambda: time.time() - now.catalog.built_at if (now := store.current) else math.nan
        )
        watched = WatchedEmbedder(EmbedderServiceStub(channel))
        embedder = cast("EmbedderServiceAsyncStub", watched)
        rebuilder = Rebuilder(store, embedder)
        servicer = Retriever(store, embedder, settings, rebuilder)
        training = asyncio.create_task(servicer.classifiers.prepare())

        def add(server: grpc.aio.Server) -> None:
            add_RetrieverServiceServicer_to_server(servicer, server)
            add_MatcherServiceServicer_to_server(
                Matcher(store, embedder, servicer.classifiers), server
            )

        def ready() -> bool:
            return store.ready and servicer.classifiers.ready

        try:
            async with serve("retriever", add, listen, settings, ready=ready) as bound:
                yield bound
        finally:
            training.cancel()
            watched.close()
            await rebuilder.close()
            await asyncio.wait([training])
