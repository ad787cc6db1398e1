"""`bookside ingest`: index a book."""

import json
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from bookside_book import Book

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
@click.argument("book", type=click.Path(path_type=Path))
@click.option(
    "--data-dir", type=click.Path(path_type=Path), help="Where the index is kept [.bookside]."
)
@click.option("--site-url", help="The site's origin, such as https://example.org.")
@click.option("--base-url", help="The site's base path, such as /book/.")
@click.option("--dry-run", is_flag=True, help="Store nothing; print one JSON line a passage.")
def command(
    book: Path, data_dir: Path | None, site_url: str | None, base_url: str | None, dry_run: bool
) -> None:
    """Index BOOK, embedding only what changed.

    The book goes to the retriever at BOOKSIDE_RETRIEVER_ADDR, or else into the data folder.

    \b
    Example:
      bookside ingest my-site --base-url /book/
    """
    import asyncio

    from bookside_cli.indexing import load_book

    read = load_book(book, site_url=site_url, base_url=base_url)
    if dry_run:
        for passage in read.passages:
            fields = {name: getattr(passage, name) for name in SOURCE_FIELDS}
            click.echo(json.dumps(fields, ensure_ascii=False).encode())
    else:
        asyncio.run(_ingest(read, data_dir))


async def _ingest(book: "Book", data_dir: Path | None) -> None:
    from bookside_cli.indexing import sync_book
    from bookside_retriever.settings import RetrieverSettings

    settings = RetrieverSettings.load(data_dir=data_dir)
    if settings.retriever_addr:
        return await sync_book(book, settings)

    from bookside_retriever import server as retriever

    async with AsyncExitStack() as stack:
        sockets = stack.enter_context(TemporaryDirectory(prefix="bookside-"))
        own_embedder = not settings.embedder_addr
        settings = RetrieverSettings.load(
            data_dir=data_dir,
            embedder_addr=settings.embedder_addr or f"unix:{sockets}/embedder",
            retriever_addr=f"unix:{sockets}/retriever",
        )
        # First, so that a data folder in use is refused before any model loads.
        await stack.enter_async_context(
            retriever.running(settings, settings.address_of("retriever"))
        )
        if own_embedder:
            from bookside_embedder import server as embedder
            from bookside_embedder.settings import EmbedderSettings

            await stack.enter_async_context(
                embedder.running(
                    EmbedderSettings.load(rerank=False), settings.address_of("embedder")
                )
            )
        await sync_book(book, settings)
