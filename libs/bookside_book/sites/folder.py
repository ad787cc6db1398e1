"""A folder with no config that Bookside reads: Markdown, documents and HTML side by side."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any

from bookside_book.formats.registry import ARCHIVES, COURSE_PAGE, FORMATS, storable
from bookside_book.model import NotAPage, OutlineEntry
from bookside_book.sites.archives import Archives
from bookside_book.sites.built import SUFFIXES as HTML
from bookside_book.sites.built import BuiltSite
from bookside_book.sites.docusaurus import Docusaurus
from bookside_book.sites.docusaurus_config import default_config
from bookside_book.sites.files import SourceFile, real_file
from bookside_book.sites.generators import listed_chapters
from bookside_book.sites.outline import by_folder, by_position, index_rank, is_index, natural
from bookside_book.sites.renderings import RENDERED, Renderings
from bookside_book.sites.site import Flags, Page, PageFile, beside, place_pictures

VERSIONS = "versioned_docs/"
"""Holds the versions that `versions.json` names."""
# Of two files that differ only in these suffixes, the first is read, if it can be.
_TWINS = {".pdf": (".tex", "the LaTeX that it was made from"), ".srt": (".vtt", "its WebVTT")}
# Front matter that orders pages, in Just the Docs and in Hugo.
_POSITIONS = ("nav_order", "weight")
_NOT_TITLES = ("book", "docs", "src", "content")


class Folder:
    """Its Markdown is read by Docusaurus's defaults, unless `--page-url` says where pages go."""

    def __init__(
        self,
        root: Path,
        flags: Flags,
        markdown: Mapping[str, Path],
        others: Mapping[str, Path],
        *,
        is_alone: bool = False,
        archives: Archives | None = None,
        recordings: Mapping[Path, Path] | None = None,
        renderings: Renderings | None = None,
    ) -> None:
        """`markdown` and `others` are by `file_path`, and `recordings` by their transcripts."""
        self._archives, self._recordings = archives or Archives(), dict(recordings or {})
        self._course_pages = self._archives.course_pages
        self._read: set[Path] = set()
        self._front_matter: dict[str, Mapping[str, Any]] = {}
        self._renderings = renderings or Renderings({})
        self._root, self._flags = root, flags
        self._markdown, self._others = markdown, others
        self._docusaurus = Docusaurus(root, default_config(root, flags, is_alone))
        self.pages_dir, self.folders = self._docusaurus.pages_dir, self._docusaurus.folders
        # One file needs no search of its folder, which may be a home folder.
        found = self._docusaurus.files(only=list(markdown.values()) if is_alone else None)
        self._own = {
            page.file: page
            for page in found
            if page.version
            or markdown.get(page.path) == page.file
            or self._place(page.file).startswith(VERSIONS)
        }
        # A lone page lends the book its title.
        name = storable(root.resolve().name) if len(markdown) + len(others) > 1 else ""
        name = "" if name.lower() in _NOT_TITLES else name
        self.title = name if flags.folder_title is None else flags.folder_title
        self.language = ""
        self.origin, self.base = flags.origin or "", flags.base or "/"
        self.kind = "a folder of files" if others else "a folder of Markdown"
        html = {path: file for path, file in others.items() if self._format(file) == "HTML"}
        places = {path: self._place(file) for path, file in html.items()}
        self._html = BuiltSite(root, html, replace(flags, base=self.base), addresses=places)

    def _place(self, file: Path) -> str:
        return self._archives.name(file) or file.relative_to(self._root).as_posix()

    def _format(self, file: Path) -> str:
        if file in self._course_pages:
            return COURSE_PAGE.name
        return "HTML" if file.name.lower().endswith(HTML) else FORMATS[file.suffix.lower()].name

    def files(self) -> Iterator[PageFile]:
        """Of those that would have one address, the one that should keep it comes first."""
        pages = list(self._own.values())
        for path, file in self._markdown.items():
            if file not in self._own:
                pages.append(PageFile(file, path, listed_as=file.stem))
        ranks = {page: index_rank(page.path) for page in pages}
        best = {p.file.parent: ranks[p] for p in sorted(pages, key=lambda p: -ranks[p])}
        yield from sorted(pages, key=lambda p: best[p.file.parent] < ranks[p] < math.inf)
        files = set(self._others.values())
        late = {file for file in files if _twin(file) in files or file in self._renderings.sources}
        for path, file in sorted(self._others.items(), key=lambda item: item[1] in late):
            yield PageFile(file, path, listed_as=_in_words(file.stem), format=self._format(file))

    def read(self, file: PageFile, source: SourceFile) -> Page:
        page = self._renderings.read(file.file, lambda: self._page(file, source))
        self._front_matter[file.path] = page.front_matter
        return page

    def file_address(self, file: PageFile) -> str:
        return self.base + self._place(file.file)

    def _page(self, file: PageFile, source: SourceFile) -> Page:
        if file.format == "HTML":
            return self._html.read(file, source)
        place = self.file_address(file)
        if file.format != "Markdown":
            page = self._document(file, source, place)
        elif file.file in self._own and not self._flags.page_url:
            return self._docusaurus.read(file, source)
        else:
            page = self._docusaurus.read_at(place, file, source)
        if self._flags.page_url and (file.format == "Markdown" or place.lower().endswith(RENDERED)):
            return replace(page, url_path=self._address(self._flags.page_url, file.path))
        return page

    def _document(self, file: PageFile, source: SourceFile, url_path: str) -> Page:
        if _twin(file.file) in self._read:
            raise NotAPage(f"{_TWINS[file.file.suffix.lower()][1]} is read")
        page = read_document(file, source, url_path)
        self._read.add(file.file)
        # An address is one page's, so a second transcript, as in another language, keeps its own.
        if (recording := self._recordings.get(file.file)) and recording not in self._read:
            self._read.add(recording)
            return replace(page, url_path=self.base + self._place(recording), recording=recording)
        return page

    def _address(self, pattern: str, file_path: str) -> str:
        path = PurePosixPath(file_path).with_suffix("")
        if is_index(file_path) and pattern.endswith(("{path}", "/")):
            name = f"{path.parent}/".removeprefix("./")
        else:
            name = str(path.with_name("index") if is_index(file_path) else path)
        # Jekyll publishes a collection without its folder's underscore.
        address = pattern.replace("{path}", re.sub(r"^_(?=[^/]*/)", "", name))
        return re.sub("/+", "/", address if pattern.startswith("/") else self.base + address)

    def outline(self, paths: Sequence[str]) -> Sequence[OutlineEntry]:
        own = {page.path for page in self._own.values()}
        if listed := listed_chapters(self._root, paths):
            return listed
        is_docusaurus = own.issuperset(paths) and not self._flags.page_url
        if is_docusaurus:
            return by_position(self._docusaurus.outline(paths), self._positions(*_POSITIONS))
        order = self._archives.order
        entries = by_folder(
            paths, key=lambda name: (order.get(name, len(order)), natural(name)), name=_group_title
        )
        return by_position(entries, self._positions(*_POSITIONS, "sidebar_position"))

    def _positions(self, *keys: str) -> dict[str, float]:
        positions = {}
        for (path, given), key in product(self._front_matter.items(), keys):
            with suppress(KeyError, TypeError, ValueError, OverflowError):
                positions[path] = float(given[key])
        return positions


def _in_words(name: str) -> str:
    """An underscore in a document's name stands for a space."""
    return " ".join(name.replace("_", " ").split()) or name


def _group_title(folder: str) -> str:
    """Readers need not know that a folder came as an archive."""
    path = PurePosixPath(folder)
    return path.stem if path.suffix.lower() in ARCHIVES else folder


def _twin(file: Path) -> Path | None:
    return file.with_suffix(twin[0]) if (twin := _TWINS.get(file.suffix.lower())) else None


def read_document(file: PageFile, source: SourceFile, url_path: str) -> Page:
    format = FORMATS.get(PurePosixPath(file.path).suffix.lower(), COURSE_PAGE)
    options = {"include": source.input} if format.name == "LaTeX" else {}
    document = format.read(real_file(file.file, source.folders), source.warn, **options)
    place_pictures(document.tree, lambda _, path: beside(url_path, path))
    return Page(
        url_path,
        document.tree,
        document.title,
        document.language,
        front_matter=document.front_matter,
    )
