"""Reading a book as its settings say."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bookside.v1.retriever_pb2 import BookSettings
from bookside_book import Book, BookError, read_book
from bookside_book.model import Passage, Rule, ShownPage
from bookside_book.sites.inventory import Exclusions
from bookside_cli.book_options import BookFlags
from bookside_cli.cutting import Cutter, Place
from bookside_cli.indexing import Indexed
from bookside_cli.migration import stored_or_migrated
from bookside_cli.progress import Progress
from bookside_cli.remembered import as_flags, as_options, with_flags
from bookside_cli.terminal import warn
from bookside_retriever.settings import RetrieverSettings


class BookLoader:
    def __init__(
        self,
        root: Path | str,
        flags: BookFlags,
        indexed: Indexed,
        place: Place,
        *,
        data_dir: Path | None = None,
        rerank: bool | None = None,
    ) -> None:
        """An address is cached in `data_dir`, and nothing in that folder is read as a page."""
        given = RetrieverSettings.load(data_dir=data_dir)
        self._root, self.indexed = root, indexed
        self._stored, self.upgrade_notes = stored_or_migrated(indexed, root, flags, given.data_dir)
        self.settings = BookSettings(
            reading=with_flags(self._stored, flags, root),
            hides_solutions=given.solutions == "hide" if given.solutions else None,
            read_from=_name_of(root),
        )
        """What the book is read with, and is to remember."""
        self._cutter = Cutter(self.settings.reading.language, place, rerank=rerank)
        self._read = partial(read_book, root, selector=given.content_selector, data_dir=data_dir)

    @property
    def hides_solutions(self) -> bool:
        is_given = self.settings.HasField("hides_solutions")
        return self.settings.hides_solutions if is_given else self.indexed.hides_solutions

    @property
    def language(self) -> str:
        """As the first reading found it, or until then as it is indexed."""
        return self._cutter.language or self.indexed.language or "en"

    def follow(self, indexed: Indexed) -> None:
        """Go by what is stored now, which another ingest may have changed."""
        self.indexed = indexed
        if indexed.settings.HasField("reading"):
            self._stored = indexed.settings.reading
            self.settings = BookSettings(reading=self._stored)

    def read(
        self,
        on_page: Callable[[ShownPage], None] | None = None,
        *,
        on_held: Callable[[str, list[Passage]], None] | None = None,
        quiet: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Book:
        """Unless `quiet`, shows progress and warnings."""
        options = as_options(self.settings.reading, self._stored)
        sample = {page.file_path: page.url for page in self.indexed.settings.sample.pages}
        known = self.indexed.files or sample
        read = partial(self._read, on_page=on_page, on_held=on_held, indexed=known, **options)

        def cut(**sizes: Any) -> Book:
            if quiet:
                return read(progress=progress, **sizes)
            with Progress("page", at_once=False) as bar:
                return read(progress=partial(bar.show, "Reading"), **sizes)

        try:
            book = self._cutter.read(cut)
        except BookError:
            if not quiet and (flags := as_flags(self._stored)):
                warn(f"the book remembers {flags}")
            raise
        self._check_exclusions(book)
        if not quiet:
            warn(*book.warnings)
        return book

    def _check_exclusions(self, book: Book) -> None:
        """The folder above the book has all of its pages, under paths that its exclusions miss."""
        known, root = self.indexed.files, self._root
        if not isinstance(root, Path) or 2 * len(known.keys() - book.summary.files) <= len(known):
            return
        paths = list(Exclusions([], None).files_in(root)) if root.is_dir() else []
        for rule in self._stored.rules:
            if not rule.include and rule in self.settings.reading.rules:
                here = Exclusions([Rule(rule.glob)], None)
                deeper = Exclusions([Rule(f"**/{rule.glob.removeprefix('./').lstrip('/')}")], None)
                missed = [] if any(map(here.match, paths)) else list(filter(deeper.match, paths))
                if missed := [path for path in missed if path in book.summary.files.values()]:
                    raise BookError(
                        f"the book's pages have moved, and --exclude {rule.glob} no longer leaves "
                        f"out {missed[0]}; give the book's own folder, or exclude that path"
                    )


def _name_of(root: Path | str) -> str:
    """For the console, which is to show no password in an address, and no path of the machine."""
    if isinstance(root, Path):
        return root.resolve().name.encode(errors="replace").decode()
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", root)
