"""The book that `bookside serve` was given, kept in step with the index and the served site."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bookside.languages import primary
from bookside.settings import Settings
from bookside_book import Book
from bookside_cli import indexing
from bookside_cli.book_options import BookFlags
from bookside_cli.reading import Reader
from bookside_cli.summary import print_indexed, print_new, print_summary
from bookside_cli.terminal import warn
from bookside_embedder.settings import EmbedderSettings
from bookside_retriever.settings import RetrieverSettings

if TYPE_CHECKING:
    from bookside_gateway.site.app import Site

Listing = dict[str, Path | bytes]


class ServedBook:
    def __init__(
        self, root: Path | str, flags: BookFlags, given: Settings, *, with_site: bool
    ) -> None:
        """Reads the book, so that a wrong one is refused before any service starts."""
        self._root = root
        self._indexed = asyncio.run(
            indexing.describe(RetrieverSettings.load(data_dir=given.data_dir))
        )
        self._all_files = indexing.stays_open(self._indexed, flags)
        self._pages = list(self._indexed.pages)
        self._reader = Reader(
            root,
            indexing.flags_for(self._indexed, flags),
            "apart" if given.retriever_addr or given.embedder_addr else "here",
            data_dir=given.data_dir,
        )
        self.site: Site | None = None
        if with_site:
            from bookside_gateway.site import app

            self.site = app.Site()
        # In a list, so that the passages can be let go of once they are indexed.
        self._unsent = [self._read(quiet=False)]

    @property
    def multilingual(self) -> bool | None:
        """Whether the embedder is to run the models for any language; None for its own setting."""
        if not self._indexed.uploaded:
            return self._reader.multilingual
        is_english = primary(self._indexed.language or "en") == "en"
        return None if is_english or EmbedderSettings.load().multilingual is False else True

    async def index(
        self, settings: Settings, on_rebuild: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        book, listing = self._unsent.pop()
        self._publish(book, listing)
        if self._indexed.uploaded and not await indexing.has_book(settings):
            lost = "the book that `bookside ingest --url` sent is lost with the damaged index"
            warn(f"{lost}; answering from {self._root} until it is sent again")
            self._indexed.uploaded = False
        if self._indexed.uploaded:
            kept = "answering from the book that `bookside ingest --url` sent, and not from"
            warn(f"{kept} {self._root}; to go back, stop and run `bookside ingest {self._root}`")
        else:
            last = await indexing.sync_book(
                book, settings, all_files=self._all_files, on_rebuild=on_rebuild
            )
            print_summary(book, self._pages)
            print_indexed(book, last)
            self._pages = indexing.pages_of(book)

    async def watch(self, settings: Settings) -> None:
        from bookside_cli.watching import watch

        async def update() -> Sequence[str]:
            book, listing = await asyncio.to_thread(self._read, quiet=True)
            if last := await indexing.sync_book(book, settings, all_files=self._all_files):
                print_new(book, self._pages)
                print_indexed(book, last)
                self._pages = indexing.pages_of(book)
            self._publish(book, listing)
            return book.warnings

        at_once = not self._indexed.uploaded
        await watch(Path(self._root), settings.data_dir, update, at_once=at_once)

    def _read(self, *, quiet: bool) -> tuple[Book, Listing]:
        if not self.site:
            return self._reader.read(quiet=quiet), {}
        from bookside_gateway.site.pages import Pages

        pages = Pages()
        book = self._reader.read(pages.add, quiet=quiet)
        return book, pages.listing(book, hide_solutions=self._indexed.hides_solutions)

    def _publish(self, book: Book, listing: Listing) -> None:
        if self.site:
            self.site.publish(listing, book.base)
