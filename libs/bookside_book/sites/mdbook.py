"""mdBook: its config and summary, its includes, and its addresses and anchors."""

import posixpath
import re
import tomllib
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import regex
from pyromark import Options

from bookside_book.document.tree import Element
from bookside_book.formats.front_matter import split_front_matter
from bookside_book.formats.markdown import COMMON, parse_markdown
from bookside_book.formats.maths import with_dollar_maths
from bookside_book.formats.nodes import Repeats
from bookside_book.model import BookError, OutlineEntry, PageError
from bookside_book.sites.files import SourceFile, read_config
from bookside_book.sites.site import (
    Flags,
    Page,
    PageFile,
    beside,
    place_pictures,
    split_url,
    title_in,
)

CONFIG_NAMES = ("book.toml", "src/SUMMARY.md")
_DIRECTIVE = re.compile(
    r"(\\?)\{\{\s*#(include|rustdoc_include|playground|title)\s+([^{}\s][^{}\n]*)\}\}"
)
_NOT_IN_SLUG = regex.compile(r"[^\p{Alphabetic}\p{N}_-]")
_ANCHOR_MARK = re.compile(r"ANCHOR(_END)?:\s*([\w-]+)")


class MdBook:
    kind = "an mdBook source"

    def __init__(self, root: Path, flags: Flags) -> None:
        config = _load(root / "book.toml")
        book, html = _table(config, "book"), _table(_table(config, "output"), "html")
        origin, base = split_url(str(html.get("site-url", "")))
        if not origin and html.get("cname"):
            origin = f"https://{html['cname']}"
        self.title = str(book.get("title", ""))
        self.language = str(book.get("language", ""))
        self.origin, self.base = flags.origin or origin, flags.base or base
        self.pages_dir = root / str(book.get("src", "src"))
        self.folders: tuple[Path, ...] = (root.resolve(), self.pages_dir.resolve())
        self.options = COMMON | Options.ENABLE_HEADING_ATTRIBUTES | Options.ENABLE_DEFINITION_LIST
        self.shows_numbers = not html.get("no-section-label")
        self.has_mathjax = bool(html.get("mathjax-support"))
        self.hidden_prefixes = _table(_table(html, "code"), "hidelines")
        self.smart = bool(html.get("smart-punctuation", html.get("curly-quotes", True)))

    def files(self) -> Iterator[PageFile]:
        summary = self.pages_dir / "SUMMARY.md"
        try:
            self._summary = parse_markdown(read_config(summary))
        except PageError as error:
            raise BookError(f"{summary}: {error}") from None
        chapters: dict[str, str] = {}
        for link in self._summary.descendants():
            if path := _chapter_path(link):
                chapters.setdefault(path, link.text())
        for path, name in chapters.items():
            yield PageFile(self.pages_dir / path, path, listed_as=name)

    def read(self, page: PageFile, source: SourceFile) -> Page:
        front_matter, text = split_front_matter(source.read(page.file), source.warn)
        text = _expanded(text, page.file, source, 0)
        if self.has_mathjax:
            text = with_dollar_maths(text, backslashes=2)
        tree = parse_markdown(text, options=self.options)
        for code in tree.descendants():
            if code.tag == "pre" and code.markdown:
                code.children = [_shown_lines(code, self.hidden_prefixes)]
        # Smart punctuation turns `--` into a dash, which an anchor drops.
        smart = self.options | Options.ENABLE_SMART_PUNCTUATION
        rendered = parse_markdown(text, options=smart) if self.smart and "--" in text else tree
        notes: dict[str, int] = {}
        for mark in rendered.descendants():
            if mark.tag == "noteref":
                mark.children = [str(notes.setdefault(mark.attrs["name"], len(notes) + 1))]
        repeats = Repeats()
        for heading, shown in zip(tree.headings(), rendered.headings(), strict=True):
            if "id" not in heading.attrs:
                name = shown.text(without=("img",)).strip().lower()
                heading.attrs["id"] = repeats.unique(_NOT_IN_SLUG.sub("", re.sub(r"\s", "-", name)))
        path = PurePosixPath(page.path)
        path = path.with_stem("index") if path.stem.lower() == "readme" else path
        url_path = self.base + str(path.with_suffix(".html"))
        place_pictures(tree, lambda _, picture: beside(url_path, picture))
        # The generator publishes a page whatever `draft` says.
        marks = {key: value for key, value in front_matter.items() if key != "draft"}
        return Page(url_path, tree, title_in(front_matter), front_matter=marks)

    def outline(self, paths: Sequence[str]) -> list[OutlineEntry]:
        """Chapters in lists are numbered straight through the parts; those outside are not."""
        parts: list[tuple[str, list[OutlineEntry]]] = [("", [])]
        numbers = count(1)
        blocks = [block for block in self._summary.children if isinstance(block, Element)]
        for block in blocks:
            if block.tag == "h1" and block is not blocks[0]:
                parts.append((block.text(), []))
            elif block.tag in ("ul", "ol"):
                parts[-1][1].extend(self._chapters(block, "", numbers))
            elif links := [link for link in block.descendants() if link.tag == "a"]:
                parts.append(("", [OutlineEntry(a.text(), "", _chapter_path(a)) for a in links]))
        return [
            entry
            for title, entries in parts
            for entry in ([OutlineEntry(title, children=tuple(entries))] if title else entries)
        ]

    def _chapters(
        self, items: Element, prefix: str, numbers: Iterator[int]
    ) -> Iterator[OutlineEntry]:
        for item in items.children:
            inside = list(item.descendants()) if isinstance(item, Element) else []
            if link := next((e for e in inside if e.tag == "a"), None):
                number = f"{prefix}{next(numbers)}"
                nested = next((e for e in inside if e.tag in ("ul", "ol")), Element("ul"))
                children = tuple(self._chapters(nested, f"{number}.", count(1)))
                shown = number if self.shows_numbers else ""
                yield OutlineEntry(link.text(), "", _chapter_path(link), shown, children)


