"""Reading a book and sending it to the retriever, once or on every edit."""

import asyncio
import time
from collections.abc import AsyncIterable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path

import click
import grpc
from tqdm import tqdm

from bookside.errors import BooksideError
from bookside.rpc.client import connect
from bookside.rpc.status import raised_by_bookside
from bookside.settings import Settings
from bookside.v1 import common_pb2
from bookside.v1 import retriever_pb2 as pb
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside_book import Book, BookError, read_book
from bookside_book.model import OutlineEntry
from bookside_cli.terminal import printable
from bookside_embedder.settings import LOCAL_MODEL, EmbedderSettings
from bookside_embedder.tokens import token_counter
from bookside_retriever.settings import RetrieverSettings

LOCAL_WINDOW = 254
"""The local model reads 256 tokens, two of which are its own marks."""
MESSAGE_BYTES = 256 * 1024
CONNECT_SECONDS = 10
PROGRESS_LINE_SECONDS = 10
RETRY_SECONDS = 2
STAGES = {
    pb.SYNC_STAGE_WAITING: "Waiting for its turn",
    pb.SYNC_STAGE_EMBEDDING: "Embedding",
    pb.SYNC_STAGE_OPTIMIZING: "Optimizing",
}


def _read(root: Path, *, site_url: str | None, base_url: str | None) -> Book:
    settings = RetrieverSettings.load()
    is_local = EmbedderSettings.load().embedding_model == LOCAL_MODEL
    if is_local and settings.passage_tokens > LOCAL_WINDOW:
        raise BooksideError(
            f"{LOCAL_MODEL} reads only {LOCAL_WINDOW} tokens of a passage; "
            "lower BOOKSIDE_PASSAGE_TOKENS, or set BOOKSIDE_EMBEDDING_MODEL"
        )
    counter = cache(token_counter)  # Late, so that a wrong folder is refused before any download.
    return read_book(
        root,
        count_tokens=lambda text: counter()(text),
        max_tokens=settings.passage_tokens,
        overlap=settings.passage_overlap,
        site_url=site_url,
        base_url=base_url,
    )


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)


def load_book(root: Path, *, site_url: str | None, base_url: str | None) -> Book:
    """Read the book and print its warnings."""
    book = _read(root, site_url=site_url, base_url=base_url)
    _warn(book.warnings)
    return book


def _outline_entry(entry: OutlineEntry) -> common_pb2.OutlineEntry:
    return common_pb2.OutlineEntry(
        title=entry.title,
        url=entry.url,
        file_path=entry.file_path,
        number=entry.number,
        children=map(_outline_entry, entry.children),
    )


def _requests(book: Book) -> Iterator[pb.SyncRequest]:
    request, size = pb.SyncRequest(), 0
    for passage in book.passages:
        size += request.passages.add(**vars(passage)).ByteSize()
        if size > MESSAGE_BYTES:
            yield request
            request, size = pb.SyncRequest(), 0
    request.end.MergeFrom(
        pb.BookEnd(
            passages=len(book.passages),
            title=book.title,
            site_url=book.site_url,
            language=book.language,
            outline=map(_outline_entry, book.outline),
        )
    )
    yield request


async def _follow(steps: AsyncIterable[pb.SyncResponse]) -> pb.SyncResponse | None:
    """Show progress as a bar, or in a log as lines. Returns the last step, if anything changed."""
    last, next_line = None, 0.0
    with tqdm(unit=" passages", leave=False, disable=None) as bar:
        async for step in steps:
            if last or step.stage == pb.SYNC_STAGE_EMBEDDING:
                last = step
            if not bar.disable:
                bar.total = step.to_embed
                bar.update(step.embedded - bar.n)
                bar.set_description(STAGES.get(step.stage), refresh=step.embedded in (0, bar.total))
            elif step.embedded < step.to_embed and time.monotonic() > next_line:
                total = _count(step.to_embed, "passage")
                click.echo(f"Embedding: {step.embedded:,} of {total}", err=True)
                next_line = time.monotonic() + PROGRESS_LINE_SECONDS
    return last


async def _send(book: Book, settings: Settings) -> pb.SyncResponse | None:
    async with connect("retriever", settings) as channel:
        retriever = RetrieverServiceStub(channel)
        try:
            # A retriever that was started at the same time gets a moment to come up.
            await retriever.Describe(
                pb.RetrieverServiceDescribeRequest(), timeout=CONNECT_SECONDS, wait_for_ready=True
            )
            call = retriever.Sync(_requests(book))
            try:
                return await _follow(call)
            finally:
                call.cancel()
        except grpc.aio.AioRpcError as error:
            raise BooksideError(_explain(error, settings.address_of("retriever"))) from None


def _explain(error: grpc.aio.AioRpcError, address: str) -> str:
    details = error.details() or ""
    if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
        return f"no retriever answers at {address}; start one, or correct BOOKSIDE_RETRIEVER_ADDR"
    if raised_by_bookside(error):
        return details
    return (
        f"the retriever at {address} did not finish ({details}); "
        "ingest again, and the work done so far is reused"
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _report(book: Book, last: pb.SyncResponse | None) -> None:
    pages = len({(passage.file_path, passage.version) for passage in book.passages})
    last = last or pb.SyncResponse()
    click.echo(
        f"Indexed {_count(len(book.passages), 'passage')} from {_count(pages, 'page')}: "
        f"{last.embedded:,} embedded, {last.removed:,} removed.",
        err=True,
    )


async def sync_book(book: Book, settings: Settings) -> None:
    """Make the retriever's index equal to the book."""
    _report(book, await _send(book, settings))


async def watch_book(
    root: Path, settings: Settings, *, site_url: str | None, base_url: str | None
) -> None:
    """Index the book after each edit, until cancelled. A failure leaves the last book in place."""
    from watchfiles import Change, DefaultFilter, awatch

    root, data_dir = root.resolve(), settings.data_dir.resolve()
    by_name = DefaultFilter(ignore_dirs=[*DefaultFilter.ignore_dirs, ".docusaurus"])

    def may_be_source(change: Change, path: str) -> bool:
        """Any file may be included in a page. Folders above the book's own do not count."""
        is_data = Path(path).is_relative_to(data_dir) and not root.is_relative_to(data_dir)
        return not is_data and by_name(change, path.removeprefix(str(root)))

    read = partial(_read, root, site_url=site_url, base_url=base_url)
    said: set[str] | None = None
    unsent = True  # The book may have been edited while it was first being indexed.
    async for changes in awatch(
        root,
        watch_filter=may_be_source,
        rust_timeout=RETRY_SECONDS * 1000,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    ):
        if not (changes or unsent):
            continue
        unsent = False
        try:
            book = await asyncio.to_thread(read)
            warnings = list(book.warnings)
            said = set(warnings) if said is None and not changes else said
            if last := await _send(book, settings):
                _report(book, last)
        except (BookError, BooksideError) as error:
            warnings = [f"the index is unchanged: {error}"]
            unsent = isinstance(error, BooksideError)
        _warn(warning for warning in warnings if warning not in (said or ()))
        said = set(warnings)
