"""Editions as collections, and an alias that names the current one."""

import asyncio
import logging
import math
import re
import time
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

from pydantic import HttpUrl, SecretStr
from qdrant_client import AsyncQdrantClient, models

from bookside.errors import BooksideError, OverloadedError, UnavailableError
from bookside.v1.retriever_pb2 import BookSettings
from bookside_retriever.store.book_settings import updated
from bookside_retriever.store.catalog import Catalog
from bookside_retriever.store.protocol import Collection, Edition, Point
from bookside_retriever.store.remote.client import client_for, explained
from bookside_retriever.store.remote.collection import RemoteCollection
from bookside_retriever.store.remote.lease import Lease
from bookside_retriever.store.remote.settings_collection import SettingsCollection

log = logging.getLogger(__name__)

FOLLOW_SECONDS = 1.0
ANSWER_SECONDS = 5.0
"""A server that is silent for longer is taken to be down."""
STALE_SECONDS = 15.0
"""How long searches go on by the last poll that worked. It outlasts two that time out."""


@asynccontextmanager
async def _in_time() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            yield
    except TimeoutError:
        raise UnavailableError(
            "the Qdrant server did not answer in time; check it and QDRANT_URL"
        ) from None


class RemoteStore:
    def __init__(
        self,
        client: AsyncQdrantClient,
        alias: str,
        copies: int | None,
        book: str,
        settings: SettingsCollection,
    ) -> None:
        self.current: Edition | None = None
        self.settings = BookSettings()
        self._book, self._settings_collection = book, settings
        self._client, self._alias = client, alias
        self._copies = copies
        self._lease = Lease(client, f"{alias}-turn", copies)
        self._writer, self._follower = asyncio.Lock(), asyncio.Lock()
        self._fault: BooksideError | None = None
        self._read_at = -math.inf

    @property
    def ready(self) -> bool:
        return self.current is not None and self._fault is None

    async def _collections(self) -> list[str]:
        with explained():
            return [found.name for found in (await self._client.get_collections()).collections]

    async def _target(self) -> str | None:
        async with _in_time():
            with explained():
                aliases = (await self._client.get_aliases()).aliases
        return next((a.collection_name for a in aliases if a.alias_name == self._alias), None)

    async def _read_alias(self) -> Edition | None:
        if (name := await self._target()) is None:
            if self._alias in await self._collections():
                raise BooksideError(
                    f"the Qdrant server has a collection {self._alias} that Bookside did not make; "
                    "delete it, or set BOOKSIDE_QDRANT_COLLECTION to a free name"
                )
            return None
        if self.current and self.current.name == name:
            return self.current
        collection = RemoteCollection(self._client, name)
        return Edition(name, await collection.read_catalog(), collection)

    async def refresh(self) -> None:
        async with self._follower:
            try:
                # In this order, since an edition's settings are written before it is published.
                edition = await self._read_alias()
                async with _in_time():
                    self.settings = await self._settings_collection.read(self._book)
                self.current, self._fault = edition, None
                self._read_at = time.monotonic()
            except BooksideError as error:
                may_pass = isinstance(error, UnavailableError | OverloadedError)
                if not may_pass or time.monotonic() - self._read_at > STALE_SECONDS:
                    self._fault = error
                raise

    async def update_settings(self, change: BookSettings) -> None:
        await self.refresh()
        if updated(self.settings, change) != self.settings:
            await self._settings_collection.write(self._book, change)
            await self.refresh()

    async def follow(self) -> None:
        logged = ""
        while True:
            try:
                await self.refresh()
                logged = ""
            except BooksideError as error:
                if logged != str(error):
                    log.warning("%s", logged := str(error))
            await asyncio.sleep(FOLLOW_SECONDS)

    @asynccontextmanager
    async def pinned(self) -> AsyncIterator[Edition | None]:
        if self._fault:
            raise UnavailableError(str(self._fault))
        yield self.current

    @asynccontextmanager
    async def write_lock(self) -> AsyncIterator[None]:
        await self.refresh()  # An index that must be refused is refused before any write.
        async with self._writer, self._lease.held():
            await self.refresh()
            yield

    @asynccontextmanager
    async def draft(self, dimensions: int, *, may_copy: bool) -> AsyncIterator["RemoteDraft"]:
        name = f"{self._alias}-edition-{uuid.uuid4().hex[:12]}"
        copies = self._copies
        if copies is None and self.current:
            copies = await RemoteCollection(self._client, self.current.name).replication_factor()
        yield RemoteDraft(
            self, await RemoteCollection.create(self._client, name, dimensions, copies)
        )

    async def erase(self) -> None:
        async with self.write_lock():
            with explained():
                for name in await self._editions():  # The alias goes with its collection.
                    await self._client.delete_collection(name)
            await self._settings_collection.delete(self._book)
        with explained():
            await self._client.delete_collection(f"{self._alias}-turn")
        await self.refresh()

    async def _editions(self) -> set[str]:
        ours = re.compile(rf"{re.escape(self._alias)}-edition-[0-9a-f]{{12}}")
        return set(filter(ours.fullmatch, await self._collections()))

    @asynccontextmanager
    async def leftovers(self, draft: str) -> AsyncIterator[list[Collection]]:
        names = await self._editions() - {draft, await self._target()}
        yield [RemoteCollection(self._client, name) for name in names]
        await self._lease.confirm()
        with explained():
            for name in names - {await self._target()}:
                await self._client.delete_collection(name)

    async def switch_to(self, name: str) -> None:
        """The old edition stays until the next sync, for searches that are still reading it."""
        await self._lease.confirm()
        # This overwrites the old alias. Deleting that first would not be undone if this failed.
        new = models.CreateAlias(collection_name=name, alias_name=self._alias)
        with explained():
            await self._client.update_collection_aliases(
                [models.CreateAliasOperation(create_alias=new)]
            )
        await self.refresh()
        await asyncio.sleep(2 * FOLLOW_SECONDS)  # By then the other replicas have followed.


