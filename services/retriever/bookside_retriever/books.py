"""The books that are open. One is opened at its first call, and closed once it is idle."""

import asyncio
import secrets
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import grpc

from bookside.books import no_such_book
from bookside.errors import BooksideError
from bookside.rpc import context
from bookside.v1.embedder_pb2 import EmbedderServiceDescribeRequest
from bookside.v1.retriever_pb2 import BookSettings
from bookside_retriever.indexing.rebuild import Rebuilder
from bookside_retriever.store.index import Index
from bookside_retriever.store.protocol import Store, Stores

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

# Longer than a reader's pause between questions.
IDLE_SECONDS = 600.0
# Past this many, the longest unused are closed early. Each holds files open, or polls Qdrant.
MAX_OPEN = 40
SWEEP_SECONDS = 5.0
# With the search itself, under the 20 s that the gateway gives it.
LOAD_SECONDS = 12


@dataclass
class OpenBook:
    store: Store
    rebuilder: Rebuilder
    closing: AsyncExitStack
    last_index: Index | None = None
    used_at: float = field(default_factory=time.monotonic)


class Books:
    """Each method is about the current request's book. The default book is always open."""

    def __init__(self, stores: Stores, embedder: "EmbedderServiceAsyncStub") -> None:
        self._stores, self._embedder = stores, embedder
        self.open: dict[str, OpenBook] = {}
        self._users: Counter[str] = Counter()
        self._changing: dict[str, asyncio.Task[None]] = {}
        """The books that are being opened or closed."""
        self.has_named = False

    @property
    def default(self) -> Store:
        return self.open[""].store

    @property
    def ready(self) -> bool:
        return self.default.ready or (self.default.current is None and self.has_named)

    async def settings(self) -> BookSettings:
        if not (name := context.book.get()):
            async with self.default.pinned():  # Raises if the store is out of reach.
                return self.default.settings
        if not (stored := await self._stores.settings_of(name)).id:
            raise no_such_book(name)
        return stored

    async def named(self) -> dict[str, BookSettings]:
        found = await self._stores.all_settings()
        books = {name: settings for name, settings in found.items() if settings.id}
        self.has_named = bool(books)
        return books

    @asynccontextmanager
    async def current(self) -> AsyncIterator[OpenBook]:
        if (name := context.book.get()) not in self.open:
            await self.settings()
        async with self._using(name) as book:
            if name and not book.store.settings.id:
                raise no_such_book(name)
            yield book

    async def language(self) -> str:
        async with self.current() as book:
            return edition.catalog.language.code if (edition := book.store.current) else ""

    async def create(self, settings: BookSettings) -> bool:
        """Whether the name was free."""
        name = context.book.get()
        if not name or (await self._stores.settings_of(name)).id:
            return False
        async with self._using(name) as book, book.store.write_lock():
            if book.store.settings.id:
                return False
            settings.id, settings.deleting = uuid.uuid4().hex, False
            settings.sign_in_key = secrets.token_hex(16)
            await book.store.update_settings(settings)
        self.has_named = True
        return True

    async def delete(self) -> None:
        await self.settings()
        async with self._using(context.book.get()) as book:
            with book.rebuilder.paused():
                await book.store.update_settings(BookSettings(deleting=True))
                await book.store.erase()
            book.last_index = None

    @asynccontextmanager
    async def _using(self, name: str) -> AsyncIterator[OpenBook]:
        self._users[name] += 1
        try:
            while name not in self.open:
                if name not in self._changing:
                    # Callers share it, and it must outlast the first one's deadline.
                    opening = asyncio.create_task(self._open(name), context=context.detached())
                    self._changing[name] = opening
                await asyncio.shield(self._changing[name])
            yield self.open[name]
        finally:
            self._users[name] -= 1
            if not self._users[name]:
                del self._users[name]
            if book := self.open.get(name):
                book.used_at = time.monotonic()

    async def _open(self, name: str) -> None:
        try:
            self._close_idle(room_for=1)
            async with AsyncExitStack() as stack:
                store = await stack.enter_async_context(self._stores.open(name))
                rebuilder = Rebuilder(store, self._embedder)
                stack.push_async_callback(rebuilder.close)
                if name and store.current:
                    await self._load_models(store.current.catalog.language.code)
                self.open[name] = OpenBook(store, rebuilder, stack.pop_all())
        finally:
            del self._changing[name]

    async def _load_models(self, language: str) -> None:
        """Or the first search would take the wait for a hang, and go by words alone."""
        request = EmbedderServiceDescribeRequest(language=language)
        with suppress(grpc.aio.AioRpcError):
            await self._embedder.Describe(request, timeout=LOAD_SECONDS)

    async def _close(self, name: str, book: OpenBook) -> None:
        try:
            await book.closing.aclose()
        finally:
            del self._changing[name]

    def _close_idle(self, room_for: int = 0) -> None:
        for name, book in sorted(self.open.items(), key=lambda each: each[1].used_at):
            is_spare = len(self.open) + room_for > MAX_OPEN
            is_idle = time.monotonic() - book.used_at > IDLE_SECONDS
            in_use = not name or name in self._users or book.rebuilder.is_busy
            if (is_spare or is_idle) and not in_use:
                self._changing[name] = asyncio.create_task(self._close(name, self.open.pop(name)))

    async def _sweep(self) -> None:
        while True:
            self._close_idle()
            if self.default.current is None:  # Readiness then rests on the other books.
                with suppress(BooksideError):
                    await self.named()
            await asyncio.sleep(SWEEP_SECONDS)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._using(""):
            sweeping = asyncio.create_task(self._sweep())
        try:
            yield
        finally:
            sweeping.cancel()
            await asyncio.gather(sweeping, *self._changing.values(), return_exceptions=True)
            await asyncio.gather(*(book.closing.aclose() for book in self.open.values()))
