"""Rebuilding an index that another embedding model, or another release's terms, made."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from typing import TYPE_CHECKING

from bookside.errors import BooksideError, OverloadedError, UnavailableError
from bookside.rpc import context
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
    model = await model_of(embedder, edition.catalog.language_code)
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
            upload_edition=catalog.upload_edition,
            all_files=catalog.all_files,
        )
        async with aclosing(sync(passages, end, store, embedder)) as steps:
            async for _ in steps:
                pass


async def _rebuild_if_stale(store: Store, embedder: "EmbedderServiceAsyncStub") -> None:
    """Work from the passages that the index holds, waiting for services that are down or busy."""
    while True:
        try:
            return await _rebuild(store, embedder)
        except (UnavailableError, OverloadedError):
            await asyncio.sleep(RETRY_SECONDS)
        except BooksideError as error:
            return log.error("the index could not be rebuilt: %s", error)


class Rebuilder:
    """Rebuilds in the background, from its start until it is closed."""

    def __init__(self, store: Store, embedder: "EmbedderServiceAsyncStub") -> None:
        self._store, self._embedder = store, embedder
        self._pauses = 0
        self._task = self._start()

    @property
    def is_busy(self) -> bool:
        return not self._task.done()

    def _start(self) -> asyncio.Task[None]:
        # In a context of its own, free of the deadline of the ingest that has just ended.
        work = _rebuild_if_stale(self._store, self._embedder)
        return asyncio.create_task(work, context=context.detached())

    def _pause(self) -> None:
        if not self._pauses:
            self._task.cancel()
        self._pauses += 1

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Give way to an ingest. If that fails, the rebuild goes on from the vectors made."""
        self._pause()
        try:
            yield
        finally:
            self._pauses -= 1
            if not self._pauses:
                self._task = self._start()

    async def close(self) -> None:
        self._pause()
        await asyncio.wait([self._task])
