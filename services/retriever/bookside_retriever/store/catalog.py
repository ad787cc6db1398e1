"""What is known of an indexed book without asking the store: its pages, modules and terms."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self
from unicodedata import normalize
from urllib.parse import unquote, urlsplit

from google.protobuf.json_format import MessageToDict, ParseDict

from bookside.errors import BooksideError, InvalidInputError
from bookside.languages import Language, language
from bookside.v1.common_pb2 import ROLE_SOLUTION, OutlineEntry, Passage

FORMAT = 3
"""The version of the index's layout. Raise it when an older release could misread an index."""

EXTENSIONS = ("md", "mdx", "markdown", "html")


def check_format(found: int, place: str) -> None:
    if found > FORMAT:
        raise BooksideError(
            f"{place} holds an index of format {found}, and this Bookside reads up to {FORMAT}; "
            "upgrade Bookside, or index the book somewhere else"
        )


@dataclass(frozen=True)
class Page:
    file_path: str
    version: str
    url: str = ""
    title: str = ""
    chapter_id: str = ""
    module_id: str = ""
    is_solution: bool = False
    """Whether it holds nothing else."""


def pages_of(passages: Iterable[Passage]) -> list[Page]:
    firsts: dict[tuple[str, str], Passage] = {}
    with_more: set[tuple[str, str]] = set()
    for passage in passages:
        firsts.setdefault(key := (passage.file_path, passage.version), passage)
        if passage.role != ROLE_SOLUTION:
            with_more.add(key)
    return [
        Page(
            *key, p.url.partition("#")[0], p.title, p.chapter_id, p.module_id, key not in with_more
        )
        for key, p in firsts.items()
    ]


def solutions_of(passages: Iterable[Passage]) -> dict[str, list[str]]:
    solutions: dict[str, list[str]] = {}
    for passage in passages:
        if passage.role == ROLE_SOLUTION and passage.exercise.id:
            solutions.setdefault(passage.exercise.id, []).append(passage.id)
    return solutions


def _without(files: set[str], entries: Iterable[OutlineEntry]) -> Iterator[OutlineEntry]:
    for entry in entries:
        children = list(_without(files, entry.children))
        if entry.file_path in files:
            yield from children
        elif children or entry.file_path or not entry.children:
            kept = OutlineEntry(title=entry.title, url=entry.url, children=children)
            kept.file_path, kept.number = entry.file_path, entry.number
            yield kept


def _plain(path: str) -> str:
    """One spelling for all the ways to write a page's path."""
    path = normalize("NFC", path).replace("\\", "/").removeprefix("./").strip("/").casefold()
    stem, _, extension = path.rpartition(".")
    path = stem if stem and extension in EXTENSIONS else path
    return "" if path == "index" else path.removesuffix("/index")


@dataclass(frozen=True)
class Catalog:
    embedding_model: str
    dimensions: int
    terms_version: int
    size: int
    """How many passages the book has."""
    vocabulary: Mapping[str, int]
    """For each term, how many passages hold it."""
    pages: list[Page]
    title: str
    site_url: str
    fingerprint: str
    """A hash of all the passages."""
    built_at: float
    # Format 1 has none of the rest.
    headings: list[str] = field(default_factory=list)
    """The stems of all titles and headings."""
    language_code: str = ""
    contents: list[dict[str, Any]] = field(default_factory=list)
    """The outline that came with the book, as JSON."""
    knows_roles: bool = False
    uploaded: bool = False
    all_files: bool = False
    # Format 2 has none of the rest.
    solution_terms: list[str] = field(default_factory=list)
    """The terms that only solutions hold."""
    solutions: dict[str, list[str]] = field(default_factory=dict)
    """For each exercise that has a solution, the ids of that solution's passages."""
    upload_edition: str = ""

    def to_json(self) -> str:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return json.dumps({"format": FORMAT, **fields}, default=asdict)

    @classmethod
    def from_json(cls, text: str, place: str) -> Self:
        fields = json.loads(text)
        check_format(fields.pop("format"), place)
        return cls(**fields | {"pages": [Page(**page) for page in fields["pages"]]})

    @property
    def language(self) -> Language:
        return language(self.language_code)

    @cached_property
    def without_solutions(self) -> Self:
        """What a reader may know of the book while its solutions are hidden."""
        files = {page.file_path for page in self.pages if page.is_solution and not page.version}
        terms = set(self.solution_terms)
        return replace(
            self,
            pages=[page for page in self.pages if not page.is_solution],
            contents=[MessageToDict(entry) for entry in _without(files, self.outline)],
            vocabulary={term: n for term, n in self.vocabulary.items() if term not in terms},
        )

    @cached_property
    def heading_stems(self) -> frozenset[str]:
        return frozenset(self.headings)

    @cached_property
    def outline(self) -> list[OutlineEntry]:
        """The book's table of contents or, if it came with none, its pages in order."""
        return [ParseDict(entry, OutlineEntry()) for entry in self.contents] or [
            OutlineEntry(title=page.title, url=page.url, file_path=page.file_path)
            for page in self.pages
            if not page.version
        ]

    @cached_property
    def pages_by_file(self) -> dict[tuple[str, str], Page]:
        """By file and version."""
        return {(page.file_path, page.version): page for page in self.pages}

    @cached_property
    def versions(self) -> set[str]:
        return {page.version for page in self.pages}

    @cached_property
    def modules(self) -> list[str]:
        return sorted({page.module_id for page in self.pages} - {""})

    @cached_property
    def _pages_by_name(self) -> tuple[dict[str, Page], dict[str, Page]]:
        """By exact name and by plain name. Where pages share a name, the latest version wins."""
        exact: dict[str, Page] = {}
        plain: dict[str, Page] = {}
        for latest in (True, False):
            for key in ("url", "file_path", "chapter_id"):
                for page in self.pages:
                    if (page.version == "") == latest:
                        name = getattr(page, key)
                        exact.setdefault(name, page)
                        plain.setdefault(_plain(unquote(name)), page)
        return exact, plain

    @cached_property
    def _modules_by_name(self) -> dict[str, str]:
        folders = {p.file_path.partition("/")[0]: p.module_id for p in self.pages if p.module_id}
        names = folders | {module: module for module in self.modules}
        return (
            {_plain(name): module for name, module in names.items()} | names | {"all": "", "": ""}
        )

    def find_page(self, name: str) -> Page | None:
        """The page with this chapter id, path or URL, however it is spelt."""
        exact, plain = self._pages_by_name
        name = name.strip()
        if name in exact:
            return exact[name]
        try:
            address = urlsplit(name)
        except ValueError:
            return None
        if not (address.path or address.netloc):
            return None
        path = _plain(unquote(address.path))
        # A file may be named from the site's root, and not from the pages' folder.
        return exact.get(address.path) or plain.get(path) or plain.get(path.removeprefix("docs/"))

    def find_module(self, name: str) -> str:
        """The id of the module with this id or folder; "" for "" or `all`."""
        for spelling in (name, _plain(name.strip())):
            if spelling in self._modules_by_name:
                return self._modules_by_name[spelling]
        known = ", ".join(["all", *self.modules])
        raise InvalidInputError(f"the book has no module {name[:80]!r}; use one of: {known}")
