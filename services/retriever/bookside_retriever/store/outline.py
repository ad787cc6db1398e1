"""Parts of the book by its outline, and their passages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bookside.v1.common_pb2 import OutlineEntry, Passage
from bookside_retriever.store.index import Index, Scope

# Enough for a long chapter, and well within a gRPC message.
MAX_PAGES, MAX_BYTES = 40, 1_500_000


@dataclass(frozen=True)
class Place:
    """An entry with all under it, or one section of its page."""

    entry: OutlineEntry
    heading: str = ""
    number: str = ""
    """The number that the section's heading starts with."""

    def _is_its_heading(self, heading: str) -> bool:
        if self.number:
            return heading.split(" ")[0].rstrip(".") == self.number
        return heading == self.heading

    def holds(self, passage: Passage) -> bool:
        return not (self.heading or self.number) or any(map(self._is_its_heading, passage.trail))

    def title(self, passages: Sequence[Passage]) -> str:
        return next(filter(self._is_its_heading, passages[0].trail), self.entry.title)


def walk(entries: Sequence[OutlineEntry]) -> Iterator[OutlineEntry]:
    """Every entry, in reading order."""
    for entry in entries:
        yield entry
        yield from walk(entry.children)


def alone(entry: OutlineEntry) -> OutlineEntry:
    return OutlineEntry(
        title=entry.title, url=entry.url, file_path=entry.file_path, number=entry.number
    )


def entry_of(passage: Passage, outline: Sequence[OutlineEntry]) -> OutlineEntry:
    """Its page's entry; where one file has many, as a PDF does, its chapter's."""
    entries = [entry for entry in walk(outline) if entry.file_path == passage.file_path]
    chapters = [entry for entry in entries if entries[1:] and entry.title in passage.trail[1:]]
    unlisted = OutlineEntry(
        title=passage.title, url=passage.url.partition("#")[0], file_path=passage.file_path
    )
    return [*chapters, *entries, unlisted][0]


def following(entry: OutlineEntry, outline: Sequence[OutlineEntry]) -> OutlineEntry | None:
    """The first page after the entry and all that it lists."""
    pages = [page for page in walk(outline) if page.url]
    own = [page.url for page in walk([entry]) if page.url]
    after = [n + 1 for n, page in enumerate(pages) if own and page.url == own[-1]]
    return alone(pages[after[0]]) if after and after[0] < len(pages) else None


async def passages_of(place: Place, index: Index, scope: Scope) -> list[Passage]:
    """In reading order, as far as the limits allow."""
    files = dict.fromkeys(entry.file_path for entry in walk([place.entry]) if entry.file_path)
    pages = index.catalog.pages_by_file
    passages: list[Passage] = []
    for file in list(files)[:MAX_PAGES]:
        if (page := pages.get((file, scope.version))) and scope.module_id in ("", page.module_id):
            passages += await index.page(page)
    if len(files) == 1 and "#" in place.entry.url:
        passages = [p for p in passages if place.entry.title in p.trail] or passages
    passages = [passage for passage in passages if place.holds(passage)]
    size = sum(passage.ByteSize() for passage in passages)
    return passages[:: 1 + size // MAX_BYTES]
