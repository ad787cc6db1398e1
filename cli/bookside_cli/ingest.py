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
    "--data-dir", type=click.Path(path_type=Path), help="Where data is kept.  [default: .bookside]"
)
@click.option("--site-url", help="The site's origin, if its config does not give it.")
@click.option("--base-url", help="The site's base path, if its config does not give it.")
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
    from bookside.settings import Settings
    from bookside_cli import services
    from bookside_cli.indexing import sync_book

    given = Settings.load()
    # The retriever is first, so that a data folder in use is refused before any model loads.
    local = [] if given.retriever_addr else ["retriever"]
    if local and not given.embedder_addr:
        local.append("embedder")
    async with AsyncExitStack() as stack:
        listen = stack.enter_context(services.private_addresses(local))
        flags = {"data_dir": data_dir} | {f"{name}_addr": listen[name] for name in local}
        for name in local:
            settings = services.load_settings(name, **flags, rerank=False)
            await stack.enter_async_context(services.running(name, settings, listen[name]))
        await sync_book(book, Settings.load(**flags))
