"""A built site, and those of its downloads that are read too."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from bookside_book.model import OutlineEntry
from bookside_book.sites.built import BuiltSite
from bookside_book.sites.files import SourceFile
from bookside_book.sites.folder import read_document
from bookside_book.sites.inventory import is_web_file, kind_of
from bookside_book.sites.outline import by_folder
from bookside_book.sites.renderings import Renderings
from bookside_book.sites.site import Page, PageFile


class WithDocuments:
    def __init__(
        self, site: BuiltSite, documents: Mapping[str, Path], renderings: Renderings | None = None
    ) -> None:
        self._site, self._documents = site, documents
        self._renderings = renderings or Renderings({})
        self.kind, self.title, self.language = site.kind, site.title, site.language
        self.origin, self.base = site.origin, site.base
        self.pages_dir, self.folders = site.pages_dir, site.folders

    def files(self) -> Iterator[PageFile]:
        yield from self._site.files()
        for path, file in self._documents.items():
            yield PageFile(file, path, listed_as=PurePosixPath(path).stem, format=kind_of(path))

    def read(self, file: PageFile, source: SourceFile) -> Page:
        return self._renderings.read(file.file, lambda: self._page(file, source))

    def _page(self, file: PageFile, source: SourceFile) -> Page:
        if file.path in self._documents:
            return read_document(file, source, self.base + file.path)
        return self._site.read(file, source)

    def public(self, paths: Collection[str]) -> list[str]:
        """Of the files that are not withheld: pages, assets, and what those pages link to."""
        kept = set(paths)
        return [
            path
            for path in sorted(kept)
            if is_web_file(path) or not kept.isdisjoint(self._site.linked_from.get(path, ()))
        ]

    def outline(self, paths: Sequence[str]) -> list[OutlineEntry]:
        pages = [path for path in paths if path not in self._documents]
        return self._site.outline(pages) + by_folder(p for p in paths if p in self._documents)
