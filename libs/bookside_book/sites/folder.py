"""A folder with no config that Bookside reads: Markdown, documents and HTML side by side."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from bookside_book.formats.registry import FORMATS, storable
from bookside_book.model import OutlineEntry
from bookside_book.sites.built import SUFFIXES as HTML
from bookside_book.sites.built import BuiltSite
from bookside_book.sites.docusaurus import Docusaurus
from bookside_book.sites.docusaurus_config import default_config
from bookside_book.sites.files import SourceFile, real_file
from bookside_book.sites.generators import listed_chapters
from bookside_book.sites.outline import by_folder, is_index
from bookside_book.sites.site import Flags, Page, PageFile, beside, place_pictures

RENDERED = (".ipynb", ".qmd", ".rmd")
"""Generators make a web page of these, as of Markdown. Others are published as they are."""
VERSIONS = "versioned_docs/"
"""Holds the versions that `versions.json` names."""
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
    ) -> None:
        """Both mappings are by `file_path`."""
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
        html = {path: file for path, file in others.items() if path.lower().endswith(HTML)}
        places = {path: self._place(file) for path, file in html.items()}
        self._html = BuiltSite(root, html, replace(flags, base=self.base), addresses=places)

    def _place(self, file: Path) -> str:
        return file.relative_to(self._root).as_posix()

    def files(self) -> Iterator[PageFile]:
        yield from self._own.values()
        for path, file in self._markdown.items():
            if file not in self._own:
                yield PageFile(file, path, listed_as=file.stem)
        for path, file in self._others.items():
            format = FORMATS.get(file.suffix.lower())
            yield PageFile(
                file, path, listed_as=file.stem, format=format.name if format else "HTML"
            )

    def read(self, file: PageFile, source: SourceFile) -> Page:
        if file.format == "HTML":
            return self._html.read(file, source)
        place = self._place(file.file)
        if file.format != "Markdown":
            page = read_document(file, source, self.base + place)
        elif file.file in self._own and not self._flags.page_url:
            return self._docusaurus.read(file, source)
        else:
            page = self._docusaurus.read_at(self.base + place, file, source)
        if self._flags.page_url and (file.format == "Markdown" or place.lower().endswith(RENDERED)):
            return replace(page, url_path=self._address(self._flags.page_url, file.path))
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
        return self._docusaurus.outline(paths) if is_docusaurus else by_folder(paths)


def read_document(file: PageFile, source: SourceFile, url_path: str) -> Page:
    format = FORMATS[PurePosixPath(file.path).suffix.lower()]
    document = format.read(real_file(file.file, source.folders), source.warn)
    place_pictures(document.tree, lambda _, path: beside(url_path, path))
    return Page(
        url_path,
        document.tree,
        document.title,
        document.language,
        front_matter=document.front_matter,
    )
