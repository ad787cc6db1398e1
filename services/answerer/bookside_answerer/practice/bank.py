"""All the items that one edition of a book gives, and what the author has made of them."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from posixpath import dirname

from bookside.citations import cite
from bookside.languages import Language, language
from bookside.moved_pages import Pages, page_of
from bookside.v1 import common_pb2 as common
from bookside.v1 import practice_pb2 as pb
from bookside.v1.common_pb2 import Passage
from bookside.v1.practice_pb2 import Item
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse as Description
from bookside_answerer.plain_text import plain
from bookside_answerer.practice.exercises import exercise_item, grouped, with_options_listed
from bookside_answerer.practice.sections import TEACHING, Sections
from bookside_answerer.practice.terms import Term, term_items, terms_of

# A page with less than this share of running text is a list of exercises or of terms.
LEAST_TEACHING = 0.2
OWN_ORIGINS = (pb.ITEM_ORIGIN_AUTHOR, pb.ITEM_ORIGIN_MODEL)


@dataclass(frozen=True)
class Entry:
    item: Item
    url: str
    """Where the book prints it, which may be far from the section that teaches it."""
    stems: frozenset[str]
    """What it is about."""
    term: str = ""


def with_version(item: Item) -> Item:
    """No reader may get the version, from which the key could be worked out."""
    said = [item.prompt, list(item.options), item.key if item.HasField("key") else None]
    item.version = hashlib.sha256(json.dumps(said).encode()).hexdigest()[:16]
    return item


def has_items(passages: Sequence[Passage], book_language: Language) -> bool:
    """Whether these passages give an item, known without the bank."""
    asked = (exercise_item(each, (), book_language) for each in grouped(passages).values())
    return any(asked) or bool(terms_of(passages, book_language))


def _teaches(page: Sequence[Passage]) -> bool:
    taught = sum(len(passage.content) for passage in page if passage.role in TEACHING)
    return taught >= LEAST_TEACHING * sum(len(passage.content) for passage in page)


class Bank:
    def __init__(self, book: Description, passages: Sequence[Passage]) -> None:
        self.book, self.language = book, language(book.language)
        pages = {file: list(page) for file, page in groupby(passages, lambda p: p.file_path)}
        self.addresses = {file: page_of(page[0].url) for file, page in pages.items()}
        """Each page's address, by its file."""
        self._sections = {passage.url: cite(passage) for passage in reversed(passages)}
        self._places = {address: at for at, address in enumerate(self.addresses.values())}
        self._moves = Pages(book.pages)
        self._entries = {entry.item.id: entry for entry in self._from_book(pages)}

    def _from_book(self, pages: dict[str, list[Passage]]) -> Iterator[Entry]:
        passages = [passage for page in pages.values() for passage in page]

        @cache
        def sections(path: str) -> Sections:
            """Of a page, or of a folder."""
            within = pages.get(path) or (p for p in passages if p.file_path.startswith(path))
            return Sections(within, self.language)

        def teacher(own: Passage, stems: frozenset[str]) -> Passage:
            folder = dirname(own.file_path)
            paths = [own.file_path] * _teaches(pages[own.file_path]) + [folder and f"{folder}/", ""]
            found = (sections(path).best(stems) for path in paths)
            return next(filter(None, found), own)

        def entry(item: Item, own: Passage, stems: frozenset[str], taught: Passage) -> Entry:
            item.status = pb.ITEM_STATUS_LIVE
            item.section.CopyFrom(cite(taught))
            return Entry(with_version(item), own.url, stems)

        solutions = grouped(passages, common.ROLE_SOLUTION)
        for exercise_id, asked in grouped(passages).items():
            if item := exercise_item(asked, solutions.get(exercise_id, ()), self.language):
                stems = self._stems_of(item)
                yield entry(item, asked[0], stems, teacher(asked[0], stems))

        terms: list[Term] = [t for page in pages.values() for t in terms_of(page, self.language)]
        for term, item in zip(terms, term_items(terms, self.language), strict=True):
            taught, name = term.passage, term.name.casefold()
            if taught.role not in TEACHING:
                page = (p for p in pages[taught.file_path] if p.role in TEACHING)
                defining = (p for p in page for d in p.definitions if d.term.casefold() == name)
                own = sections(taught.file_path)
                taught = (
                    next(defining, None)
                    or own.headed(term.stems)
                    or sections("").headed(term.stems)
                    # A page's glossary lists what that page teaches. Other pages only use the term.
                    or own.best(term.stems, with_all=True)
                    or taught
                )
            yield replace(entry(item, term.passage, term.all_stems, taught), term=name)

    def _stems_of(self, item: Item) -> frozenset[str]:
        """The options count alike, so that the section named in a hint says nothing of the key."""
        return frozenset(self.language.stems(plain("\n\n".join([item.prompt, *item.options]))))

    def entries(self, authored: Sequence[Item]) -> list[Entry]:
        """The book's and the author's, of every status, by page."""
        changed = {item.id: self._as_authored(item) for item in authored}
        entries = filter(None, (self._entries | changed).values())
        last = len(self._places)
        return sorted(entries, key=lambda entry: self._places.get(page_of(entry.url), last))

    def live(self, item_id: str, authored: Sequence[Item]) -> Item | None:
        own = next((item for item in authored if item.id == item_id), None)
        entry = self._as_authored(own) if own else self._entries.get(item_id)
        return entry.item if entry and entry.item.status == pb.ITEM_STATUS_LIVE else None

    def _as_authored(self, stored: Item) -> Entry | None:
        """None for a change to an item that the book no longer has."""
        item, base = Item(), self._entries.get(stored.id)
        item.CopyFrom(stored if stored.prompt or not base else base.item)
        item.status = stored.status
        section = self._moves.current(item.section)
        is_there = page_of(section.url) in self._places
        item.section.CopyFrom(self._sections.get(section.url, section))
        if stored.origin in OWN_ORIGINS:
            item.status = item.status if is_there else pb.ITEM_STATUS_ORPHANED
            return Entry(with_version(item), item.section.url, self._stems_of(item))
        if not base:
            return None
        item.is_edited, item.hint = bool(stored.prompt), base.item.hint
        if not is_there:
            item.section.CopyFrom(base.item.section)
        if self.book.hides_solutions and base.item.origin == pb.ITEM_ORIGIN_EXERCISE:
            # An edit that was made before solutions were hidden has a copy of the book's.
            item.prompt = with_options_listed(item.prompt, item.options)
            for name in ("options", "key", "answer"):
                item.ClearField(name)
        return replace(base, item=with_version(item))
