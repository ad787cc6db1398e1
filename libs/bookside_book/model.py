"""What reading a book gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

from bookside_book.document.blocks import Definition
from bookside_book.document.tree import Element


class BookError(Exception):
    """The book cannot be read. The message is one line: the cause and the next step."""


class PageError(Exception):
    """One page cannot be read. It is skipped with a warning, and the rest of the book is served."""


class NotAPage(Exception):
    """A file is rightly left out, as a redirect is. The message says what it is."""


class Role(IntEnum):
    """What a passage is for. The numbers are those of `bookside.v1.Role`."""

    EXPLANATION = 1
    CODE = 2
    OUTPUT = 3
    EXERCISE = 4
    SOLUTION = 5
    CAPTION = 6
    OBJECTIVES = 7
    SUMMARY = 8
    GLOSSARY = 9
    WORKED_EXAMPLE = 10


@dataclass(frozen=True)
class Exercise:
    """As `bookside.v1.Exercise`. An exercise has the prompt and options, its solution the key."""

    id: str
    prompt: str = ""
    options: tuple[str, ...] = ()
    key: int | None = None


@dataclass(frozen=True)
class Rule:
    """An `--exclude` or an `--include`."""

    glob: str
    include: bool = False
    is_stored: bool = False
    """An earlier command gave it, so it is no slip if it matches nothing now."""

    @property
    def flag(self) -> str:
        return "--include" if self.include else "--exclude"


@dataclass(frozen=True)
class KeptOut:
    """As `bookside.v1.KeptOut`."""

    content: str
    path: str
    is_moved: bool = False


@dataclass(frozen=True)
class Memory:
    """What one reading tells the next, as the fields of `bookside.v1.ReadingSettings`."""

    kept_out: tuple[KeptOut, ...] = ()
    included: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Passage:
    """A part of one section, small enough for the embedding model to read whole."""

    id: str
    """A UUID, unique in the book, that edits to other sections leave alone."""
    chunk_id: str
    title: str
    section_title: str
    url: str
    chapter_id: str
    module_id: str
    file_path: str
    """Relative to the pages' folder."""
    content: str
    """Markdown as the reader sees it, without the section's own heading."""
    trail: tuple[str, ...]
    """The page's title, then the headings down to this section, as plain text."""
    search_text: str
    """What the models read: the trail on one line, then the content without markup."""
    position: int
    """Order within the page, from 0."""
    version: str
    """Empty for the latest or only version, else the version's name."""
    starts_in_listing: bool = False
    """Its first block is code that the passage before it began."""
    ends_in_listing: bool = False
    """Its last block is code that the next passage goes on with."""
    role: Role = Role.EXPLANATION
    exercise: Exercise | None = None
    definitions: tuple[Definition, ...] = ()


@dataclass(frozen=True)
class OutlineEntry:
    """A page, or a group of pages, as the book's table of contents lists it."""

    title: str
    url: str = ""
    """Empty for a group that has no page of its own, as is `file_path`."""
    file_path: str = ""
    number: str = ""
    """As the book shows it, such as `4`, `4.2` or `B`."""
    children: tuple["OutlineEntry", ...] = ()


@dataclass(frozen=True)
class Skipped:
    """The files of one kind that were left out for one reason."""

    kind: str
    reason: str
    files: tuple[str, ...]


@dataclass(frozen=True)
class PrivateFile:
    """A file that looks as if it were not meant for readers."""

    path: str
    """Under BOOK."""
    reason: str
    is_included: bool
    """Whether an `--include` publishes it all the same. If not, it is held back."""


class NoPagesError(BookError):
    """Every file was held back or skipped."""

    def __init__(
        self, message: str, private: tuple[PrivateFile, ...], skipped: tuple[Skipped, ...]
    ) -> None:
        super().__init__(message)
        self.private, self.skipped = private, skipped


@dataclass(frozen=True)
class Summary:
    """What an ingest tells its author."""

    kind: str
    """What BOOK was taken for, such as "a built site (Hugo)"."""
    pages: int
    formats: Mapping[str, int]
    """How many of the pages are in each format."""
    skipped: tuple[Skipped, ...]
    private: tuple[PrivateFile, ...]
    files: Mapping[str, str]
    """The path under BOOK of each page of the latest version, by its `file_path`."""
    parts: tuple[str, ...]
    """The other files that readers get: those that a page includes, and transcripts' recordings."""
    is_folder: bool
    """Whether it is a folder of files, whose author may not know all that it holds."""
    sample_url: str
    exercises: int
    solutions: int


@dataclass(frozen=True)
class ShownPage:
    """A page that was indexed, for a caller that shows it to readers."""

    file: Path | None
    """None if it was fetched."""
    url_path: str
    """Not percent-encoded."""
    format: str
    title: str
    tree: Element
    """Each block of an exercise or a solution has that `role`."""
    recording: Path | None = None
    """What `url_path` opens, if the page is its transcript."""


@dataclass(frozen=True)
class Book:
    passages: tuple[Passage, ...]
    warnings: tuple[str, ...]
    site_url: str
    """The site's origin, or empty if unknown."""
    pages_dir: Path
    title: str
    """Empty if unknown."""
    language: str
    """A tag such as `de` or `pt-BR`; empty if the book does not give one."""
    outline: tuple[OutlineEntry, ...]
    base: str
    """The path under which the site is published. It starts and ends with `/`."""
    built: bool
    """Whether BOOK is a built site's folder."""
    served: Mapping[str, Path]
    """All that may be given out, by its address's path, not percent-encoded."""
    withheld_files: frozenset[Path]
    """The files under BOOK that are excluded or held back."""
    withheld_pages: tuple[str, ...]
    """Those of the pages indexed before that are now excluded or held back, by `file_path`."""
    memory: Memory
    summary: Summary
