"""Docusaurus: which files are pages, their addresses and anchors, and its admonitions."""

import math
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import regex
from wcmatch import glob

from bookside_book.document.role_names import is_role_box
from bookside_book.document.tree import Element
from bookside_book.formats import liquid
from bookside_book.formats.fences import Fences, box_edge
from bookside_book.formats.front_matter import split_front_matter
from bookside_book.formats.javascript import Value
from bookside_book.formats.markdown import parse_markdown
from bookside_book.formats.mdx import Mdx, looks_like_mdx
from bookside_book.formats.myst import looks_like_myst, parse_myst
from bookside_book.formats.nodes import Repeats
from bookside_book.formats.pandoc_syntax import without_picture_attributes
from bookside_book.formats.quiz_props import AnswerIndexes
from bookside_book.model import OutlineEntry, PageError
from bookside_book.sites.docusaurus_config import Config, Docs
from bookside_book.sites.docusaurus_sidebars import NUMBER_PREFIX, Sidebars
from bookside_book.sites.files import SourceFile, find_files
from bookside_book.sites.outline import index_rank, is_index, natural
from bookside_book.sites.site import (
    Page,
    PageFile,
    beside,
    place_pictures,
    take_suffix,
    title_in,
)

_NOT_IN_SLUG = regex.compile(r"[^\p{Alphabetic}\p{M}\p{Nd}\p{Pc}-]")
# The second form, `Title[[id]]`, is that of Hugging Face's courses.
_EXPLICIT_ID = re.compile(r"\{#([^{}]+)\}$|(?<=\S)\[\[([a-z\d-]+)\]\]$")
_ADMONITION = re.compile(
    r"([ \t>]*+):{3,}+(?:[ \t]*([A-Za-z][\w-]*+)(?:\[(.*)\])?(?:\{[^}]*\})?(.*))?[ \t]*"
)
_SUBHEADING = re.compile(r" {0,3}#{2,6}[ \t]")
_GLOB = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX


class Docusaurus:
    kind = "a Docusaurus source"

    def __init__(self, root: Path, config: Config) -> None:
        self.root, self.config = root, config
        self.title, self.origin = config.title, config.origin
        self.base, self.language = config.base, config.language
        self.pages_dir = config.docs[0].folder
        self.folders = (root.resolve(), *(docs.folder.resolve() for docs in config.docs))
        self._docs_of: dict[PageFile, Docs] = {}
        self._front_matter: dict[Docs, dict[str, dict[str, Any]]] = {d: {} for d in config.docs}
        self._indexes = AnswerIndexes(self._survey)

    def _survey(self, component: str) -> None:
        for page in self._docs_of:
            with suppress(PageError, RecursionError):
                source = SourceFile(page.file, self.folders, warn=lambda warning: None)
                if f"<{component}" in source.read(page.file):
                    self._read(page, source)

    def files(self, only: Sequence[Path] | None = None) -> Iterator[PageFile]:
        suffixes = (".md", ".mdx") if self.config.format else (".md", ".mdx", ".markdown")
        for docs in self.config.docs:
            include = glob.compile(docs.include or "**", flags=_GLOB)
            exclude = glob.compile(docs.exclude, flags=_GLOB)
            for file in find_files(docs.folder, suffixes) if only is None else only:
                path = file.relative_to(docs.folder).as_posix()
                if include.match(path) and not exclude.match(path):
                    name = NUMBER_PREFIX.sub("", file.stem)
                    if name.lower() in ("index", "readme") and "/" in path:
                        name = NUMBER_PREFIX.sub("", file.parent.name)
                    page = PageFile(file, docs.path_prefix + path, docs.version, name)
                    self._docs_of[page] = docs
                    yield page

    def read(self, page: PageFile, source: SourceFile) -> Page:
        front_matter, tree = self._read(page, source)
        # A picture in `static/` keeps its path. The bundler renames or inlines any other.
        base = self.config.base
        place_pictures(tree, lambda _, path: base + path[1:] if path.startswith("/") else "")
        docs = self._docs_of[page]
        self._front_matter[docs][page.path.removeprefix(docs.path_prefix)] = front_matter
        return Page(
            self._url_path(page, front_matter),
            tree,
            title_in(front_matter),
            front_matter=front_matter,
        )

    def read_at(self, url_path: str, page: PageFile, source: SourceFile) -> Page:
        """A page in Docusaurus's syntax that something else publishes."""
        front_matter, tree = self._read(page, source)
        place_pictures(tree, lambda _, path: beside(url_path, path))
        return Page(url_path, tree, title_in(front_matter), front_matter=front_matter)

    def _read(self, page: PageFile, source: SourceFile) -> tuple[dict[str, Any], Element]:
        front_matter, text = split_front_matter(source.read(page.file), source.warn)
        return front_matter, self._parse(text, page.file, source, {"frontMatter": front_matter}, 0)

    def outline(self, paths: Sequence[str]) -> list[OutlineEntry]:
        def order(name: str) -> Any:
            return name if self.config.format else (not is_index(name), natural(name))

        latest = [docs for docs in self.config.docs if not docs.version]
        return [e for d in latest for e in Sidebars(d, self._front_matter[d], order).entries()]

    def _url_path(self, page: PageFile, front_matter: dict[str, Any]) -> str:
        docs = self._docs_of[page]
        slug = _slug(PurePosixPath(page.path.removeprefix(docs.path_prefix)), front_matter, docs)
        path = re.sub("/+", "/", f"{self.config.base}/{docs.route}/{slug}")
        if self.config.trailing_slash is None or path == self.config.base:
            return path
        return path.rstrip("/") + "/" * self.config.trailing_slash

    def _parse(
        self, text: str, file: Path, source: SourceFile, names: dict[str, Value], depth: int
    ) -> Element:
        def locate(path: str) -> Path:
            return self.root / path[6:] if path.startswith("@site/") else file.parent / path

        def import_text(path: str) -> str:
            return source.include(locate(path), depth)

        def import_page(path: str, props: dict[str, Value]) -> Element:
            front_matter, text = split_front_matter(import_text(path), source.warn)
            names: dict[str, Value] = {"frontMatter": front_matter, "props": props}
            return self._parse(text, locate(path), source, names, depth + 1)

        is_myst = not self.config.format and file.suffix.lower() != ".mdx" and looks_like_myst(text)
        text = text if is_myst else _with_admonitions_as_labels(text)
        if is_myst:
            tree = parse_myst(text, source.warn)
        elif self._is_mdx(file, text, names["frontMatter"]):
            mdx = Mdx(
                names=names,
                warn=source.warn,
                import_text=import_text,
                import_page=import_page,
                indexes=self._indexes,
            )
            tree = mdx.parse(text)
        else:
            if not self.config.format:
                # Jekyll runs Liquid only on a page that has front matter.
                if names["frontMatter"]:
                    text = liquid.without_tags(text, source.warn)
                text = without_picture_attributes(text)
            tree = parse_markdown(text, is_kramdown=not self.config.format)
        _set_anchors(tree, self.config)
        return tree

    def _is_mdx(self, file: Path, text: str, front_matter: Value) -> bool:
        options = front_matter.get("mdx") if isinstance(front_matter, dict) else None
        given = (options.get("format") if isinstance(options, dict) else None) or self.config.format
        if given in ("md", "mdx"):
            return given == "mdx"
        return file.suffix.lower() == ".mdx" or (not given and looks_like_mdx(text))


