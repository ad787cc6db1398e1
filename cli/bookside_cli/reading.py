"""Reading a book as the operator's flags and settings say."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bookside_book import Book, read_book
from bookside_book.model import ShownPage
from bookside_cli.book_options import BookFlags
from bookside_cli.cutting import Cutter, Place
from bookside_cli.progress import Progress
from bookside_cli.terminal import warn
from bookside_retriever.settings import RetrieverSettings


class Reader:
    def __init__(
        self,
        root: Path | str,
        flags: BookFlags,
        place: Place,
        *,
        data_dir: Path | None = None,
        rerank: bool | None = None,
    ) -> None:
        """An address is cached in `data_dir`, and nothing in that folder is read as a page."""
        self._cutter = Cutter(flags.get("language"), place, rerank=rerank)
        selector = RetrieverSettings.load().content_selector
        self._read = partial(read_book, root, selector=selector, data_dir=data_dir, **flags)

    @property
    def multilingual(self) -> bool:
        """Whether the first reading chose the models for any language."""
        return bool(self._cutter.models and self._cutter.models.multilingual)

    def read(
        self, on_page: Callable[[ShownPage], None] | None = None, *, quiet: bool = False
    ) -> Book:
        """Unless `quiet`, shows progress and warnings."""

        def cut(**sizes: Any) -> Book:
            if quiet:
                return self._read(on_page=on_page, **sizes)
            with Progress("page", at_once=False) as bar:
                return self._read(on_page=on_page, progress=partial(bar.show, "Reading"), **sizes)

        book = self._cutter.read(cut)
        if not quiet:
            warn(*book.warnings)
        return book
