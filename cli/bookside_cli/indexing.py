"""Sending a book to the retriever, and asking what it holds."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import grpc

from bookside.errors import BooksideError, NotFoundError
from bookside.rpc import context
from bookside.rpc.client import connect
from bookside.rpc.status import raised_by_bookside
from bookside.settings import Settings
from bookside.sync import describe_index, sync_requests
from bookside.v1 import common_pb2
from bookside.v1 import retriever_pb2 as pb
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside_book import Book
from bookside_book.model import OutlineEntry
from bookside_cli.book_options import BookFlags
from bookside_cli.progress import Progress
from bookside_cli.terminal import warn
from bookside_retriever.settings import RetrieverSettings

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub
    from bookside_gateway.settings import GatewaySettings

CONNECT_SECONDS = 10
CREATE_SECONDS = 30
STAGES = {
    pb.SYNC_STAGE_WAITING: "Waiting for its turn",
    pb.SYNC_STAGE_EMBEDDING: "Embedding",
    pb.SYNC_STAGE_OPTIMIZING: "Optimizing",
}

Indexed = pb.RetrieverServiceDescribeResponse


def checked(indexed: Indexed, server: str) -> Indexed:
    if not indexed.HasField("settings"):
        raise BooksideError(f"{server} cannot store the book's settings; upgrade it first")
    if indexed.passages and not indexed.files:
        warn("the index has too many pages to list, so every file is named as new")
    return indexed


async def describe(settings: RetrieverSettings, *, read_only: bool = False) -> Indexed:
    """The book that is indexed now. No retriever need be running here, and nothing is created.

    Unless `read_only`, a data folder in use is refused, before any time is spent on reading.
    """
    if settings.retriever_addr:
        return checked(await describe_running(settings), settings.address_of("retriever"))
    from bookside_retriever.description import describe_stored

    return await describe_stored(settings, read_only=read_only)


async def describe_running(settings: Settings) -> Indexed:
    """A book that is yet to be made is empty."""
    try:
        async with _retriever(settings) as (retriever, _):
            return await describe_index(retriever)
    except NotFoundError:
        return Indexed(settings=pb.BookSettings())


async def stored_settings(settings: Settings) -> pb.BookSettings:
    """Without the digests, which change with every edit of the book."""
    async with _retriever(settings) as (_, indexed):
        indexed.settings.ClearField("sample")
        indexed.settings.reading.ClearField("kept_out")
        indexed.settings.reading.ClearField("included")
        return indexed.settings


async def has_access_code(settings: "GatewaySettings") -> bool:
    async with _retriever(settings) as (retriever, _):
        book = (await retriever.GetBook(pb.GetBookRequest(), timeout=CONNECT_SECONDS)).settings
    return bool(book.access_code if book.HasField("access_code") else settings.access_code)


async def keep_upload(
    root: Path | str, flags: BookFlags, remembered: pb.BookSettings, settings: Settings
) -> None:
    """What stands in for a sync while the index holds a book that `ingest --url` sent."""
    sender = "`bookside ingest --url`" + " or the console" * bool(context.book.get())
    warn(
        f"keeping the book that {sender} sent, and not indexing {root}; "
        "to go back to that, add --replace"
    )
    change = pb.BookSettings()
    change.CopyFrom(remembered)
    change.ClearField("read_from")
    if any(value not in (None, ()) for value in flags.values()):
        warn("the options that say how to read it are stored, and apply from the next upload")
    else:
        change.ClearField("reading")
    async with _retriever(settings) as (retriever, _):
        await retriever.UpdateSettings(pb.UpdateSettingsRequest(settings=change))


def passages_of(book: Book) -> Iterator[common_pb2.Passage]:
    return (common_pb2.Passage(**asdict(passage)) for passage in book.passages)


def end_of(book: Book, settings: pb.BookSettings, *, replace: bool) -> pb.BookEnd:
    return pb.BookEnd(
        passages=len(book.passages),
        title=book.title,
        site_url=book.site_url,
        language=book.language,
        outline=map(_outline_entry, book.outline),
        all_files=True,
        settings=_with_memory(settings, book),
        replace=replace,
        withheld=book.withheld_pages,
    )


def _with_memory(settings: pb.BookSettings, book: Book) -> pb.BookSettings:
    changed = deepcopy(settings)
    if changed.HasField("reading"):
        del changed.reading.kept_out[:]
        changed.reading.kept_out.extend(pb.KeptOut(**asdict(k)) for k in book.memory.kept_out)
        changed.reading.included.update(book.memory.included)
    return changed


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
    end: pb.BookEnd,
    settings: Settings,
    *,
    create: bool = False,
    on_rebuild: Callable[[], Awaitable[None]] | None = None,
) -> pb.SyncResponse | None:
    """Make the retriever's index equal to the book. Returns the last step, if anything changed.

    `on_rebuild` is called if there is an index, and most of the book must be embedded anew.
    `create` makes a book whose name is new.
    """
    async with _retriever(settings, create=create) as (retriever, indexed):
        call = retriever.Sync(sync_requests(passages_of(book), end))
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


@asynccontextmanager
async def _retriever(
    settings: Settings, *, create: bool = False
) -> AsyncIterator[tuple["RetrieverServiceAsyncStub", Indexed]]:
    async with connect("retriever", settings) as channel:
        retriever = RetrieverServiceStub(channel)
        try:
            # A retriever that was started at the same time gets a moment to come up.
            if create and context.book.get():
                await retriever.CreateBook(
                    pb.CreateBookRequest(), timeout=CREATE_SECONDS, wait_for_ready=True
                )
            indexed = await retriever.Describe(
                pb.RetrieverServiceDescribeRequest(for_author=True),
                timeout=CONNECT_SECONDS,
                wait_for_ready=True,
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
