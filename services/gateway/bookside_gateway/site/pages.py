"""Which of a book's files are served, and whether as they are or rendered."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from bookside_book import Book, Role
from bookside_book.document.role_names import identified
from bookside_book.model import OutlineEntry, ShownPage
from bookside_book.sites.inventory import is_web_file, kind_of
from bookside_gateway.site.copies import Copies, Listing, unread_page
from bookside_gateway.site.page_pictures import SolvedPdf
from bookside_gateway.site.rendering import Renderer

# What a browser shows by itself is served as it is.
UNRENDERED = ("HTML", "PDF")


class Pages:
    """Collects a book's pages while it is read."""

    def __init__(self) -> None:
        self._pages: dict[Path, ShownPage] = {}

    def add(self, page: ShownPage) -> None:
        if page.file:
            self._pages[page.file] = page

    def listing(self, book: Book, *, hide_solutions: bool) -> Listing:
        """All that may be served, by path. A folder's sources are only ever given rendered."""
        pages = self._pages
        solved = {file for file, page in pages.items() if hide_solutions and _has_solutions(page)}
        shown = {_path(p.url) for p in book.passages if p.role is not Role.SOLUTION}
        hidden = {file for file in solved if pages[file].url_path not in shown}
        book = _without(book, [pages[file] for file in hidden])
        renderer = Renderer(book, hide_solutions=hide_solutions)

        def render(file: Path) -> bytes:
            html = renderer.page(pages[file], file, with_home=len(book.served) > 1)
            is_pdf = pages[file].format == "PDF"
            return SolvedPdf.of(html, file, pages[file].tree) if is_pdf else html

        listed: Listing = {}
        for path, file in book.served.items():
            if page := pages.get(file):
                as_it_is = page.recording or (file if _is_plain(page, file) else None)
                listed[path] = as_it_is if as_it_is and file not in solved else render(file)
            elif book.built and not (hide_solutions and _may_hold_solutions(file)):
                listed[path] = file
        if book.built:
            withheld = hidden | {file for file in book.withheld_files if kind_of(file.name)}
            unread = _unread_with_solutions(listed, pages) if hide_solutions else {}
            if solved or withheld or unread:
                listed = {path: item for path, item in listed.items() if item not in unread}
                with_solutions = [*(pages[file] for file in solved - hidden), *unread.values()]
                copies = Copies(book, pages, solved=with_solutions, withheld=withheld)
                listed = copies.removed_from(listed, render)
        match list(listed.values()):
            case [only] if isinstance(only, bytes) or kind_of(only.name) == "HTML":
                listed[book.base] = only
        if book.base not in listed and f"{book.base}index.html" not in listed:
            listed[book.base] = renderer.contents()
        return listed


def _path(url: str) -> str:
    return unquote(url.partition("#")[0])


def _is_plain(page: ShownPage, file: Path) -> bool:
    return page.format in UNRENDERED and file.suffix.lower() != ".xhtml"


def _has_solutions(page: ShownPage) -> bool:
    return any(element.attrs.get("role") == "solution" for element in page.tree.descendants())


def _unread_with_solutions(listed: Listing, pages: Collection[Path]) -> dict[Path, ShownPage]:
    """A translation, or a page that is kept out of searches, has solutions of its own."""
    unread = (
        (file, unread_page(file, path))
        for path, file in listed.items()
        if isinstance(file, Path) and file not in pages and kind_of(file.name) == "HTML"
    )
    return {file: page for file, page in unread if _has_solutions(page)}


def _may_hold_solutions(download: Path) -> bool:
    """A document's source, to whose name Sphinx adds `.txt`, or a file that is named so."""
    if kind_of(download.name.lower().removesuffix(".txt")) not in ("", "HTML", "PDF", "transcript"):
        return True
    return not is_web_file(download.name) and identified(download.stem) == "solution"


def _without(book: Book, hidden: Sequence[ShownPage]) -> Book:
    """The book as if it lacked these pages. One that is a single file has that file's title."""
    paths, files = {page.url_path for page in hidden}, {page.file for page in hidden}

    def kept(entries: Sequence[OutlineEntry]) -> Iterator[OutlineEntry]:
        for entry in entries:
            children = tuple(kept(entry.children))
            if _path(entry.url) in paths:
                yield from children
            elif entry.url or children:
                yield replace(entry, children=children)

    return replace(
        book,
        title="" if any(page.title == book.title for page in hidden) else book.title,
        outline=tuple(kept(book.outline)),
        served={path: file for path, file in book.served.items() if file not in files},
    )
