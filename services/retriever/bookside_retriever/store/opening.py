"""Opening the store that the settings name."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from bookside_retriever.settings import RetrieverSettings
from bookside_retriever.store.protocol import Store, Stores


def open_stores(settings: RetrieverSettings) -> AbstractAsyncContextManager[Stores]:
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
async def open_store(settings: RetrieverSettings, book: str = "") -> AsyncIterator[Store]:
    async with open_stores(settings) as stores, stores.open(book) as store:
        yield store
