"""Keeping what is excluded, or looks private, out of one reading of a book."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from bookside_book.document.blocks import Block, blocks_of
from bookside_book.document.roles import mark_roles
from bookside_book.document.tree import HEADINGS, Element, one_line
from bookside_book.formats.front_matter import split_front_matter
from bookside_book.formats.markdown import parse_markdown
from bookside_book.formats.registry import FORMATS
from bookside_book.model import Memory, NotAPage, PageError, PrivateFile
from bookside_book.privacy.judging import judge
from bookside_book.privacy.memory import Recognizer
from bookside_book.privacy.shapes import blocks
from bookside_book.privacy.unpublished import why_unpublished
from bookside_book.sites.archives import Archives
from bookside_book.sites.generators import goes_by_dates
from bookside_book.sites.inventory import EXCLUDED, Exclusions, kind_of
from bookside_book.sites.renderings import stem
from bookside_book.sites.site import Page, PageFile, title_in

_BLOCKS = HEADINGS | {"p", "li", "pre", "table"}


class HeldBack(Exception):
    """A page is kept from readers until an `--include` names it."""


class Screening:
    def __init__(
        self,
        root: Path | None,
        exclusions: Exclusions,
        loose: Collection[Path],
        archives: Archives,
        memory: Memory,
    ) -> None:
        """`root` is None for a site that was fetched. Only `loose` files are judged private."""
        self._top, self._archives = root and (root if root.is_dir() else root.parent), archives
        self._folder = root if root and root.is_dir() else None
        self._exclusions, self._loose = exclusions, loose
        self._is_scheduled = bool(self._folder and goes_by_dates(self._folder))
        self._recognizer = Recognizer(memory, self._folder)
        self._excluded: set[Path] = set()
        self._held: set[str] = set()
        """The paths of those that a new name might publish."""
        self.private: list[PrivateFile] = []
        self.withheld: dict[Path, str] = {}
        """The `file_path` of each page that was excluded or held back."""
        self.private_parts: dict[str, PrivateFile] = {}
        """Those that a page would include."""

    def check_included(self, file: PageFile, *names: str) -> None:
        if self._exclusions.match(file.path, *names):
            self.withheld[file.file] = file.path
            self._excluded.add(file.file)
            raise NotAPage(EXCLUDED)

    def screen(self, file: PageFile, name: str, page: Page, included: Mapping[Path, str]) -> None:
        """Marks the page's exercises and solutions. Raises HeldBack if it is not for readers."""
        reason, is_solution = self._judge(file.file, name, page)
        if file.format != "LaTeX":  # Its reader does that.
            self._mark_included_solutions(page.tree, included)
        mark_roles(page.tree, one_line(page.title) or file.listed_as, is_solution=is_solution)
        if not reason and file.file in self._loose and _is_all_solution(page.tree):
            reason = "all its text is solutions"
        is_included = self._exclusions.includes(name, file.path, page.url_path)
        if is_included and self._recognizer.is_replaced(name, page.tree) and reason:
            reason, is_included = f"{reason}, and its text was replaced after --include", False
        if moved := self._recognizer.why_moved(name, file.file):
            reason = reason or moved
        if reason:
            self.private.append(PrivateFile(name, reason, is_included))
            if not is_included:
                self.withheld[file.file] = file.path
                # A mark in the file moves with it, and a date that it gives will come.
                if not self._why_marked(file.file, name, page):
                    self._held.add(name)
                raise HeldBack

    def is_moved(self, path: str, file: Path) -> bool:
        """For a file that is served and not read."""
        return bool(self._recognizer.why_moved(path, file)) and not self._exclusions.includes(path)

    def memory(self, found: Mapping[str, Path], published: Collection[str]) -> Memory:
        """`found` is every file under BOOK. A held file's other formats count as held too."""
        stems = set(map(stem, self._held))
        withheld = {
            path: file
            for path, file in found.items()
            if kind_of(path)
            if stem(path) in stems or file in self._excluded or self._exclusions.match(path)
        }
        for path, holder in self._recognizer.holders(withheld).items():
            if holder.is_dir() and self._exclusions.match(f"{path}/"):
                withheld[path] = holder
        return self._recognizer.after(withheld, {p: found[p] for p in published if p in found})

    def _why_marked(self, file: Path, name: str, page: Page) -> str:
        return self._archives.why_held(file) or why_unpublished(
            page.front_matter, name, is_scheduled=self._is_scheduled
        )

    def _judge(self, file: Path, name: str, page: Page) -> tuple[str, bool]:
        """Why it is private, if it is, and whether it is a file of solutions."""
        reason = self._why_marked(file, name, page)
        if not (verdict := judge(name, page.title, page.tree)):
            return reason, False
        is_loose = file in self._loose
        # A site's page called "Solutions" is not taken from its readers on a doubt.
        is_solution = verdict.kind == "solutions" and (verdict.is_sure or is_loose)
        return reason or (verdict.reason if is_loose else ""), is_solution

    def _names(self, file: Path) -> list[str]:
        """Its path under BOOK, as it was reached and with links followed."""
        if not self._top or (name := self._archives.name(file.resolve())):
            return [name if self._top else file.name]
        pairs = [(file, self._top), (file.resolve(), self._top.resolve())]
        return [Path(os.path.relpath(*pair)).as_posix() for pair in pairs]

    def why_withheld(self, file: Path, text: str) -> str:
        """For a file that a page includes."""
        names = self._names(file)
        if self._exclusions.match(*names):
            return f"it is {EXCLUDED}"
        reason, _ = self._judge(Path(os.path.normpath(file)), names[0], _as_page(file, text))
        if moved := self._recognizer.why_moved(names[0], file):
            reason = reason or moved
        is_included = self._exclusions.includes(*names)
        if reason:
            self.private_parts[names[0]] = PrivateFile(names[0], reason, is_included)
        return f"it is held back, since {reason}" if reason and not is_included else ""

    def is_solution(self, file: Path, text: str) -> bool:
        """For a file that a page includes."""
        page = _as_page(file, text)
        return self._judge(Path(os.path.normpath(file)), self._names(file)[0], page)[1]

    def _mark_included_solutions(self, tree: Element, included: Mapping[Path, str]) -> None:
        """A file of solutions is one inside another page too."""
        for file, text in included.items():
            if self.is_solution(file, text):
                own = {_squeezed(block) for _, block in blocks(_as_page(file, text).tree)}
                whole = _squeezed(text)
                for element in tree.descendants():
                    if element.tag in _BLOCKS and (shown := _squeezed(element.text())):
                        is_listed = element.tag == "pre" and (shown in whole or whole in shown)
                        if shown in own or is_listed:
                            element.attrs["role"] = "solution"

    def withheld_files(self) -> frozenset[Path]:
        found = self._exclusions.files_in(self._folder) if self._folder else {}
        excluded = (file for path, file in found.items() if self._exclusions.match(path))
        return frozenset([*self.withheld, *excluded])

    def withheld_among(self, indexed: Mapping[str, str], pages_dir: Path) -> tuple[str, ...]:
        """An excluded page may not have been seen, as when only excluded pages link to it."""
        seen = set(self.withheld.values())
        return tuple(
            path
            for path, url in indexed.items()
            if path in seen
            or self._exclusions.match(path, unquote(url), self._names(pages_dir / path)[0])
        )


def _is_all_solution(tree: Element) -> bool:
    if not any(element.attrs.get("role") == "solution" for element in tree.descendants()):
        return False
    return {b.role for b in blocks_of(tree.children) if isinstance(b, Block)} == {"solution"}


@lru_cache(maxsize=1)
def _as_page(file: Path, text: str) -> Page:
    if kind_of(file.name) == "LaTeX":
        with suppress(PageError):
            document = FORMATS[".tex"].parse(text.encode(), lambda _: None)
            return Page("", document.tree, document.title)
    if kind_of(file.name) == "Markdown":
        with suppress(PageError, RecursionError):
            marks, body = split_front_matter(text, lambda _: None)
            return Page("", parse_markdown(body), title_in(marks), front_matter=marks)
    return Page("", Element("div", [Element("pre", [text])]))


def _squeezed(text: str) -> str:
    return "".join(text.split())
