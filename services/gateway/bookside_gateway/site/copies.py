"""What is left to serve of a built site that has hidden solutions or withheld pages.

A generator copies text into search indexes, feeds, scripts and downloads, often in a form that
hides the words. So a file is served only if it cannot hold text, or if a page needs it and it can
be seen to be no copy.
"""

import os
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from bookside_book import Book
from bookside_book.document.notes import place_notes
from bookside_book.document.roles import mark_roles
from bookside_book.document.tree import Element
from bookside_book.formats.html.page import MAX_BYTES, HtmlPage
from bookside_book.formats.registry import FORMATS, utf8
from bookside_book.model import PageError, ShownPage
from bookside_book.sites.inventory import kind_of
from bookside_gateway.site.links import Edited, links_in, without_links
from bookside_gateway.site.traces import Traces, words_of_file

Listing = dict[str, Path | bytes]

_STYLE = re.compile(r"\.(?:css|woff2?|[ot]tf|eot|ico)$", re.I)
_MEDIA = re.compile(
    r"\.(?:a?png|jpe?g|gif|svg|webp|avif|bmp|mp[34]|m4[av]|webm|og[agv]|wav)$", re.I
)
_SCRIPT = re.compile(r"\.[cm]?js$", re.I)


def unread_page(file: Path, path: str) -> ShownPage:
    """An HTML file that is not in the index, such as a translation. Empty if it cannot be read."""
    with suppress(PageError, RecursionError):
        page = HtmlPage(_content(file) or b"")
        tree, title = page.content(None)[0], "".join(page.title_parts[:1])
        place_notes(tree)
        mark_roles(tree, title)
        return ShownPage(file, path, "HTML", title, tree)
    return ShownPage(file, path, "HTML", "", Element("div"))


def _content(file: Path) -> bytes | None:
    """None if it is too large to look into, or is gone."""
    with suppress(OSError):
        if file.is_file() and file.stat().st_size <= MAX_BYTES:
            return file.read_bytes()
    return None


def _text_file(file: Path) -> bytes | None:
    """None for a PDF, an archive or the like, whose words cannot be seen."""
    content = _content(file)
    if content is None or b"\0" in content or content.startswith(b"%PDF"):
        return None
    with suppress(PageError):
        utf8(content)
        return content
    return None


def _withheld_text(file: Path) -> Element:
    if kind_of(file.name) == "HTML":
        return unread_page(file, "").tree
    with suppress(PageError, KeyError):
        return FORMATS[file.suffix.lower()].read(file, lambda warning: None).tree
    text = (_text_file(file) or b"").decode()
    return Element("div", [Element("p", [part]) for part in text.split("\n\n")])


class Copies:
    def __init__(
        self,
        book: Book,
        pages: Mapping[Path, ShownPage],
        *,
        solved: Collection[ShownPage],
        withheld: Collection[Path],
    ) -> None:
        """`pages` are those that are indexed. The `solved` ones, indexed or not, have solutions
        that are hidden, and the `withheld` files are not served at all.
        """
        self._book, self._pages = book, pages
        guarded = [*(page.file for page in solved if page.file), *withheld]
        self._guarded = [file for file in guarded if kind_of(file.name) == "HTML"]
        self._traces = Traces(
            served=[page.tree for file, page in pages.items() if file not in withheld],
            solved=[page.tree for page in solved],
            withheld=[pages[f].tree if f in pages else _withheld_text(f) for f in withheld],
        )
        self._gone = {
            (spelling, "")
            for file in withheld
            for spelling in _spellings(self._path_of(file))
            if spelling != book.base
        } | {
            (spelling, element.attrs["id"])
            for page in solved
            for element in page.tree.descendants()
            if element.attrs.get("role") == "solution" and element.attrs.get("id")
            for spelling in _spellings(self._path_of(page.file or Path()))
        }

    def _path_of(self, file: Path) -> str:
        return self._book.base + Path(os.path.relpath(file, self._book.pages_dir)).as_posix()

    def _is_gone(self, path: str, anchor: str) -> bool:
        return (path, "") in self._gone or (path, anchor) in self._gone

    def removed_from(self, listed: Listing, render: Callable[[Path], bytes]) -> Listing:
        """`render` makes a page from its tree, which holds nothing that is withheld."""
        files = {path: item for path, item in listed.items() if isinstance(item, Path)}
        html = {file for file in files.values() if kind_of(file.name) == "HTML"}
        cleared = self._cleared_pages(html, render)
        kept: Listing = {}
        linked: set[str] = set()
        scripts: set[str] = set()
        for path, item in listed.items():
            page = cleared.get(item) if isinstance(item, Path) else item
            if page is None:
                continue
            kept[path] = page
            content = page if isinstance(page, bytes) else _content(page) or b""
            for tag, target in links_in(content, path):
                linked.add(target)
                # Not a search page's, which may be the index; nor a module, which loads the rest.
                if tag == "script" and item in self._pages:
                    scripts.add(target)
        shown_only_there = {
            link.path
            for file in self._guarded
            for link in links_in(_content(file) or b"", self._path_of(file))
        } - linked
        linked.add(f"{self._book.base}robots.txt")
        for path, file in files.items():
            if file in html:
                continue
            if file in self._pages or _STYLE.search(path):
                kept[path] = file
            elif _MEDIA.search(path):
                if not (path in shown_only_there or self._is_lettered(file)):
                    kept[path] = file
            elif path in (scripts if _SCRIPT.search(path) else linked) and (
                content_or_file := self._cleared_file(file, path)
            ):
                kept[path] = content_or_file
        return kept

    def _cleared_pages(
        self, files: Collection[Path], render: Callable[[Path], bytes]
    ) -> dict[Path, Path | bytes]:
        traces, cleared = self._traces, dict[Path, Path | bytes]()
        indexed = [file for file in files if file in self._pages]
        traces.forget_theme(words_of_file(self._unlinked(file) or b"") for file in indexed[:20])
        for file in files:
            content = self._unlinked(file)
            words = words_of_file(content or b"")
            if file not in self._pages:
                if content and not (traces.is_copied_in(words) or traces.has_short_line_in(words)):
                    cleared[file] = _as_served(file, content)
            elif content is None or traces.is_quoted_in(words):
                # It has a card or a summary of the other page, outside its own text.
                cleared[file] = render(file)
            else:
                cleared[file] = _as_served(file, content)
        return cleared

    def _unlinked(self, file: Path) -> bytes | None:
        content = _content(file)
        return content and without_links(content, self._path_of(file), self._is_gone)

    def _cleared_file(self, file: Path, path: str) -> Path | bytes | None:
        content = _text_file(file)
        if content is None:
            return None
        is_script = bool(_SCRIPT.search(path))
        if is_script:
            # Some themes keep their menu in one.
            content = without_links(content, path, self._is_gone)
        traces, words = self._traces, words_of_file(content)
        if traces.is_copied_in(words) or traces.is_indexed_in(words):
            return None
        if not is_script and traces.has_short_line_in(words):
            return None
        return _as_served(file, content)

    def _is_lettered(self, picture: Path) -> bool:
        """Whether a drawing has withheld words in it."""
        if picture.suffix.lower() != ".svg":
            return False
        return self._traces.is_quoted_in(words_of_file(_content(picture) or b""))


def _as_served(file: Path, content: bytes) -> Path | bytes:
    return file if content == _content(file) else Edited.of(file, content)


def _spellings(path: str) -> set[str]:
    """The addresses that lead to a file: `a/index.html` is `a/` and `a` too."""
    stem = path.removesuffix(".html")
    folder = stem.removesuffix("/index")
    return {path, stem, folder, f"{folder}/"}