class RemoteDraft:
    is_copy = False

    def __init__(self, store: RemoteStore, collection: RemoteCollection) -> None:
        self._store, self._collection = store, collection

    async def put(self, points: Sequence[Point]) -> None:
        await self._collection.put(points)

    async def delete(self, ids: Sequence[str]) -> None:
        await self._collection.delete(ids)

    def leftovers(self) -> AbstractAsyncContextManager[list[Collection]]:
        return self._store.leftovers(self._collection.name)

    async def publish(self, catalog: Catalog) -> None:
        await self._collection.write_catalog(catalog)
        await self._store.switch_to(self._collection.name)


class RemoteStores:
    def __init__(self, client: AsyncQdrantClient, alias: str, copies: int | None) -> None:
        self._client, self._alias, self._copies = client, alias, copies
        self._settings = SettingsCollection(client, f"{alias}-settings", copies)

    async def settings_of(self, book: str) -> BookSettings:
        async with _in_time():
            return await self._settings.read(book)

    async def all_settings(self) -> dict[str, BookSettings]:
        async with _in_time():
            return await self._settings.read_named()

    @asynccontextmanager
    async def open(self, book: str) -> AsyncIterator[RemoteStore]:
        """The default book is opened at the start, and so waits for a server that is down."""
        # A name has no underscore, so no book's collections can be taken for another's.
        alias = f"{self._alias}_{book}_book" if book else self._alias
        store = RemoteStore(self._client, alias, self._copies, book, self._settings)
        with suppress(*() if book else (UnavailableError, OverloadedError)):
            await store.refresh()
        following = asyncio.create_task(store.follow())
        try:
            yield store
        finally:
            following.cancel()
            await asyncio.wait([following])


@asynccontextmanager
async def open_remote(
    url: HttpUrl, api_key: SecretStr | None, alias: str, replication_factor: int | None
) -> AsyncIterator[RemoteStores]:
    client = client_for(url, api_key)
    try:
        yield RemoteStores(client, alias, replication_factor)
    finally:
        await client.close()