def _load(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_config(file)) if file.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise BookError(f"{file}: it is not valid TOML: {error}; correct it") from None


def _table(config: dict[str, Any], key: str) -> dict[str, Any]:
    return table if isinstance(table := config.get(key), dict) else {}


def _chapter_path(link: Element) -> str:
    """Empty for a draft, or a link to another site."""
    target = link.attrs.get("href", "")
    return posixpath.normpath(unquote(target)) if target and "://" not in target else ""


def _shown_lines(code: Element, prefixes: dict[str, Any]) -> str:
    info = re.split(r"[,\s]+", code.attrs["info"])
    given = [word.removeprefix("hidelines=") for word in info if word.startswith("hidelines=")]
    lines = code.text().splitlines(keepends=True)
    if prefix := given[0] if given else str(prefixes.get(info[0], "")):
        return "".join(line for line in lines if not line.lstrip().startswith(prefix))
    if info[0] != "rust":
        return code.text()
    shown = (line for line in lines if not re.match(r"\s*#(?: |$)", line))
    return "".join(re.sub(r"^(\s*)##", r"\1#", line) for line in shown)


def _expanded(text: str, file: Path, source: SourceFile, depth: int) -> str:
    def replacement(found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        if found[2] == "title":
            return ""
        path, _, part = found[3].split()[0].partition(":")
        included = file.parent / path
        lines = _selected(source.include(included, depth).removesuffix("\n").split("\n"), part)
        body = _expanded("\n".join(lines), included, source, depth + 1)
        return f"```rust\n{body}\n```" if found[2] == "playground" else body

    return _DIRECTIVE.sub(replacement, text)


def _selected(lines: list[str], part: str) -> list[str]:
    if found := re.fullmatch(r"(\d{0,9})(:?)(\d{0,9})", part):
        first, last = found[1], found[3] if found[2] else found[1]
        return lines[max(int(first or 1) - 1, 0) : int(last) if last else None]
    kept, inside = [], False
    for line in lines:
        if not (mark := _ANCHOR_MARK.search(line)):
            kept += [line] * inside
        elif mark[2] == part:
            inside = not mark[1]
    return kept
