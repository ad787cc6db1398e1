"""`bookside ingest`: index a book."""

import json
from contextlib import AsyncExitStack
from pathlib import Path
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
    async with AsyncExitStack() as stack:
        if not settings.retriever_addr:
            from bookside_retriever.server import running

            if not settings.embedder_addr:
                from bookside_embedder import server as embedder
                from bookside_embedder.settings import EmbedderSettings

                started = embedder.running(EmbedderSettings.load(rerank=False), "127.0.0.1:0")
                address = await stack.enter_async_context(started)
                settings = settings.model_copy(update={"embedder_addr": address})
            address = await stack.enter_async_context(running(settings, "127.0.0.1:0"))
            settings = settings.model_copy(update={"retriever_addr": address})
        await sync_book(book, settings)
