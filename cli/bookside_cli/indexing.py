"""Reading a book and sending it to the retriever, once or on every edit."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import click
import grpc
from tqdm import tqdm

from bookside.errors import BooksideError
from bookside.rpc.client import connect
from bookside.settings import Settings
from bookside.v1 import retriever_pb2 as pb
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside_book import Book, BookError, read_book
from bookside_retriever.settings import RetrieverSettings

MESSAGE_BYTES = 256 * 1024
STAGES = {
    pb.SYNC_STAGE_WAITING: "Waiting for the retriever",
    pb.SYNC_STAGE_EMBEDDING: "Embedding",
    pb.SYNC_STAGE_OPTIMIZING: "Optimizing",
}


def load_book(root: Path, *, site_url: str | None, base_url: str | None) -> Book:
    """Read the book and print its warnings."""
    from bookside_embedder.tokens import token_counter

    settings = RetrieverSettings.load()
    book = read_book(
        root,
        count_tokens=token_counter(),
        max_tokens=settings.passage_tokens,
        overlap=settings.passage_overlap,
        site_url=site_url,
        base_url=base_url,
    )
    for warning in book.warnings:
        click.echo(f"Warning: {warning}", err=True)
    return book


def _requests(book: Book) -> Iterator[pb.SyncRequest]:
    request, size = pb.SyncRequest(), 0
    for passage in book.passages:
        size += request.passages.add(**vars(passage)).ByteSize()
        if size > MESSAGE_BYTES:
            yield request
            request, size = pb.SyncRequest(), 0
    request.end.MergeFrom(
        pb.BookEnd(passages=len(book.passages), title=book.title, site_url=book.site_url)
    )
    yield request


async def _follow(steps: AsyncIterator[pb.SyncResponse]) -> pb.SyncResponse:
    """Show a progress bar, and return the last step."""
    step = pb.SyncResponse()
    with tqdm(unit=" passages", leave=False, delay=0.5, disable=None) as bar:
        async for step in steps:
            bar.total = step.to_embed
            bar.set_description(STAGES.get(step.stage), refresh=False)
            bar.update(step.embedded - bar.n)
    return step


async def sync_book(book: Book, settings: Settings) -> None:
    """Make the retriever's index equal to the book."""
    async with connect("retriever", settings) as channel:
        call = RetrieverServiceStub(channel).Sync(_requests(book))
        try:
            last = await _follow(aiter(call))
        except grpc.aio.AioRpcError as error:
            raise BooksideError(
                f"the retriever at {settings.address_of('retriever')} did not index the book: "
                f"{error.details()}"
            ) from None
        finally:
            call.cancel()
    pages = len({(passage.file_path, passage.version) for passage in book.passages})
    click.echo(
        f"Indexed {len(book.passages):,} passages from {pages:,} pages: "
        f"{last.embedded:,} embedded, {last.removed:,} removed.",
        err=True,
    )


async def watch_book(
    root: Path, settings: Settings, *, site_url: str | None, base_url: str | None
) -> None:
    """Index the book after each edit, until cancelled."""
    from watchfiles import awatch

    async for _ in awatch(root):
        try:
            book = await asyncio.to_thread(load_book, root, site_url=site_url, base_url=base_url)
            await sync_book(book, settings)
        except (BookError, BooksideError) as error:
            click.echo(f"Warning: {error}", err=True)
