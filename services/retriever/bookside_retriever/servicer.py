"""The retriever's RPCs."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from bookside.books import no_such_book
from bookside.errors import InvalidInputError, NotFoundError, OverloadedError, UnavailableError
from bookside.rpc.context import book as current_book
from bookside.v1 import retriever_pb2 as pb
from bookside.v1.common_pb2 import ROLE_EXERCISE, Passage
from bookside.v1.retriever_pb2_grpc import RetrieverServiceServicer
from bookside.v1.search_pb2 import SearchRequest, SearchResponse
from bookside_retriever.books import Books, OpenBook
from bookside_retriever.description import describe, hides_solutions, in_force
from bookside_retriever.indexing.guards import (
    check_exclusions,
    check_loss,
    check_loss_without_index,
    sample_of,
)
from bookside_retriever.indexing.sync import sync
from bookside_retriever.models import EmbedderCalls
from bookside_retriever.search import search
from bookside_retriever.settings import MAX_RESULTS, RetrieverSettings
from bookside_retriever.store.index import Index
from bookside_retriever.store.points import PASSAGE_ID

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

MAX_QUERY_CHARACTERS = 10_000
MAX_PASSAGE_IDS = 200
# How far from one passage of an exercise its others are looked for.
EXERCISE_REACH = 10
MAX_BOOK_BYTES = 1 << 30
SEND_SECONDS = 600
MAX_SYNCS, MAX_SYNCS_IN_ALL = 4, 16
"""Of one book, and of all. Each one that waits for its turn holds a book in memory."""
NO_BOOK = "no book is indexed yet; run `bookside ingest BOOK`"
UNKNOWN_SOLUTIONS = (
    "solutions are to be hidden, but the index is too old to know which passages they are; "
    "run `bookside ingest BOOK`"
)


async def _discard(requests: AsyncIterator[pb.SyncRequest]) -> None:
    """Read to the end before refusing: a client that is still sending would not learn the cause."""
    async for _ in requests:
        pass


async def _whole_book(requests: AsyncIterator[pb.SyncRequest]) -> tuple[list[Passage], pb.BookEnd]:
    passages: dict[str, Passage] = {}
    size = 0
    async for request in requests:
        if (size := size + request.ByteSize()) > MAX_BOOK_BYTES:
            raise InvalidInputError("the book's passages exceed 1 GiB; split it into several books")
        for passage in request.passages:
            if not PASSAGE_ID.fullmatch(passage.id) or passage.id in passages:
                await _discard(requests)
                raise InvalidInputError(
                    f"the passage id {passage.id[:80]!r} is repeated, or is no lower-case UUID"
                )
            if not (passage.search_text.strip() and passage.file_path):
                await _discard(requests)
                raise InvalidInputError(f"passage {passage.id} needs a search_text and a file_path")
            passages[passage.id] = passage
        if request.HasField("end") and request.end.passages == len(passages):
            if not passages:
                raise InvalidInputError("the book has no passages; the index is unchanged")
            return list(passages.values()), request.end
    raise InvalidInputError("only a part of the book arrived; the index is unchanged")


async def _whole_exercise(part: Passage, index: Index) -> list[Passage]:
    if not part.exercise.id:
        return [part]
    near = await index.around(part, before=EXERCISE_REACH, after=EXERCISE_REACH)
    return [
        passage
        for passage in await index.passages(near)
        if passage.role == ROLE_EXERCISE and passage.exercise.id == part.exercise.id
    ]


def _taken_from_sync(sent: pb.BookSettings) -> pb.BookSettings:
    """Whoever may replace a book's pages may not say who reads it."""
    fields: dict[str, Any] = {field.name: value for field, value in sent.ListFields()}
    taken = {
        name: fields[name] for name in ("reading", "hides_solutions", "read_from") if name in fields
    }
    return pb.BookSettings(**taken)