def _slug(path: PurePosixPath, front_matter: dict[str, Any], docs: Docs) -> str:
    def bare(name: str) -> str:
        strip = docs.number_prefixes and front_matter.get("parse_number_prefixes") is not False
        return NUMBER_PREFIX.sub("", name) if strip else name

    folder = "/".join(["", *map(bare, path.parent.parts), ""])
    slug = front_matter.get("slug")
    if not (slug and isinstance(slug, str)):
        if index_rank(str(path)) < math.inf:
            return folder
        given = front_matter.get("id")
        slug = given if given and isinstance(given, str) else bare(path.stem)
    if slug.startswith("/"):
        return slug
    is_folder = slug.rpartition("/")[2] in ("", ".", "..")
    return posixpath.normpath(folder + slug) + "/" * is_folder


def _set_anchors(tree: Element, config: Config) -> None:
    repeats = Repeats()
    for heading in tree.headings():
        explicit = take_suffix(heading, _EXPLICIT_ID)
        commented = heading.attrs.get("comment") if config.comment_ids else None
        anchor = explicit[1] or explicit[2] if explicit else commented or heading.attrs.get("id")
        if not anchor:
            text = heading.text(without=("props",)).replace(" ", "-")
            anchor = repeats.unique(
                _NOT_IN_SLUG.sub("", text if config.keep_case else text.lower())
            )
        # An h1 uses up its slug, but the theme gives it no anchor.
        heading.attrs["id"] = "" if heading.tag == "h1" else anchor


def _take_heading(lines: list[str], start: int) -> str:
    """Removes the heading that comes next, if one does, and returns its text."""
    for at in range(start, min(start + 3, len(lines))):
        if found := _SUBHEADING.match(lines[at]):
            title, lines[at] = lines[at][found.end() :].strip(), ""
            return _EXPLICIT_ID.sub("", title).strip()
        if lines[at].strip():
            break
    return ""


def _with_admonitions_as_labels(text: str) -> str:
    if ":::" not in text:
        return text
    fences, lines = Fences(), text.split("\n")
    is_box: list[bool] = []
    for at, line in enumerate(lines):
        if not fences.holds(line) and (found := _ADMONITION.fullmatch(line)):
            margin, kind, title = found[1], found[2], (found[3] or found[4] or "").strip()
            # A space before the kind makes it Pandoc's box, whose title is a heading.
            if kind and not title and line[found.start(2) - 1] != ":":
                title = _take_heading(lines, at + 1)
                title = title if title.casefold() != kind.casefold() else ""
            name = f"{kind.capitalize()}: {title}".removesuffix(": ") if kind else ""
            lines[at] = f"{margin}\n{margin}**{name}**\n{margin}" if name else margin
            if kind:
                is_box.append(is_role_box(kind, name))
                lines[at] = f"{box_edge(margin, kind)}\n" * is_box[-1] + lines[at]
            elif is_box and is_box.pop():
                lines[at] = box_edge(margin, None)
    return "\n".join(lines)
