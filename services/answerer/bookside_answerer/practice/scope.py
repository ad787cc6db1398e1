"""The part of the book that a set is on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bookside.languages import language
from bookside.moved_pages import page_of
from bookside.v1.common_pb2 import OutlineEntry, Passage
from bookside.v1.search_pb2 import VARIANT_AGAIN, VARIANT_CONTENTS, SearchResponse
from bookside_answerer.practice.bank import Bank, Entry
from bookside_answerer.practice.shelf import Shelf
from bookside_answerer.quoted.confidence import search_confidence

# A term of a search with this weight says what the topic is, and not how it was asked for.
TOPIC_WEIGHT = 0.5


@dataclass(frozen=True)
class Scope:
    title: str = ""
    pages: frozenset[str] = frozenset()
    sections: frozenset[str] = frozenset()
    topic: frozenset[str] = frozenset()
    """Stems. An item that has them all is in scope, wherever it is."""
    is_whole_book: bool = False

    def is_on_topic(self, entry: Entry) -> bool:
        return bool(self.topic) and self.topic <= entry.stems

    def holds(self, entry: Entry) -> bool:
        urls = (entry.url, entry.item.section.url)
        is_within = any(url in self.sections or page_of(url) in self.pages for url in urls)
        return self.is_whole_book or is_within or self.is_on_topic(entry)


WHOLE_BOOK = Scope(is_whole_book=True)


def _walk(entries: Sequence[OutlineEntry]) -> Iterator[OutlineEntry]:
    for entry in entries:
        yield entry
        yield from _walk(entry.children)


def _chapter(page: Passage, bank: Bank) -> Scope:
    """The smallest entry of the outline that lists the page with others; else the page alone."""
    title, files = page.title, {page.file_path}
    for entry in _walk(bank.book.outline):
        listed = {each.file_path for each in _walk([entry])} - {""}
        if page.file_path in listed and len(listed) > 1:
            title, files = entry.title, listed
    return Scope(title, frozenset(bank.addresses[f] for f in files if f in bank.addresses))


async def named(name: str, bank: Bank, shelf: Shelf, *, whole_chapter: bool) -> Scope | None:
    """A page, a section, the pages that share a chapter id, or a folder."""
    folder = f"{name.strip('/')}/"
    in_folder = {url for file, url in bank.addresses.items() if file.startswith(folder)}
    in_chapter = {page_of(page.url) for page in bank.book.pages if page.chapter_id == name}
    if not (passages := await shelf.page(name) or await shelf.page(name.partition("#")[0])):
        in_folder |= {url for url in bank.addresses.values() if url.startswith(f"/{folder}")}
        in_folder |= {url for f, url in bank.addresses.items() if f.startswith(f"{name}-")}
        return Scope(name, frozenset(in_folder)) if in_folder and name.strip("/") else None
    if whole_chapter:
        return _chapter(passages[0], bank)
    if "#" in name:
        return Scope(passages[0].section_title, sections=frozenset(p.url for p in passages))
    # A reader of an older version gets the latest's items for that page.
    address = bank.addresses.get(passages[0].file_path, page_of(passages[0].url))
    return Scope(passages[0].title, frozenset({address, *in_chapter}))


def searched(found: SearchResponse, min_confidence: float) -> Scope:
    request = found.request
    if request.variant in (VARIANT_CONTENTS, VARIANT_AGAIN) and not request.places:
        return WHOLE_BOOK
    asked = (term for term in found.terms if term.weight >= TOPIC_WEIGHT and term.word)
    topic = frozenset(() if request.exact else (term.stem for term in asked))
    searched_for = {term.stem for term in found.terms}
    if not request.places or search_confidence(found) < min_confidence:
        # The set bears the subject's name, so its items must have all of that.
        in_name = set(language(found.book_language).stems(request.subject))
        return Scope(request.subject, topic=topic and topic | (in_name & searched_for))
    sections = frozenset(passage.url for passage in found.surroundings)
    # The author may have written an item for a page, and for no one section of it.
    tops = {p.url.partition("#")[0] for p in found.surroundings if p.position == 0}
    return Scope(request.places[0].title, sections=sections | tops, topic=topic)