class Retriever(RetrieverServiceServicer):
    def __init__(
        self, books: Books, embedder: "EmbedderServiceAsyncStub", settings: RetrieverSettings
    ) -> None:
        self._books, self._embedder, self._settings = books, embedder, settings
        self._syncs: list[str] = []
        """The book of each that is under way."""

    @asynccontextmanager
    async def _index(self) -> AsyncIterator[Index]:
        async with self._books.current() as book, book.store.pinned() as edition:
            if edition is None:
                raise UnavailableError(NO_BOOK)
            hides = hides_solutions(self._settings, book.store.settings)
            if hides and not edition.catalog.knows_roles:
                raise UnavailableError(UNKNOWN_SOLUTIONS)
            catalog = edition.catalog.without_solutions if hides else edition.catalog
            if book.last_index is None or book.last_index.catalog is not catalog:
                book.last_index = Index(edition, hide_solutions=hides)
            yield book.last_index

    async def Search(self, request: SearchRequest, context: Any) -> SearchResponse:
        if not request.query.strip() or len(request.query) > MAX_QUERY_CHARACTERS:
            raise InvalidInputError(f"query must have 1 to {MAX_QUERY_CHARACTERS:,} characters")
        if not 0 <= request.limit <= MAX_RESULTS:
            raise InvalidInputError(f"limit must be from 0 to {MAX_RESULTS}")
        async with self._index() as index:
            return await search(
                request,
                index,
                EmbedderCalls(self._embedder, index.catalog.language.code),
                passages=self._settings.passages_per_answer,
            )

    async def GetPage(self, request: pb.GetPageRequest, context: Any) -> pb.GetPageResponse:
        async with self._index() as index:
            if (page := index.catalog.find_page(request.page)) is None:
                raise NotFoundError(f"the book has no page {request.page[:200]!r}")
            if not (passages := await index.page(page)):
                raise NotFoundError(f"the page {page.url} holds only solutions, which are hidden")
        if request.page != page.file_path and (anchor := _anchor(request.page)):
            passages = [passage for passage in passages if _anchor(passage.url) == anchor]
            if not passages:
                raise NotFoundError(f"the page {page.url} has no section {anchor[:200]!r}")
        return pb.GetPageResponse(passages=passages)

    async def GetPassages(
        self, request: pb.GetPassagesRequest, context: Any
    ) -> pb.GetPassagesResponse:
        if len(request.ids) > MAX_PASSAGE_IDS:
            raise InvalidInputError(f"ask for at most {MAX_PASSAGE_IDS} passages at a time")
        async with self._index() as index:
            passages = await index.passages(list(dict.fromkeys(request.ids)))
            reply = pb.GetPassagesResponse(passages=passages)
            if first := next((p for p in passages if p.role == ROLE_EXERCISE), None):
                reply.exercise.extend(await _whole_exercise(first, index))
                reply.solution.extend(await index.solution(first))
        return reply

    async def ListPassages(
        self, request: pb.ListPassagesRequest, context: Any
    ) -> AsyncIterator[pb.ListPassagesResponse]:
        async with self._index() as index:
            for page in (page for page in index.catalog.pages if not page.version):
                passages = await index.page(page)
                for at in range(0, len(passages), MAX_PASSAGE_IDS):
                    yield pb.ListPassagesResponse(passages=passages[at : at + MAX_PASSAGE_IDS])

    async def Sync(
        self, request_iterator: AsyncIterator[pb.SyncRequest], context: Any
    ) -> AsyncIterator[pb.SyncResponse]:
        name = current_book.get()
        if self._syncs.count(name) >= MAX_SYNCS or len(self._syncs) >= MAX_SYNCS_IN_ALL:
            await _discard(request_iterator)
            busy = f"{len(self._syncs)} ingests are under way; try again when one ends"
            raise OverloadedError(busy)
        self._syncs.append(name)
        try:
            try:
                passages, end = await asyncio.wait_for(_whole_book(request_iterator), SEND_SECONDS)
            except TimeoutError:
                raise InvalidInputError(
                    f"the book did not arrive within {SEND_SECONDS} s; the index is unchanged"
                ) from None
            async with (
                self._books.current() as book,
                aclosing(self._replace(book, passages, end)) as steps,
            ):
                async for step in steps:
                    yield step
        finally:
            self._syncs.remove(name)

    async def _replace(
        self, book: OpenBook, passages: list[Passage], end: pb.BookEnd
    ) -> AsyncGenerator[pb.SyncResponse]:
        store, book_id = book.store, book.store.settings.id

        def check_not_deleted() -> None:
            if store.settings.deleting or store.settings.id != book_id:
                raise no_such_book(current_book.get())

        with book.rebuilder.paused():
            yield pb.SyncResponse(stage=pb.SYNC_STAGE_WAITING)
            async with store.write_lock():
                check_not_deleted()
                check_exclusions(store.settings, end)
                if store.current and not end.replace:
                    await check_loss(store.current, passages, end)
                elif not end.replace:
                    check_loss_without_index(store.settings.sample, passages, end)
                # First, so that an exclusion holds even if this sync is cut short.
                await store.update_settings(_taken_from_sync(end.settings))
                async with aclosing(sync(passages, end, store, self._embedder)) as steps:
                    async for step in steps:
                        check_not_deleted()
                        if step.stage == pb.SYNC_STAGE_DONE:
                            await store.update_settings(pb.BookSettings(sample=sample_of(passages)))
                        if step.stage == pb.SYNC_STAGE_DONE and book_id:
                            source = end.settings.source or pb.BOOK_SOURCE_COMMAND
                            listed = pb.BookSettings(indexed_title=end.title, source=source)
                            await store.update_settings(listed)
                        yield step

    async def Describe(
        self, request: pb.RetrieverServiceDescribeRequest, context: Any
    ) -> pb.RetrieverServiceDescribeResponse:
        async with self._books.current() as book, book.store.pinned() as edition:
            catalog = edition.catalog if edition else None
        return describe(request, catalog, book.store.settings, self._settings)

    async def UpdateSettings(
        self, request: pb.UpdateSettingsRequest, context: Any
    ) -> pb.UpdateSettingsResponse:
        request.settings.ClearField("id")
        async with self._books.current() as book:
            await book.store.update_settings(request.settings)
        return pb.UpdateSettingsResponse()

    async def ListBooks(self, request: pb.ListBooksRequest, context: Any) -> pb.ListBooksResponse:
        books = await self._books.named()
        if self._books.default.current:
            books[""] = self._books.default.settings
        return pb.ListBooksResponse(books={n: self._listed(n, s) for n, s in books.items()})

    async def GetBook(self, request: pb.GetBookRequest, context: Any) -> pb.GetBookResponse:
        stored = await self._books.settings()
        return pb.GetBookResponse(settings=self._listed(current_book.get(), stored))

    def _listed(self, name: str, stored: pb.BookSettings) -> pb.BookSettings:
        settings = in_force(stored, self._settings)
        settings.ClearField("sample")  # Like the digests, it is large and only an ingest needs it.
        if settings.HasField("reading"):
            settings.reading.ClearField("kept_out")
            settings.reading.ClearField("included")
        if not name and (edition := self._books.default.current):
            settings.indexed_title = edition.catalog.title
        return settings

    async def CreateBook(
        self, request: pb.CreateBookRequest, context: Any
    ) -> pb.CreateBookResponse:
        if self._settings.solutions == "hide":
            request.settings.hides_solutions = True
        return pb.CreateBookResponse(created=await self._books.create(request.settings))

    async def DeleteBook(
        self, request: pb.RetrieverServiceDeleteBookRequest, context: Any
    ) -> pb.RetrieverServiceDeleteBookResponse:
        if not current_book.get():
            raise InvalidInputError("the default book cannot be deleted")
        await self._books.delete()
        return pb.RetrieverServiceDeleteBookResponse()


def _anchor(url: str) -> str:
    """Without the text fragment that a citation's link may end in."""
    return unquote(url.strip().partition("#")[2].partition(":~:")[0])
