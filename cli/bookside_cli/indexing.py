"""Sending a book to the retriever, and asking what it holds."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

import grpc

from bookside.errors import BooksideError
from bookside.rpc.client import connect, is_serving
from bookside.rpc.status import raised_by_bookside
from bookside.settings import Settings
from bookside.sync import describe_index, sync_requests
from bookside.v1 import common_pb2
from bookside.v1 import retriever_pb2 as pb
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside_book import Book
from bookside_book.model import OutlineEntry, Passage
from bookside_cli.book_options import BookFlags
from bookside_cli.progress import Progress
from bookside_cli.terminal import warn
from bookside_retriever.settings import RetrieverSettings

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub
    from bookside_retriever.store.catalog import Page

CONNECT_SECONDS = 10
READY_SECONDS, READY_POLL_SECONDS = 120, 0.1
STAGES = {
    pb.SYNC_STAGE_WAITING: "Waiting for its turn",
    pb.SYNC_STAGE_EMBEDDING: "Embedding",
    pb.SYNC_STAGE_OPTIMIZING: "Optimizing",
}

Indexed = pb.RetrieverServiceDescribeResponse


def warn_if_unlisted(indexed: Indexed) -> Indexed:
    if indexed.passages and not indexed.pages:
        warn("the index has too many pages to list, so new files are not named")
    return indexed


async def describe(settings: RetrieverSettings, *, read_only: bool = False) -> Indexed:
    """The book that is indexed now. No retriever need be running here, and nothing is created.

    Unless `read_only`, a data folder in use is refused, before any time is spent on reading.
    """
    if settings.retriever_addr:
        async with _retriever(settings) as (retriever, _):
            return warn_if_unlisted(await describe_index(retriever))
    indexed = Indexed(hides_solutions=settings.solutions == "hide")
    catalog = None
    if settings.qdrant_url:
        from bookside_retriever.server import open_store

        async with open_store(settings) as store, store.pinned() as edition:
            catalog = edition.catalog if edition else None
    elif (settings.data_dir / "index").is_dir():
        from bookside_retriever.store.edge.folder import check_not_in_use, stored_catalog

        if not read_only:
            check_not_in_use(settings.data_dir)
        catalog = stored_catalog(settings.data_dir)
    if catalog:
        indexed.passages, indexed.language = catalog.size, catalog.language_code
        indexed.uploaded, indexed.all_files = catalog.uploaded, catalog.all_files
        indexed.outline.extend(catalog.outline)
        indexed.pages.extend(_latest_pages(catalog.pages))
    return indexed


def _latest_pages(pages: Iterable["Page | Passage"]) -> Iterator[common_pb2.Citation]:
    for page in pages:
        if not page.version:
            url = page.url.partition("#")[0]
            yield common_pb2.Citation(title=page.title, url=url, chapter_id=page.chapter_id)


def pages_of(book: Book) -> list[common_pb2.Citation]:
    """As the retriever will describe them."""
    return list(_latest_pages(passage for passage in book.passages if not passage.position))


def _is_held_back(indexed: Indexed) -> bool:
    return bool(indexed.passages) and not indexed.all_files


def _files_in(outline: Iterable[common_pb2.OutlineEntry]) -> Iterator[str]:
    for entry in outline:
        if entry.file_path:
            yield entry.file_path
        yield from _files_in(entry.children)


def flags_for(indexed: Indexed, flags: BookFlags) -> BookFlags:
    """An upgrade publishes nothing new: a folder that 1.0 indexed may hold `grades.docx`."""
    return flags | {
        "all_files": flags.get("all_files") or (False if _is_held_back(indexed) else None),
        "indexed_files": list(_files_in(indexed.outline)),
    }


def stays_open(indexed: Indexed, flags: BookFlags) -> bool:
    """Whether later ingests are to read every format unasked.

    `--exclude` is not remembered, so neither is an `--all-files` that was given on its terms.
    """
    return not _is_held_back(indexed) or bool(flags.get("all_files") and not flags.get("exclude"))


def passages_of(book: Book) -> Iterator[common_pb2.Passage]:
    return (common_pb2.Passage(**vars(passage)) for passage in book.passages)


def end_of(book: Book, *, all_files: bool) -> pb.BookEnd:
    return pb.BookEnd(
        passages=len(book.passages),
        title=book.title,
        site_url=book.site_url,
        language=book.language,
        outline=map(_outline_entry, book.outline),
        all_files=all_files,
    )


def _outline_entry(entry: OutlineEntry) -> common_pb2.OutlineEntry:
    return common_pb2.OutlineEntry(
        title=entry.title,
        url=entry.url,
        file_path=entry.file_path,
        number=entry.number,
        children=map(_outline_entry, entry.children),
    )


def show_step(bar: Progress, step: pb.SyncResponse) -> None:
    bar.show(STAGES.get(step.stage, ""), step.embedded, step.to_embed)


async def sync_book(
    book: Book,
    settings: Settings,
    *,
    all_files: bool,
    on_rebuild: Callable[[], Awaitable[None]] | None = None,
) -> pb.SyncResponse | None:
    """Make the retriever's index equal to the book. Returns the last step, if anything changed.

    `on_rebuild` is called if there is an index, and most of the book must be embedded anew.
    """
    async with _retriever(settings) as (retriever, indexed):
        call = retriever.Sync(sync_requests(passages_of(book), end_of(book, all_files=all_files)))
        last = None
        try:
            with Progress("passage", at_once=True) as bar:
                async for step in call:
                    is_rebuild = indexed.passages and step.to_embed > len(book.passages) // 2
                    if on_rebuild and is_rebuild and not last:
                        await on_rebuild()
                    last = step if last or step.stage == pb.SYNC_STAGE_EMBEDDING else None
                    show_step(bar, step)
        finally:
            call.cancel()
        return last


async def has_book(settings: Settings) -> bool:
    async with _retriever(settings) as (_, indexed):
        return bool(indexed.passages)


async def until_ready(settings: Settings) -> None:
    """At its first start, the retriever trains a classifier that every question needs."""
    async with connect("retriever", settings) as channel:
        with suppress(TimeoutError):
            async with asyncio.timeout(READY_SECONDS):
                while not await is_serving("retriever", channel, CONNECT_SECONDS):
                    await asyncio.sleep(READY_POLL_SECONDS)


@asynccontextmanager
async def _retriever(
    settings: Settings,
) -> AsyncIterator[tuple["RetrieverServiceAsyncStub", Indexed]]:
    async with connect("retriever", settings) as channel:
        retriever = RetrieverServiceStub(channel)
        try:
            # A retriever that was started at the same time gets a moment to come up.
            indexed = await retriever.Describe(
                pb.RetrieverServiceDescribeRequest(), timeout=CONNECT_SECONDS, wait_for_ready=True
            )
            yield retriever, indexed
        except grpc.aio.AioRpcError as error:
            address = settings.address_of("retriever")
            raise raised_by_bookside(error) or BooksideError(_explain(error, address)) from None


def _explain(error: grpc.aio.AioRpcError, address: str) -> str:
    if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
        return f"no retriever answers at {address}; start one, or correct BOOKSIDE_RETRIEVER_ADDR"
    return (
        f"the retriever at {address} did not finish ({error.details()}); "
        "ingest again, and the work done so far is reused"
    )
