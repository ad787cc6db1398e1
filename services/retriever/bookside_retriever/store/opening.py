"""Opening the store that the settings name."""

from contextlib import AbstractAsyncContextManager

from bookside_retriever.settings import RetrieverSettings
from bookside_retriever.store.protocol import Store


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
