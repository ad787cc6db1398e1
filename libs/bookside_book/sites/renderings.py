"""Notebooks, Quarto and R Markdown that lie beside the HTML made from them."""

from collections.abc import Callable, Mapping
from pathlib import Path

from bookside_book.model import NotAPage, PageError
from bookside_book.sites.built import NO_TEXT, SUFFIXES
from bookside_book.sites.site import Page

RENDERED = (".ipynb", ".qmd", ".rmd")
"""Generators make a web page of these, as of Markdown. Others are published as they are."""


def stem(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("/index").removesuffix(".html")


class Renderings:
    """The HTML is read, and must come first. Its source is read only if the HTML gives no text."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        html = {stem(path): file for path, file in files.items() if path.lower().endswith(SUFFIXES)}
        self.sources = {
            file: html[stem(path)]
            for path, file in files.items()
            if path.lower().endswith(RENDERED) and stem(path) in html
        }
        """Each source's HTML."""
        self._made = set(self.sources.values())
        self._empty: set[Path] = set()

    def read(self, file: Path, read: Callable[[], Page]) -> Page:
        if file in self.sources and self.sources[file] not in self._empty:
            raise NotAPage("the HTML made from it is read")
        try:
            return read()
        except (PageError, NotAPage) as error:
            if file not in self._made or (isinstance(error, NotAPage) and str(error) != NO_TEXT):
                raise
            self._empty.add(file)
            raise NotAPage("it gives no text, so its source is read") from None
