"""`bookside ingest`: index a book."""

import json
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, Unpack

import click

from bookside.errors import BooksideError
from bookside_cli.book_options import BookFlags, book_argument, book_options
from bookside_cli.terminal import warn

if TYPE_CHECKING:
    from bookside.settings import Settings
    from bookside.v1.retriever_pb2 import SyncResponse
    from bookside_cli.cutting import Place
    from bookside_cli.indexing import Indexed
    from bookside_cli.reading import BookLoader
    from bookside_retriever.settings import RetrieverSettings

T = TypeVar("T")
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
@book_argument(required=True)
@book_options
@click.option("--url", help="Update the running Bookside there. Needs BOOKSIDE_INGEST_TOKEN.")
@click.option("--dry-run", is_flag=True, help="Store nothing; print one JSON line a passage.")
def command(
    book: Path | str,
    data_dir: Path | None,
    url: str | None,
    dry_run: bool,
    replace: bool,
    **flags: Unpack[BookFlags],
) -> None:
    """Index BOOK, embedding only what changed.

    BOOK is what `bookside serve` takes. It goes to the gateway at --url, or to the retriever at
    BOOKSIDE_RETRIEVER_ADDR, or else into the data folder. The book remembers the options that
    say how to read it.

    \b
    Example:
      bookside ingest my-site --base-url /book/
    """
    import asyncio

    from bookside_cli import indexing, summary, upload
    from bookside_cli.reading import BookLoader
    from bookside_retriever.settings import RetrieverSettings

    settings = RetrieverSettings.load(data_dir=data_dir)
    place: Place = "apart" if settings.retriever_addr or settings.embedder_addr else "here"
    if dry_run:
        # An address is not cached, since that would be in the data folder.
        data_dir = settings.data_dir if isinstance(book, Path) else None
        indexed = _indexed_for_dry_run(settings, url)
        place = "apart" if place == "apart" and url is None else "unseen"
        reader = BookLoader(book, flags, indexed, place, data_dir=data_dir)
        read = reader.read()
        for passage in read.passages:
            fields = {name: getattr(passage, name) for name in SOURCE_FIELDS}
            click.echo(json.dumps(fields, ensure_ascii=False).encode())
        summary.print_summary(read, reader)
        return
    if url is not None:
        gateway, indexed = upload.connect(url)
        reader = BookLoader(book, flags, indexed, "unseen", data_dir=settings.data_dir)
        read = reader.read()
        end = indexing.end_of(read, reader.settings, replace=replace)
        last: SyncResponse | None = upload.upload(read, end, gateway)
    else:
        indexed = asyncio.run(indexing.describe(settings))
        reader = BookLoader(book, flags, indexed, place, data_dir=settings.data_dir, rerank=False)
        if indexed.uploaded and not replace:
            keep = partial(indexing.keep_upload, book, flags, reader.settings)
            asyncio.run(_with_retriever(keep, reader, data_dir))
            return
        read = reader.read()
        end = indexing.end_of(read, reader.settings, replace=replace)
        last = asyncio.run(
            _with_retriever(partial(indexing.sync_book, read, end, create=True), reader, data_dir)
        )
    summary.print_summary(read, reader)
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
        warn(f"the index was not consulted, so this is what a new book would hold: {error}")
        return indexing.Indexed()


async def _with_retriever(
    work: Callable[["Settings"], Awaitable[T]], reader: "BookLoader", data_dir: Path | None
) -> T:
    from bookside.settings import Settings
    from bookside_cli import services

    given = Settings.load()
    # The retriever is first, so that a data folder in use is refused before any model loads.
    local = [] if given.retriever_addr else ["retriever"]
    if local and not given.embedder_addr:
        local.append("embedder")
    options = {"embedder": {"language": reader.language}}
    async with AsyncExitStack() as stack:
        listen = stack.enter_context(services.private_addresses(local))
        shared = {"data_dir": data_dir} | {f"{name}_addr": listen[name] for name in local}
        for name in local:
            settings = services.load_settings(name, **shared, rerank=False)
            await stack.enter_async_context(
                services.running(name, settings, listen[name], **options.get(name, {}))
            )
        return await work(Settings.load(**shared))
