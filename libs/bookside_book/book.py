"""Reading a whole book: choosing its generator, then page by page into passages."""

import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath

from bookside_book.chunking.packing import pack
from bookside_book.document.blocks import paragraph
from bookside_book.document.notes import place_notes
from bookside_book.document.roles import mark_roles
from bookside_book.document.sections import sections_of, trail_line
from bookside_book.document.tree import one_line
from bookside_book.model import Book, BookError, OutlineEntry, PageError, Passage
from bookside_book.sites import docusaurus_config, mdbook, mkdocs
from bookside_book.sites.docusaurus import Docusaurus
from bookside_book.sites.files import SourceFile
from bookside_book.sites.outline import completed
from bookside_book.sites.site import Flags, Page, PageFile, Site, address

MIN_TOKENS = 16
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_DNS, "passage.bookside")
_CONFIG_NAMES = (*docusaurus_config.CONFIG_NAMES, *mkdocs.CONFIG_NAMES, "book.toml")


def read_book(
    root: Path,
    *,
    count_tokens: Callable[[str], int],
    max_tokens: int = 200,
    overlap: int = 0,
    site_url: str | None = None,
    base_url: str | None = None,
) -> Book:
    """Reads a site's root, or any folder of Markdown.

    `count_tokens` must add up over pieces separated by white space. No passage's `search_text` has
    more than `max_tokens`; up to `overlap` of them repeat the end of the passage before it in the
    same section. A page that cannot be read is skipped with a warning.
    """
    if max_tokens < MIN_TOKENS:
        raise BookError(
            f"passages of {max_tokens} tokens are too small; allow at least {MIN_TOKENS}"
        )
    if not root.is_dir():
        cause = "it is a file" if root.exists() else "no such folder"
        raise BookError(f"{root}: {cause}; give the folder that holds the book's site or pages")
    warnings: list[str] = []
    site = _open_site(root, Flags.of(site_url, base_url), warnings.append)
    cutter = _Cutter(lru_cache(maxsize=4096)(count_tokens), max_tokens, overlap)
    passages: list[Passage] = []
    pages: dict[str, OutlineEntry] = {}
    for file in site.files():
        notes: list[str] = []
        try:
            if not file.path.isprintable() and re.search("[\ud800-\udfff]", file.path):
                raise PageError("its name is not UTF-8 (rename it)")
            if page := site.read(file, SourceFile(file.file, site.folders, notes.append)):
                cut = list(cutter.passages(file, page))
                passages += cut
                if cut and not file.version:
                    url = address(page.url_path, "")
                    pages[file.path] = OutlineEntry(cut[0].title, url, file.path)
        except PageError as error:
            notes = [f"{error}; the page is skipped"]
        except RecursionError:
            notes = ["its JSX nests too deeply (flatten it); the page is skipped"]
        name = file.file.relative_to(root) if file.file.is_relative_to(root) else file.file
        shown = name.as_posix().encode(errors="replace").decode()
        warnings += [f"{shown}: {note}" for note in notes]
    if not passages:
        detail = f" ({warnings[-1]})" if warnings else ""
        raise BookError(
            f"{site.pages_dir}: no Markdown pages with text{detail};"
            " give the folder that holds the book's site or pages"
        )
    return Book(
        tuple(passages),
        tuple(dict.fromkeys(warnings)),
        site.origin,
        site.pages_dir,
        one_line(site.title),
        one_line(site.language).replace("_", "-"),
        completed(site.outline(list(pages)), pages),
    )


def _open_site(root: Path, flags: Flags, warn: Callable[[str], None]) -> Site:
    def first(folder: Path, names: tuple[str, ...]) -> Path | None:
        return next((folder / name for name in names if (folder / name).is_file()), None)

    if file := first(root, docusaurus_config.CONFIG_NAMES):
        return Docusaurus(root, docusaurus_config.read_site_config(file, flags, warn))
    if file := first(root, mkdocs.CONFIG_NAMES):
        return mkdocs.MkDocs(file, flags, warn)
    if first(root, mdbook.CONFIG_NAMES):
        return mdbook.MdBook(root, flags)
    for folder in (root.resolve().parent, root / "docs", root / "website"):
        if file := first(folder, _CONFIG_NAMES):
            warn(f"{file} is not read; if this is that site, give {folder} to get its addresses")
    return Docusaurus(root, docusaurus_config.default_config(root, flags))


@dataclass
class _Cutter:
    count_tokens: Callable[[str], int]
    max_tokens: int
    overlap: int
    in_chapter: Counter[str] = field(default_factory=Counter)

    def passages(self, file: PageFile, page: Page) -> Iterator[Passage]:
        chapter_id, module_id = _chapter_and_module(PurePosixPath(file.path))
        title = one_line(page.title)
        place_notes(page.tree)
        mark_roles(page.tree, title or file.listed_as)
        seen: Counter[tuple[str, ...]] = Counter()
        position = 0
        for section in sections_of(page.tree, title=title, fallback_title=file.listed_as):
            line = trail_line(section.trail, self.count_tokens, self.max_tokens // 3)
            if not line.endswith(section.trail[-1]):
                for block in paragraph([section.trail[-1]]):
                    block.role, block.page = section.role, section.blocks[0].page
                    section.blocks.insert(0, block)
            room = self.max_tokens - self.count_tokens(line)
            headings = section.trail[1:]
            for text in pack(
                section.blocks, count_tokens=self.count_tokens, room=room, overlap=self.overlap
            ):
                if not text.plain.strip():
                    continue
                key = "\n".join([file.version, file.path, *headings, str(seen[headings])])
                yield Passage(
                    id=str(uuid.uuid5(_NAMESPACE, key)),
                    chunk_id=f"{chapter_id}_{self.in_chapter[chapter_id]:03}",
                    title=section.trail[0],
                    section_title=section.trail[-1],
                    url=address(
                        page.url_path, f"page={text.page}" if text.page else section.anchor
                    ),
                    chapter_id=chapter_id,
                    module_id=module_id,
                    file_path=file.path,
                    content=text.markdown,
                    trail=section.trail,
                    search_text=f"{line}\n{text.plain}",
                    position=position,
                    version=file.version,
                    starts_in_listing=text.starts_in_listing,
                    ends_in_listing=text.ends_in_listing,
                    role=text.role,
                )
                seen[headings] += 1
                self.in_chapter[chapter_id] += 1
                position += 1


def _chapter_and_module(path: PurePosixPath) -> tuple[str, str]:
    chapter = re.match(r"chapter-\d+", path.stem, re.I)
    folder = path.parts[0] if len(path.parts) > 1 else ""
    module = re.match(r"module-\d+", folder, re.I)
    return str(path.with_name(chapter[0] if chapter else path.stem)), module[
        0
    ] if module else folder
