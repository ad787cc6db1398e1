"""Reading a whole book: deciding what it is, then page by page into passages."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from bookside_book.chunking.exercises import with_exercises
from bookside_book.chunking.passages import PassageMaker
from bookside_book.document.notes import place_notes
from bookside_book.document.sections import Section, sections_of
from bookside_book.document.tree import one_line
from bookside_book.formats.html.page import check_selector
from bookside_book.model import (
    Book,
    BookError,
    Memory,
    NoPagesError,
    NotAPage,
    OutlineEntry,
    PageError,
    Passage,
    Role,
    Rule,
    ShownPage,
    Summary,
)
from bookside_book.privacy.memory import MOVED
from bookside_book.privacy.screening import HeldBack, Screening
from bookside_book.sites.choose import Chooser
from bookside_book.sites.files import SourceFile
from bookside_book.sites.folder import Folder
from bookside_book.sites.inventory import Exclusions, Skips, kind_of
from bookside_book.sites.outline import by_heading, completed
from bookside_book.sites.site import Flags, Page, PageFile, Site, address
from bookside_book.sites.with_documents import WithDocuments

MIN_TOKENS = 16
LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(?:-[A-Za-z0-9]{1,8})*")


def read_book(
    root: Path | str,
    *,
    count_tokens: Callable[[str], int],
    max_tokens: int = 200,
    overlap: int = 0,
    site_url: str | None = None,
    base_url: str | None = None,
    rules: Sequence[Rule] = (),
    language: str | None = None,
    selector: str | None = None,
    page_url: str | None = None,
    all_files: bool = False,
    folder_title: str | None = None,
    indexed: Mapping[str, str] | None = None,
    memory: Memory | None = None,
    data_dir: Path | None = None,
    progress: Callable[[int, int], None] | None = None,
    on_page: Callable[[ShownPage], None] | None = None,
    on_held: Callable[[str, list[Passage]], None] | None = None,
) -> Book:
    """Reads a site's source, a built site, a folder of files, one file or an `http(s)` address.

    `count_tokens` must add up over pieces separated by white space. No passage's `search_text` has
    more than `max_tokens`; up to `overlap` of them repeat the end of the passage before it in the
    same section. A page that cannot be read is skipped with a warning.

    `indexed` has the address of each page that the index holds, by `file_path`. `data_dir` is never
    read as content, and fetched pages are kept there. `language` chooses among a built site's
    translations. `progress` is told the pages done and known. `memory` is the last reading's.
    `on_held` is given the path and text of each file that is held back, which the book never has.
    """
    if max_tokens < MIN_TOKENS:
        raise BookError(
            f"passages of {max_tokens} tokens are too small; allow at least {MIN_TOKENS}"
        )
    if selector:
        check_selector(selector)
    flags = Flags.of(
        site_url,
        base_url,
        language=language,
        selector=selector,
        page_url=page_url,
        all_files=all_files,
        folder_title=folder_title,
    )
    warnings: list[str] = []
    chooser = Chooser(flags, Exclusions(rules, data_dir), Skips(), warnings.append)
    report = progress or (lambda done, known: None)

    def show_held(name: str, file: PageFile, page: Page) -> None:
        if on_held:
            own = PassageMaker(count_tokens, max_tokens, overlap)
            # It stays held back, however little of it can be shown.
            with suppress(PageError, RecursionError):
                sections = sections_of(
                    page.tree, title=one_line(page.title), fallback_title=file.listed_as
                )
                on_held(name, list(own.passages(file, page.url_path, sections)))

    with ExitStack() as stack:
        if isinstance(root, str) and re.match("https?://", root, re.I):
            from bookside_book.sites.crawl import fetched_site

            site = stack.enter_context(fetched_site(root, chooser, data_dir, report))
            reader = _Reader(site, None, chooser, on_page, show_held, Memory())
        else:
            folder = chooser.opened(Path(root))
            site = chooser.site(folder)
            reader = _Reader(site, folder, chooser, on_page, show_held, memory or Memory())
        cutter = PassageMaker(lru_cache(maxsize=4096)(count_tokens), max_tokens, overlap)
        for page in reader.pages(report):
            reader.keep(page, list(cutter.passages(page.file, page.url_path, page.sections)))
        reader.passages = list(with_exercises(reader.passages, cutter.tasks))
        reader.account()
        _check_enough(reader, str(root), warnings)
        book = reader.book(indexed or {})
    warnings += [f"{rule.flag} {rule.glob!r} matches nothing" for rule in chooser.exclusions.unused]
    return replace(book, warnings=tuple(dict.fromkeys(warnings)))


class _Read(NamedTuple):
    file: PageFile
    url_path: str
    language: str
    sections: list[Section]


@dataclass
class _Reader:
    site: Site
    root: Path | None
    """None for a site that was fetched."""
    chooser: Chooser
    on_page: Callable[[ShownPage], None] | None
    on_held: Callable[[str, PageFile, Page], None]
    memory: Memory
    passages: list[Passage] = field(default_factory=list)
    entries: dict[str, OutlineEntry] = field(default_factory=dict)
    formats: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    indexed: dict[str, Path] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)
    parts: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        chooser = self.chooser
        self.screening = Screening(
            self.root, chooser.exclusions, chooser.loose, chooser.archives, self.memory
        )

    def name(self, file: PageFile) -> str:
        """Its path under BOOK."""
        return self.path_of(file.file) if self.root and self.root.is_dir() else file.path

    def path_of(self, file: Path) -> str:
        if name := self.chooser.archives.name(file):
            return name
        root = self.root if self.root and self.root.is_dir() else self.site.pages_dir
        return Path(os.path.relpath(file, root)).as_posix()

    def account(self) -> None:
        """Sees to it that each file under BOOK is read, held back or skipped, and only one."""
        known, private = self.seen | self.chooser.skips.seen, self.screening.private
        private += [f for path, f in self.screening.private_parts.items() if path not in known]
        self.parts = {path: None for path in self.parts if path not in known}
        if self.root and self.root.is_dir():
            used = {*self.seen, *self.parts, *(file.path for file in private)}
            self.chooser.skip_the_rest(self.root, self.site, used)

    def pages(self, progress: Callable[[int, int], None]) -> Iterator[_Read]:
        files = list(self.site.files())
        for done, file in enumerate(files, 1):
            name = self.name(file)
            self.seen.add(name)
            notes: list[str] = []
            try:
                yield self.read(file, name, notes.append)
            except HeldBack:
                notes = []
            except NotAPage as reason:
                self.chooser.skips.add(name, str(reason), kind=file.format)
            except (PageError, RecursionError) as error:
                cause = (
                    str(error)
                    if isinstance(error, PageError)
                    else "it nests too deeply (flatten it)"
                )
                notes = [f"{cause}; the page is skipped"]
                self.chooser.skips.add(name, cause, kind=file.format, is_loss=True)
            for note in notes:
                self.chooser.warn(f"{name.encode(errors='replace').decode()}: {note}")
            progress(done, len(files))

    def read(self, file: PageFile, name: str, warn: Callable[[str], None]) -> _Read:
        self.screening.check_included(file, name)
        if not file.path.isprintable() and re.search("[\ud800-\udfff]", file.path):
            raise PageError("its name is not UTF-8 (rename it)")
        folders = self.chooser.archives.folders(file.file) or self.site.folders
        screening = self.screening
        source = SourceFile(file.file, folders, warn, screening.why_withheld, screening.is_solution)
        page = self.site.read(file, source)
        self.screening.check_included(file, name, page.url_path)
        if first := self.indexed.get(page.url_path):
            if isinstance(self.site, Folder):
                page = replace(page, url_path=self.site.file_address(file))
                self.screening.check_included(file, name, page.url_path)
            else:
                warn(f"{self.path_of(first)} has its address too, so links open only one of them")
        title = one_line(page.title)
        place_notes(page.tree)
        try:
            self.screening.screen(file, name, page, source.included)
        except HeldBack:
            self.on_held(name, file, page)
            raise
        sections = sections_of(page.tree, title=title, fallback_title=file.listed_as)
        if not sections:
            raise NotAPage("no text")
        if self.on_page:
            local, title = file.file if self.root else None, sections[0].trail[0]
            self.on_page(
                ShownPage(local, page.url_path, file.format, title, page.tree, page.recording)
            )
        for part in (*source.included, *filter(None, [page.recording])):
            self.parts[self.path_of(part)] = None
        versioned = replace(file, version=file.version or page.version)
        return _Read(versioned, page.url_path, page.language, sections)

    def keep(self, page: _Read, passages: list[Passage]) -> None:
        if not passages:
            self.chooser.skips.add(self.name(page.file), "no text", kind=page.file.format)
            return
        self.passages += passages
        self.formats[page.file.format] += 1
        self.languages[page.language] += 1
        self.indexed[page.url_path] = page.file.file
        if not page.file.version:
            url = address(page.url_path, "")
            self.names[page.file.path] = self.name(page.file)
            self.entries[page.file.path] = OutlineEntry(passages[0].title, url, page.file.path)

    def language(self) -> str:
        """The site's, or else most pages'. "English" or an unfilled template's text is none."""
        given = [self.site.language, *(tag for tag, _ in self.languages.most_common())]
        tags = (tag.strip().replace("_", "-") for tag in given)
        return next(filter(LANGUAGE_TAG.fullmatch, tags), "")

    def book(self, indexed: Mapping[str, str]) -> Book:
        site, title = self.site, one_line(self.site.title)
        listed = site.outline(list(self.entries))
        if self.formats.total() == 1 and (not self.root or self.root.is_file()):
            listed, title = by_heading(self.passages) or listed, self.passages[0].title
        runs = groupby(self.passages, lambda p: (p.file_path, p.role, p.exercise))
        sample = next(
            (p for p in self.passages[len(self.passages) // 2 :] if "#" in p.url), self.passages[0]
        )
        summary = Summary(
            kind=site.kind,
            pages=self.formats.total(),
            formats=dict(self.formats.most_common()),
            skipped=self.chooser.skips.listed(),
            private=tuple(self.screening.private),
            files=self.names,
            parts=tuple(self.parts),
            is_folder=bool(self.chooser.loose),
            sample_url=site.origin + sample.url,
            exercises=len({p.exercise.id for p in self.passages if p.exercise}),
            solutions=sum(role is Role.SOLUTION for (_, role, _), _ in runs),
        )
        return Book(
            passages=tuple(self.passages),
            warnings=(),
            site_url=site.origin,
            pages_dir=site.pages_dir,
            title=title,
            language=self.language(),
            outline=completed(listed, self.entries),
            base=site.base,
            built=bool(self.root) and isinstance(site, WithDocuments),
            served=self.served(),
            withheld_files=self.screening.withheld_files(),
            withheld_pages=self.screening.withheld_among(indexed, site.pages_dir),
            memory=self.next_memory(),
            summary=summary,
        )

    def next_memory(self) -> Memory:
        if not (self.root and self.root.is_dir()):
            return self.memory
        published = {*map(self.path_of, self.indexed.values()), *self.parts}
        return self.screening.memory(self.chooser.all_files(self.root), published)

    def served(self) -> dict[str, Path]:
        if not self.root or self.root.is_file():
            return self.indexed if self.root else {}
        site, exclusions, files = self.site, self.chooser.exclusions, dict(self.indexed)
        if isinstance(site, WithDocuments):
            found, indexed = exclusions.files_in(self.root), set(files.values())
            for path, file in list(found.items()):
                # A page that was not indexed has not been checked by its address.
                name = path if file in indexed else path.removesuffix(".html")
                if exclusions.match(path, site.base + path, site.base + name):
                    self.screening.withheld.setdefault(file, path)
                elif file not in indexed and kind_of(path) and self.screening.is_moved(path, file):
                    if file not in self.screening.withheld:
                        self.chooser.warn(f"{path} is not served until an --include: {MOVED}")
                    self.screening.withheld.setdefault(file, path)
                if file in self.screening.withheld:
                    del found[path]
            for path in site.public(found):
                files.setdefault(site.base + path, found[path])
        return {
            url: file
            for url, file in files.items()
            if self.chooser.archives.name(file) or exclusions.servable(self.root, file)
        }


def _check_enough(reader: _Reader, book: str, warnings: list[str]) -> None:
    skips, pages = reader.chooser.skips, reader.formats.total()
    if not pages:
        causes = warnings[-1:] or [f"{s.files[0]}: {s.reason}" for s in skips.listed()[:1]]
        if held := tuple(reader.screening.private):
            raise NoPagesError(
                f"{book}: every file with text is held back ({held[0].path}: {held[0].reason});"
                " publish those that are for readers with --include, or give another folder",
                held,
                skips.listed(),
            )
        detail = f" ({causes[0]})" if causes else ""
        raise NoPagesError(
            f"{book}: no pages with text{detail};"
            " give the folder that holds the book's site or pages",
            held,
            skips.listed(),
        )
    if skips.lost.total() > pages:
        reason, count = skips.lost.most_common(1)[0]
        warnings.append(
            f"only {pages:,} of the {pages + skips.lost.total():,} files that look like content"
            f" were read; for {count:,} the reason is: {reason}"
        )
