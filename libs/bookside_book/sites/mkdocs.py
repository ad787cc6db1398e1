"""MkDocs: its config, which files are pages, and their addresses and anchors."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

import yaml
from pathspec import GitIgnoreSpec
from pyromark import Options

from bookside_book.document.tree import HEADINGS, Element, Node, names, one_line
from bookside_book.formats.front_matter import split_front_matter
from bookside_book.formats.markdown import COMMON, parse_markdown
from bookside_book.formats.maths import with_dollar_maths
from bookside_book.formats.mkdocs_syntax import as_commonmark, drop_decoration, with_snippets
from bookside_book.model import BookError, NotAPage, OutlineEntry
from bookside_book.sites.files import SourceFile, find_files, read_config
from bookside_book.sites.generators import USE_THE_BUILD
from bookside_book.sites.outline import by_folder
from bookside_book.sites.site import (
    Flags,
    Page,
    PageFile,
    beside,
    place_pictures,
    split_url,
    take_suffix,
    title_in,
)

CONFIG_NAMES = ("mkdocs.yml", "mkdocs.yaml")
_SUFFIXES = (".md", ".markdown", ".mdown", ".mkdn", ".mkd")
_HEADING_ATTRIBUTES = re.compile(r"(?:^|(?<= ))\{:?([^{}]*)\}$")
_REWRITING_PLUGINS = names(
    "macros mkdocstrings autorefs include-markdown i18n gen-files literate-nav awesome-pages"
    " awesome-nav monorepo multirepo mkdocs-jupyter markdownextradata table-reader exclude"
)
_UNSEARCHED = "data-search-exclude"
_UNSEARCHED_BLOCK = re.compile(rf"\{{[^{{}}]*{_UNSEARCHED}[^{{}}]*\}}\s*$")
# YAML's aliases can unfold a short file into a huge list.
_MAX_NAV_ENTRIES = 100_000
_EMOJI = re.compile(r"(?<!\w):[a-z][a-z0-9_+-]+:(?!\w)")


@dataclass(frozen=True)
class _Tagged:
    """A value such as `!ENV` or `!!python/name:`, which only running MkDocs would give."""

    tag: str
    value: Any


class _Loader(yaml.SafeLoader):
    pass


def _tagged(loader: _Loader, tag: str, node: yaml.Node) -> _Tagged:
    if isinstance(node, yaml.MappingNode):
        return _Tagged(tag, loader.construct_mapping(node, deep=True))
    return _Tagged(tag, node.value)


_Loader.add_multi_constructor("", _tagged)


class MkDocs:
    kind = "an MkDocs source"

    def __init__(self, file: Path, flags: Flags, warn: Callable[[str], None]) -> None:
        self.root, self.config = file.parent, _load(file)
        url = self.config.get("site_url") or ""
        if not isinstance(url, str) and not (flags.origin or flags.base):
            raise BookError(
                f"{file}: site_url is an expression, which Bookside does not run; give the site's"
                " origin with --site-url and its base path with --base-url"
            )
        origin, base = split_url(url if isinstance(url, str) else "")
        self.origin, self.base = flags.origin or origin, flags.base or base
        for key in ("docs_dir", "use_directory_urls"):
            if isinstance(self.config.get(key), _Tagged):
                warn(f"{file.name}: {key} is an expression, so its default is assumed")
                del self.config[key]
        name = self.config.get("site_name")
        self.title = name if isinstance(name, str) else ""
        theme = self.config.get("theme")
        language = theme.get("language") or theme.get("locale") if isinstance(theme, dict) else ""
        self.language = language if isinstance(language, str) else ""
        try:
            self.nav = _navigation(self.config.get("nav"), count())
        except RecursionError:
            raise BookError(f"{file}: nav refers to itself; correct it") from None
        self.pages_dir = self.root / str(self.config.get("docs_dir") or "docs")
        self.folders: tuple[Path, ...] = (self.root.resolve(), self.pages_dir.resolve())
        self.extensions = _by_name(self.config.get("markdown_extensions"))
        self.slugify = _slugifier(self.extensions.get("toc", {}))
        if not self.slugify:
            warn(
                f"{file.name}: toc.slugify is not one that Bookside knows; links go to pages' tops"
            )
        self.excluded = [str(self.config.get(key) or "") for key in ("exclude_docs", "draft_docs")]
        plugins = _by_name(self.config.get("plugins"))
        if rewriting := [name for name in plugins if name in _REWRITING_PLUGINS]:
            warn(
                f"{file.name}: Bookside does not run plugins ({', '.join(rewriting)}), so text and"
                f" links may be wrong; {USE_THE_BUILD}"
            )
        if (blog := plugins.get("blog")) is not None:
            self.excluded.append(f"/{blog.get('blog_dir', 'blog')}/posts/".replace("/./", "/"))
            warn(f"{file.name}: the blog's posts are left out, as the plugin makes their addresses")

    def files(self) -> Iterator[PageFile]:
        excluded = GitIgnoreSpec.from_lines("\n".join(["/templates/", *self.excluded]).splitlines())
        titles = dict(_titles(self.nav))
        for file in find_files(self.pages_dir, _SUFFIXES):
            path = file.relative_to(self.pages_dir).as_posix()
            shadowed = file.stem == "README" and file.with_name("index.md").exists()
            if not shadowed and not excluded.match_file(path):
                yield PageFile(file, path, listed_as=titles.get(path) or _as_title(file.stem))

    def outline(self, paths: Sequence[str]) -> Sequence[OutlineEntry]:
        return self.nav or by_folder(paths, key=lambda name: ("/" in name, name), name=_as_title)

    def read(self, page: PageFile, source: SourceFile) -> Page:
        front_matter, text = split_front_matter(source.read(page.file), source.warn)
        search = front_matter.get("search")
        if isinstance(search, dict) and search.get("exclude") is True:
            raise NotAPage("kept out of the site's search")
        if (snippets := self.extensions.get("pymdownx.snippets")) is not None:
            text = with_snippets(text, source, self._snippet_folders(snippets))
        text = as_commonmark(text, tight_headings="pymdownx.saneheaders" not in self.extensions)
        if "pymdownx.arithmatex" in self.extensions:
            text = with_dollar_maths(text)
        tree = parse_markdown(text, options=COMMON | Options.ENABLE_DEFINITION_LIST)
        attributes = not {"attr_list", "extra", "pymdownx.extra"}.isdisjoint(self.extensions)
        self._set_anchors(tree, attributes=attributes)
        if _UNSEARCHED in text:
            _drop_unsearched(tree)
        drop_decoration(tree, attributes=attributes)
        url_path, file = self._url_path(PurePosixPath(page.path)), self.base + page.path
        # MkDocs rewrites the paths in Markdown, and leaves those in HTML.
        place_pictures(tree, lambda img, path: beside(file if img.markdown else url_path, path))
        # The generator publishes a page whatever `draft` says.
        marks = {key: value for key, value in front_matter.items() if key != "draft"}
        return Page(url_path, tree, title_in(front_matter), front_matter=marks)

    def _snippet_folders(self, options: dict[str, Any]) -> list[Path]:
        given = options.get("base_path") or "."
        folders = []
        for base in given if isinstance(given, list) else [given]:
            name = str(base.value if isinstance(base, _Tagged) else base)
            name = name.replace("$config_dir", ".").replace("$docs_dir", str(self.folders[1]))
            folders.append(self.root / name)
        return folders

    def _url_path(self, path: PurePosixPath) -> str:
        stem = "index" if path.stem == "README" else path.stem
        folder = self.base + "".join(f"{name}/" for name in path.parent.parts)
        if self.config.get("use_directory_urls") is False:
            return f"{folder}{stem}.html"
        return folder if stem == "index" else f"{folder}{stem}/"

    def _set_anchors(self, tree: Element, *, attributes: bool) -> None:
        headings = list(tree.headings())
        for heading in headings if attributes else ():
            found = take_suffix(heading, _HEADING_ATTRIBUTES)
            if found and (given := re.search(r"""(?:^| )(?:#|id=["']?)([^\s"']+)""", found[1])):
                heading.attrs["id"] = given[1]
            if found and _UNSEARCHED in found[1]:
                heading.attrs[_UNSEARCHED] = ""
        used = {heading.attrs["id"] for heading in headings if "id" in heading.attrs}
        repeats: dict[str, str] = {}
        for heading in headings:
            if "id" in heading.attrs or not self.slugify:
                continue
            drop_decoration(heading, attributes=attributes)
            if "smarty" in self.extensions:
                heading.children = [_with_dashes(child) for child in heading.children]
            text = " ".join(heading.text(without=("img",)).split())
            slug = self.slugify(
                _EMOJI.sub("", text) if "pymdownx.emoji" in self.extensions else text
            )
            anchor = repeats.get(slug, slug)
            while anchor in used or not anchor:
                numbered = re.fullmatch(r"(.*)_([0-9]{1,9})", anchor)
                anchor = f"{numbered[1]}_{int(numbered[2]) + 1}" if numbered else f"{anchor}_1"
            used.add(anchor)
            heading.attrs["id"] = repeats[slug] = anchor


def _drop_unsearched(parent: Element) -> None:
    """Removes the sections and blocks that Material keeps out of its own search."""
    kept: list[Node] = []
    below = ""
    for child in parent.children:
        if isinstance(child, Element):
            if child.tag in HEADINGS and (not below or child.tag <= below):
                below = child.tag if _UNSEARCHED in child.attrs else ""
            last = child.children[-1] if child.children and child.tag != "pre" else ""
            if isinstance(last, str) and _UNSEARCHED_BLOCK.search(last):
                continue
            _drop_unsearched(child)
        if not below:
            kept.append(child)
    parent.children = kept


def _as_title(name: str) -> str:
    return re.sub("[-_]", " ", name[:1].upper() + name[1:])


def _with_dashes(node: Node) -> Node:
    return node.replace("---", "—").replace("--", "–") if isinstance(node, str) else node


def _load(file: Path, depth: int = 0) -> dict[str, Any]:
    try:
        config = yaml.load(read_config(file), _Loader) or {}
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" (line {mark.line + 1})" if mark else ""
        raise BookError(f"{file}: it is not valid YAML{where}; correct it") from None
    if not isinstance(config, dict):
        raise BookError(f"{file}: it is not a YAML mapping of settings; correct it")
    if not isinstance(parent := config.get("INHERIT"), str):
        return config
    if depth > 10:
        raise BookError(f"{file}: INHERIT goes round in a loop; correct it")
    return _merged(_load(file.parent / parent, depth + 1), config)


def _merged(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    return parent | {
        key: _merged(parent[key], value)
        if isinstance(value, dict) and isinstance(parent.get(key), dict)
        else value
        for key, value in child.items()
    }


def _by_name(entries: Any) -> dict[str, dict[str, Any]]:
    """Extensions or plugins with their options, whether written as a list or as a mapping."""
    found: dict[str, dict[str, Any]] = {}
    for entry in entries if isinstance(entries, list) else [entries]:
        for name, options in entry.items() if isinstance(entry, dict) else [(entry, None)]:
            short = str(name).removeprefix("markdown.extensions.").removeprefix("material/")
            found[short] = options if isinstance(options, dict) else {}
    return found


def _navigation(nav: Any, seen: Iterator[int]) -> tuple[OutlineEntry, ...]:
    entries = []
    for entry in nav if isinstance(nav, list) else ():
        for name, target in entry.items() if isinstance(entry, dict) else [("", entry)]:
            if next(seen) > _MAX_NAV_ENTRIES:
                raise RecursionError
            title = one_line(str(name))
            if isinstance(target, str):
                entries.append(OutlineEntry(title, file_path=posixpath.normpath(target)))
            else:
                entries.append(OutlineEntry(title, children=_navigation(target, seen)))
    return tuple(entries)


def _titles(entries: Sequence[OutlineEntry]) -> Iterator[tuple[str, str]]:
    for entry in entries:
        if entry.title:
            yield entry.file_path, entry.title
        yield from _titles(entry.children)


def _slugifier(toc: dict[str, Any]) -> Callable[[str], str] | None:
    separator, given = str(toc.get("separator", "-")), toc.get("slugify")
    name = given.tag.rpartition(":")[2] if isinstance(given, _Tagged) else given or "toc.slugify"

    def standard(text: str) -> str:
        if name.endswith("toc.slugify"):
            text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
        text = re.sub(r"[^\w\s-]", "", text).strip().lower()
        return re.sub(rf"[{re.escape(separator)}\s]+", separator, text)

    if str(name).endswith(("toc.slugify", "toc.slugify_unicode")):
        return standard
    if name not in ("pymdownx.slugs.slugify", "pymdownx.slugs.uslugify"):
        return None
    call = given.value if isinstance(given, _Tagged) else None
    options: Any = call.get("kwds", {}) if isinstance(call, dict) else {"case": "lower"}

    def pymdownx(text: str) -> str:
        text = unicodedata.normalize(options.get("normalize", "NFC"), text).strip()
        if options.get("case") == "lower-ascii":
            text = re.sub("[A-Z]", lambda letter: letter[0].lower(), text)
        elif options.get("case") in ("lower", "fold"):
            text = text.lower() if options["case"] == "lower" else text.casefold()
        return re.sub(r"[^\w\- ]", "", text).replace(" ", separator)

    return None if options.get("percent_encode") else pymdownx
