"""Rebuilding an index that another embedding model, or another release's terms, made."""

import asyncio
import logging
from contextlib import aclosing
from typing import TYPE_CHECKING

from bookside.errors import BooksideError, OverloadedError, UnavailableError
from bookside.v1.retriever_pb2 import BookEnd
from bookside_retriever.indexing.embedding import model_of
from bookside_retriever.indexing.sync import is_made_with, sync
from bookside_retriever.store.index import Index
from bookside_retriever.store.protocol import Store

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

log = logging.getLogger(__name__)

RETRY_SECONDS = 5


async def _rebuild(store: Store, embedder: "EmbedderServiceAsyncStub") -> None:
    async with store.pinned() as edition:
        if edition is None:
            return
    model = await model_of(embedder)
    if is_made_with(edition.catalog, model):
        return
    async with store.write_lock():
        # Another replica may have done it meanwhile.
        if (edition := store.current) is None or is_made_with(edition.catalog, model):
            return
        catalog, index = edition.catalog, Index(edition)
        same_model = catalog.embedding_model == model.name
        log.warning(
            "the index was made by %s; rebuilding it with %s",
            "another release" if same_model else catalog.embedding_model,
            model.name,
        )
        passages = []
        for page in catalog.pages:
            passages += await index.page(page)
            await asyncio.sleep(0)
        end = BookEnd(
            passages=len(passages),
            title=catalog.title,
            site_url=catalog.site_url,
            outline=catalog.outline if catalog.contents else (),
            language=catalog.language_code,
            uploaded=catalog.uploaded,
            all_files=catalog.all_files,
        )
        async with aclosing(sync(passages, end, store, embedder)) as steps:
            async for _ in steps:
                pass


async def rebuild_if_stale(store: Store, embedder: "EmbedderServiceAsyncStub") -> None:
    """Work from the passages that the index holds, waiting for services that are down or busy."""
    while True:
        try:
            return await _rebuild(store, embedder)
        except (UnavailableError, OverloadedError):
            await asyncio.sleep(RETRY_SECONDS)
        except BooksideError as error:
            return log.error("the index could not be rebuilt: %s", error)
