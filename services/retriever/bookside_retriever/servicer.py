"""The retriever's RPCs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from bookside.errors import InvalidInputError, NotFoundError, OverloadedError, UnavailableError
from bookside.v1 import retriever_pb2 as pb
from bookside.v1.common_pb2 import ROLE_EXERCISE, Passage
from bookside.v1.retriever_pb2_grpc import RetrieverServiceServicer
from bookside.v1.search_pb2 import SearchRequest, SearchResponse
from bookside_retriever.description import describe, hides_solutions
from bookside_retriever.indexing.guards import check_exclusions, check_loss
from bookside_retriever.indexing.rebuild import Rebuilder
from bookside_retriever.indexing.sync import sync
from bookside_retriever.models import EmbedderCalls
from bookside_retriever.search import search
from bookside_retriever.settings import MAX_RESULTS, RetrieverSettings
from bookside_retriever.store.index import Index
from bookside_retriever.store.points import PASSAGE_ID
from bookside_retriever.store.protocol import Store

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

MAX_QUERY_CHARACTERS = 10_000
MAX_PASSAGE_IDS = 200
# How far from one passage of an exercise its others are looked for.
EXERCISE_REACH = 10
MAX_BOOK_BYTES = 1 << 30
SEND_SECONDS = 600
MAX_SYNCS = 4
"""Each one that waits for its turn holds a book in memory."""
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


class Retriever(RetrieverServiceServicer):
    def __init__(
        self,
        store: Store,
        embedder: "EmbedderServiceAsyncStub",
        settings: RetrieverSettings,
        rebuilder: Rebuilder,
    ) -> None:
        self._store, self._embedder, self._settings = store, embedder, settings
        self._rebuilder = rebuilder
        self._last_index: Index | None = None
        self._room_for_syncs = asyncio.Semaphore(MAX_SYNCS)

    @asynccontextmanager
    async def _index(self) -> AsyncIterator[Index]:
        async with self._store.pinned() as edition:
            if edition is None:
                raise UnavailableError(NO_BOOK)
            hides = hides_solutions(self._settings, self._store.settings)
            if hides and not edition.catalog.knows_roles:
                raise UnavailableError(UNKNOWN_SOLUTIONS)
            catalog = edition.catalog.without_solutions if hides else edition.catalog
            if self._last_index is None or self._last_index.catalog is not catalog:
                self._last_index = Index(edition, hide_solutions=hides)
            yield self._last_index

    async def Search(self, request: SearchRequest, context: Any) -> SearchResponse:
        if not request.query.strip() or len(request.query) > MAX_QUERY_CHARACTERS:
            raise InvalidInputError(f"query must have 1 to {MAX_QUERY_CHARACTERS:,} characters")
        if not 0 <= request.limit <= MAX_RESULTS:
            raise InvalidInputError(f"limit must be from 0 to {MAX_RESULTS}")
        async with self._index() as index:
            return await search(
                request,
                index,
                EmbedderCalls(self._embedder),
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
        if self._room_for_syncs.locked():
            await _discard(request_iterator)
            raise OverloadedError(f"{MAX_SYNCS} ingests are under way; try again when one ends")
        async with self._room_for_syncs:
            try:
                passages, end = await asyncio.wait_for(_whole_book(request_iterator), SEND_SECONDS)
            except TimeoutError:
                raise InvalidInputError(
                    f"the book did not arrive within {SEND_SECONDS} s; the index is unchanged"
                ) from None
            with self._rebuilder.paused():
                yield pb.SyncResponse(stage=pb.SYNC_STAGE_WAITING)
                async with self._store.write_lock():
                    check_exclusions(self._store.settings, end)
                    if self._store.current and not end.replace:
                        await check_loss(self._store.current, passages, end)
                    # First, so that an exclusion holds even if this sync is cut short.
                    await self._store.update_settings(end.settings)
                    async with aclosing(sync(passages, end, self._store, self._embedder)) as steps:
                        async for step in steps:
                            yield step

    async def Describe(
        self, request: pb.RetrieverServiceDescribeRequest, context: Any
    ) -> pb.RetrieverServiceDescribeResponse:
        async with self._store.pinned() as edition:
            catalog = edition.catalog if edition else None
        return describe(request, catalog, self._store.settings, self._settings)

    async def UpdateSettings(
        self, request: pb.UpdateSettingsRequest, context: Any
    ) -> pb.UpdateSettingsResponse:
        await self._store.update_settings(request.settings)
        return pb.UpdateSettingsResponse()


def _anchor(url: str) -> str:
    """Without the text fragment that a citation's link may end in."""
    return unquote(url.strip().partition("#")[2].partition(":~:")[0])
