"""The book that `bookside serve` was given, kept in step with the index and the served site."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from bookside.errors import BooksideError
from bookside.settings import Settings
from bookside_book import Book, BookError
from bookside_cli import indexing
from bookside_cli.book_options import BookFlags
from bookside_cli.reading import BookLoader
from bookside_cli.summary import held_files, print_changes, print_indexed, print_summary
from bookside_cli.terminal import count, warn
from bookside_retriever.settings import RetrieverSettings

if TYPE_CHECKING:
    from bookside_gateway.site.app import Site
    from bookside_gateway.site.pages import Pages

FOLLOW_SECONDS = 1


class ServedBook:
    def __init__(
        self,
        root: Path | str,
        flags: BookFlags,
        given: Settings,
        *,
        with_site: bool,
        replace: bool = False,
    ) -> None:
        """Reads the book, so that a wrong one is refused before any service starts."""
        self._root, self._flags, self._replace = root, flags, replace
        indexed = asyncio.run(indexing.describe(RetrieverSettings.load(data_dir=given.data_dir)))
        self._keeps_upload = indexed.uploaded and not replace
        is_apart = given.retriever_addr or given.embedder_addr
        self._reader = BookLoader(
            root, flags, indexed, "apart" if is_apart else "here", data_dir=given.data_dir
        )
        self._held: list[str] = []
        self._parts: set[Path] = set()
        self._listed: set[str] = set()
        self._one_at_a_time = asyncio.Lock()
        self.site: Site | None = None
        if with_site:
            from bookside_gateway.site import app

            self.site = app.Site()
        # In a list, so that the passages can be let go of once they are indexed.
        self._unsent = [self._read(quiet=False)]

    @property
    def language(self) -> str:
        """Of the book that will be served."""
        return (
            self._reader.indexed.language or "en" if self._keeps_upload else self._reader.language
        )

    async def index(
        self, settings: Settings, on_rebuild: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        book, pages = self._unsent.pop()
        reader, now = self._reader, await indexing.describe_running(settings)
        hides = now.hides_solutions or reader.settings.hides_solutions
        await self._publish(book, pages, hides=hides)
        if self._keeps_upload and not now.passages:
            lost = "the book that `bookside ingest --url` sent is lost with the damaged index"
            warn(f"{lost}; answering from {self._root} until it is sent again")
            self._keeps_upload, self._replace = False, True
        if self._keeps_upload:
            await indexing.keep_upload(self._root, self._flags, reader.settings, settings)
        else:
            end = indexing.end_of(book, reader.settings, replace=self._replace)
            last = await indexing.sync_book(book, end, settings, create=True, on_rebuild=on_rebuild)
            print_summary(book, reader)
            print_indexed(book, last)
        self._held = held_files(book)

    async def watch(self, settings: Settings) -> None:
        from bookside_cli.watching import watch

        async def update() -> Sequence[str]:
            async with self._one_at_a_time:
                self._reader.follow(before := await indexing.describe_running(settings))
                book, pages = await asyncio.to_thread(self._read, quiet=True)
                end = indexing.end_of(book, self._reader.settings, replace=False)
                last = await indexing.sync_book(book, end, settings)
                print_changes(book, before.files, self._held)
                self._held = held_files(book)
                if last:
                    print_indexed(book, last)
                await self._publish(book, pages, hides=before.hides_solutions)
                return book.warnings

        root, at_once = Path(self._root), not self._keeps_upload
        await watch(root, settings.data_dir, update, at_once=at_once, parts=lambda: self._parts)

    async def follow_settings(self, settings: Settings) -> None:
        """Until cancelled, take off the served site what a later `ingest` excludes or hides."""
        seen = await indexing.stored_settings(settings)
        while self.site:
            await asyncio.sleep(FOLLOW_SECONDS)
            with suppress(BooksideError):
                if (stored := await indexing.stored_settings(settings)) != seen:
                    async with self._one_at_a_time:
                        await self._withdraw(await indexing.describe_running(settings))
                    seen = stored

    async def _withdraw(self, indexed: indexing.Indexed) -> None:
        self._reader.follow(indexed)
        try:
            book, pages = await asyncio.to_thread(self._read, quiet=True)
        except BookError as error:
            warn(f"the book's pages are no longer served: {error}")
            if self.site:
                self.site.publish({}, "/")
        else:
            await self._publish(book, pages, hides=indexed.hides_solutions, only=self._listed)

    def _read(self, *, quiet: bool) -> tuple[Book, "Pages | None"]:
        if not self.site:
            return self._reader.read(quiet=quiet), None
        from bookside_gateway.site.pages import Pages

        pages = Pages()
        return self._reader.read(pages.add, quiet=quiet), pages

    async def _publish(
        self, book: Book, pages: "Pages | None", *, hides: bool, only: set[str] | None = None
    ) -> None:
        # One that is deleted or held back stays watched, since it may come back.
        self._parts |= {book.pages_dir / part for part in book.summary.parts}
        if self.site and pages:
            listing = await asyncio.to_thread(pages.listing, book, hide_solutions=hides)
            if book.built and not self._listed and (unserved := book.served.keys() - listing):
                warn(
                    f"{count(len(unserved), 'file')} of the site, such as {min(unserved)}, may "
                    "hold hidden or excluded text, and so will not be served"
                )
            self._listed = set(listing) if only is None else only
            self.site.publish({k: v for k, v in listing.items() if k in self._listed}, book.base)
