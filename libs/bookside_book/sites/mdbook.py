"""mdBook: its config and summary, its includes, and its addresses and anchors."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import regex
from pyromark import Options

from bookside_book.document.tree import Element
from bookside_book.formats.markdown import COMMON, parse_markdown
from bookside_book.model import BookError, PageError
from bookside_book.sites.files import SourceFile, read_config
from bookside_book.sites.site import Flags, Page, PageFile, Repeats, split_url

CONFIG_NAMES = ("book.toml", "src/SUMMARY.md")
_DIRECTIVE = re.compile(
    r"(\\?)\{\{\s*#(include|rustdoc_include|playground|title)\s+([^{}\s][^{}\n]*)\}\}"
)
_NOT_IN_SLUG = regex.compile(r"[^\p{Alphabetic}\p{N}_-]")
_ANCHOR_MARK = re.compile(r"ANCHOR(_END)?:\s*([\w-]+)")


class MdBook:
    def __init__(self, root: Path, flags: Flags) -> None:
        config = _load(root / "book.toml")
        book, html = _table(config, "book"), _table(_table(config, "output"), "html")
        origin, base = split_url(str(html.get("site-url", "")))
        if not origin and html.get("cname"):
            origin = f"https://{html['cname']}"
        self.title = str(book.get("title", ""))
        self.origin, self.base = flags.origin or origin, flags.base or base
        self.pages_dir = root / str(book.get("src", "src"))
        self.folders: tuple[Path, ...] = (root.resolve(), self.pages_dir.resolve())
        self.options = COMMON | Options.ENABLE_HEADING_ATTRIBUTES | Options.ENABLE_DEFINITION_LIST
        self.smart = bool(html.get("smart-punctuation", html.get("curly-quotes", True)))

    def files(self) -> Iterator[PageFile]:
        summary = self.pages_dir / "SUMMARY.md"
        try:
            links = list(_links(parse_markdown(read_config(summary))))
        except PageError as error:
            raise BookError(f"{summary}: {error}") from None
        chapters: dict[str, str] = {}
        for link in links:
            if (target := link.attrs.get("href")) and "://" not in target:
                chapters.setdefault(posixpath.normpath(unquote(target)), link.text())
        for path, name in chapters.items():
            yield PageFile(self.pages_dir / path, path, listed_as=name)

    def read(self, page: PageFile, source: SourceFile) -> Page:
        front_matter, text = source.split_front_matter(source.read(page.file))
        text = _expanded(text, page.file, source, 0)
        tree = parse_markdown(text, options=self.options)
        # Smart punctuation turns `--` into a dash, which an anchor drops.
        smart = self.options | Options.ENABLE_SMART_PUNCTUATION
        rendered = parse_markdown(text, options=smart) if self.smart and "--" in text else tree
        repeats = Repeats()
        for heading, shown in zip(tree.headings(), rendered.headings(), strict=True):
            if "id" not in heading.attrs:
                name = shown.text(without=("img",)).strip().lower()
                heading.attrs["id"] = repeats.unique(_NOT_IN_SLUG.sub("", re.sub(r"\s", "-", name)))
        path = PurePosixPath(page.path)
        path = path.with_stem("index") if path.stem.lower() == "readme" else path
        return Page(self.base + str(path.with_suffix(".html")), tree, front_matter)


def _load(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_config(file)) if file.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise BookError(f"{file}: it is not valid TOML: {error}; correct it") from None


def _table(config: dict[str, Any], key: str) -> dict[str, Any]:
    return table if isinstance(table := config.get(key), dict) else {}


def _links(element: Element) -> Iterator[Element]:
    for child in element.children:
        if isinstance(child, Element):
            yield from [child] if child.tag == "a" else _links(child)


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
