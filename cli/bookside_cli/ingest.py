"""`bookside ingest`: index a book."""

import json
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

from bookside.errors import BooksideError
from bookside_cli.book_options import BookFlags, book_options
from bookside_cli.terminal import warn

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2 import SyncResponse
    from bookside_book import Book
    from bookside_cli.cutting import Place
    from bookside_cli.indexing import Indexed
    from bookside_cli.reading import Reader
    from bookside_retriever.settings import RetrieverSettings

SOURCE_FIELDS = (
    "id",
    "chunk_id",
    "content",
    "title",
    "section_title",
    "url",
    "chapter_id",
    "module_id",
    "file_path",
)


@click.command("ingest")
@book_options
@click.option("--url", help="Update the running Bookside there. Needs BOOKSIDE_INGEST_TOKEN.")
@click.option("--dry-run", is_flag=True, help="Store nothing; print one JSON line a passage.")
def command(
    book: Path | str,
    data_dir: Path | None,
    url: str | None,
    dry_run: bool,
    **flags: Unpack[BookFlags],
) -> None:
    """Index BOOK, embedding only what changed.

    BOOK is what `bookside serve` takes. It goes to the gateway at --url, or to the retriever at
    BOOKSIDE_RETRIEVER_ADDR, or else into the data folder.

    \b
    Example:
      bookside ingest my-site --base-url /book/
    """
    import asyncio

    from bookside_cli import indexing, summary, upload
    from bookside_cli.reading import Reader
    from bookside_retriever.settings import RetrieverSettings

    settings = RetrieverSettings.load(data_dir=data_dir)
    place: Place = "apart" if settings.retriever_addr or settings.embedder_addr else "here"
    if dry_run:
        # An address is not cached, since that would be in the data folder.
        data_dir = settings.data_dir if isinstance(book, Path) else None
        indexed = _indexed_for_dry_run(settings, url)
        flags = indexing.flags_for(indexed, flags)
        place = "apart" if place == "apart" and url is None else "unseen"
        read = Reader(book, flags, place, data_dir=data_dir).read()
        for passage in read.passages:
            fields = {name: getattr(passage, name) for name in SOURCE_FIELDS}
            click.echo(json.dumps(fields, ensure_ascii=False).encode())
        summary.print_summary(read, indexed.pages)
        return
    if url is not None:
        gateway, indexed = upload.connect(url)
        flags = indexing.flags_for(indexed, flags)
        read = Reader(book, flags, "unseen", data_dir=settings.data_dir).read()
        all_files = indexing.stays_open(indexed, flags)
        last: SyncResponse | None = upload.upload(read, gateway, all_files=all_files)
        upload.warn_of_language(read, indexed)
    else:
        indexed = asyncio.run(indexing.describe(settings))
        flags = indexing.flags_for(indexed, flags)
        reader = Reader(book, flags, place, data_dir=settings.data_dir, rerank=False)
        read = reader.read()
        all_files = indexing.stays_open(indexed, flags)
        last = asyncio.run(_ingest(read, reader, data_dir, all_files=all_files))
        if indexed.uploaded:
            warn(f"{book} has replaced the book that `bookside ingest --url` sent")
    summary.print_summary(read, indexed.pages)
    summary.print_indexed(read, last)


def _indexed_for_dry_run(settings: "RetrieverSettings", url: str | None) -> "Indexed":
    """A dry run must still work where the index is out of reach."""
    import asyncio

    from bookside_cli import indexing, upload

    try:
        if url:
            return upload.connect(url)[1]
        return asyncio.run(indexing.describe(settings, read_only=True))
    except BooksideError as error:
        warn(f"the index was not consulted, so this is what a new one would hold: {error}")
        return indexing.Indexed()


async def _ingest(
    book: "Book", reader: "Reader", data_dir: Path | None, *, all_files: bool
) -> "SyncResponse | None":
    from bookside.settings import Settings
    from bookside_cli import services
    from bookside_cli.indexing import sync_book

    given = Settings.load()
    # The retriever is first, so that a data folder in use is refused before any model loads.
    local = [] if given.retriever_addr else ["retriever"]
    if local and not given.embedder_addr:
        local.append("embedder")
    # No reader is served, and an index too old for BOOKSIDE_SOLUTIONS=hide is cured by an ingest.
    own: dict[str, dict[str, object]] = {
        "retriever": {"solutions": "show", "rerank": False},
        "embedder": {"multilingual": reader.multilingual, "rerank": False},
    }
    async with AsyncExitStack() as stack:
        listen = stack.enter_context(services.private_addresses(local))
        shared = {"data_dir": data_dir} | {f"{name}_addr": listen[name] for name in local}
        for name in local:
            settings = services.load_settings(name, **shared, **own[name])
            await stack.enter_async_context(services.running(name, settings, listen[name]))
        return await sync_book(book, Settings.load(**shared), all_files=all_files)
