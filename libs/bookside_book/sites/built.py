"""A built site, in a folder or fetched: which HTML files are pages, and where each is published."""

import json
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from bookside_book.document.tree import HEADINGS, Element
from bookside_book.formats.html.navigation import Link, table_of_contents
from bookside_book.formats.html.page import MAX_BYTES, HtmlPage
from bookside_book.model import NotAPage, OutlineEntry, PageError
from bookside_book.sites.built_outline import outline_from_menus
from bookside_book.sites.files import SourceFile, read_bytes
from bookside_book.sites.outline import natural
from bookside_book.sites.repeated_text import repeated_text, trim
from bookside_book.sites.site import Flags, Page, PageFile, beside, place_pictures, split_url

SUFFIXES = (".html", ".htm", ".xhtml")
NO_TEXT = "no text but titles and links"
# Enough pages to show what all have in common.
_SAMPLE = 12
_FILE_LINKS = "a[href*='.']:not([href*='.htm'], [href$='/']), a[download], [src], object[data]"
_HOME = re.compile(r"index(?:\.[\w-]+)?\.x?html?")
_CONTENTS = ("toc.html", "contents.html")
_MADE_BY_GENERATOR = re.compile(
    r"(?:^|/)(?:(?:404|genindex[^/]*|py-modindex|(?:book|the)index)(?:/index)?\.html$"
    r"|_(?:static|modules|print)/)"
)
PRINT_PAGE = re.compile(r"(?:^|/)print(?:[_-]page)?(?:/index)?\.html$")
_SEARCH_PAGE = re.compile(r"(?:^|/)search(?:/index)?\.html$")
# Text outside links: less than this is a label, or a search form's instructions.
_LINK_PAGE_CHARS, _SEARCH_PAGE_CHARS = 20, 200


class BuiltSite:
    def __init__(
        self,
        folder: Path,
        pages: Mapping[str, Path],
        flags: Flags,
        *,
        addresses: Mapping[str, str] | None = None,
    ) -> None:
        """`pages` are by their path in the site. A crawl knows their `addresses` below the base."""
        self.pages_dir, self._pages, self._flags = folder, pages, flags
        self.folders: tuple[Path, ...] = (folder.resolve(),)
        self._addresses = addresses or {}
        self._order = sorted(pages, key=lambda path: (path.count("/"), natural(path)))
        self._homes = sorted(filter(_HOME.fullmatch, pages), key=len)
        self._home = "".join(self._homes[:1])
        candidates = [path for path in self._order if not _MADE_BY_GENERATOR.search(path)]
        spread = candidates[:: -(-len(candidates) // _SAMPLE) or 1]
        sample = {path: page for path in (self._home, *spread) if (page := self._open(path))}
        heads = list(sample.values())
        origin, self._own_base = self._published_at(sample)
        is_named = flags.base or flags.origin or origin or self._own_base != "/"
        self.is_base_assumed = not is_named and self._base_of_404 == "/"
        """mdBook names the root there if `site-url` is unset, wherever the book is put."""
        self.origin, self.base = flags.origin or origin, flags.base or self._own_base
        self.language = next((page.language for page in heads if page.language), "")
        if flags.language and self._has_page_in(flags.language):
            self.language = flags.language
        self.title = _site_name(heads)
        generator = next(filter(None, (page.meta("generator") for page in heads)), "")
        name = re.split(r"[\s,-]", generator)[0]
        self.kind = f"a built site ({name})" if name else "a built site"
        self.is_published = bool(self._home)
        """Without a home page, it is only a folder of pages that someone saved."""
        self._repeated = repeated_text(list(self._contents(heads)))
        self._texts: set[int] = set()
        self._next: dict[str, str] = {}
        self.linked_from: dict[str, list[str]] = {}
        """By the path of a file other than a page, the pages read so far that link to it."""
        self._latest_version: str | None = None
        self._resolve = lru_cache(maxsize=50_000)(self._file_at)

    def _open(self, path: str) -> HtmlPage | None:
        """A fault is reported when the page's turn comes to be read."""
        with suppress(PageError, KeyError):
            return HtmlPage(read_bytes(self._pages[path], self.folders, MAX_BYTES))
        return None

    def _contents(self, pages: list[HtmlPage]) -> Iterator[Element]:
        for page in pages:
            with suppress(PageError, RecursionError):
                if not (page.is_noindex or page.redirect):
                    yield page.content(self._flags.selector)[0]

    @cached_property
    def _base_of_404(self) -> str:
        """That page is shown at any depth, so it has to name the base."""
        return lost.base if (lost := self._open("404.html")) else ""

    def _published_at(self, sample: dict[str, HtmlPage]) -> tuple[str, str]:
        """By canonical links, else the sitemap, else the 404 page, else links from the root."""
        votes: Counter[tuple[str, str]] = Counter()
        for path, page in sample.items():
            origin = split_url(page.canonical)[0]
            if origin and (tail := _tail(page.canonical, path)) is not None:
                votes[origin, split_url(_path_of(page.canonical).removesuffix(tail))[1]] += 1
        links: list[str] = []
        with suppress(PageError):
            sitemap = read_bytes(self.pages_dir / "sitemap.xml", self.folders, MAX_BYTES)
            links = re.findall(r"<loc>\s*([^<\s]+)", sitemap.decode(errors="replace"))[:100]
        if not (votes or links) and self._base_of_404 not in ("", "/"):
            return split_url(self._base_of_404)
        rooted = ":is(a, link)[href^='/']:not([href^='//']), script[src^='/']:not([src^='//'])"
        links = links or [link for page in sample.values() for link in page.links(rooted)][:500]
        for link in () if votes else links:
            parts = _path_of(link).split("/")
            for at in range(1, min(len(parts), 6)):
                rest = "/".join(parts[at:])
                # Path.is_file would raise on a link that is too long for any file's name.
                if rest and (self._named(rest) or os.path.isfile(self.pages_dir / rest)):  # noqa: PTH113
                    votes[split_url(link)[0], "/".join([*parts[:at], ""])] += 1
                    break
        return votes.most_common(1)[0][0] if votes else ("", "/")

    def _named(self, address: str) -> str:
        """The page that a server gives for an address below the base."""
        names = (address, f"{address}.html", posixpath.join(address, "index.html"))
        return next((name for name in names if name in self._pages), "")

    def _file_at(self, folder: str, link: str) -> str:
        try:
            parts = urlsplit(urljoin(folder, link))
        except ValueError:
            return ""
        path = unquote(parts.path)
        if parts.scheme and f"{parts.scheme}://{parts.netloc}" != self.origin:
            return ""
        bases = (base for base in (self._own_base, self.base) if f"{path}/".startswith(base))
        return next(filter(None, (self._named(path[len(base) :]) for base in bases)), "")

    def _locate(self, path: str, link: str) -> str:
        if link.startswith("#"):
            return path if link == "#" else ""
        here = beside(self._own_base + self._addresses.get(path, path), ".")
        return self._resolve("/" if link.startswith("/") else here, link.partition("#")[0])

    def files(self) -> Iterator[PageFile]:
        # The home page comes last, since it is the one to go if it is a copy of the first chapter.
        for path in sorted(self._order, key=self._home.__eq__):
            name = Path(path.removesuffix("/index.html")).stem
            yield PageFile(self._pages[path], path, listed_as=name, format="HTML")

    def read(self, file: PageFile, source: SourceFile) -> Page:
        if _MADE_BY_GENERATOR.search(file.path):
            raise NotAPage("made by the generator, such as an index")
        page = HtmlPage(read_bytes(file.file, source.folders, MAX_BYTES))
        self._next[file.path] = self._locate(file.path, page.next) if page.next else ""
        for link in set(page.links(_FILE_LINKS)):
            target = beside(self._own_base + file.path, link)
            if split_url(target)[0] in ("", self.origin) and not target.startswith("//"):
                path = _path_of(target).removeprefix(self._own_base)
                self.linked_from.setdefault(path, []).append(file.path)
        if len(self._pages) > 1:
            self._check_wanted(file.path, page)
        elif page.is_noindex:
            raise NotAPage("marked noindex")
        tree, is_links = page.content(self._flags.selector)
        if self._repeated:
            trim(tree, self._repeated)
        titles = [element for element in tree.descendants() if element.tag == "h1"]
        if PRINT_PAGE.search(file.path) and len(titles) > 1:
            raise NotAPage("a copy of other pages")
        text = " ".join(tree.text(without=tuple(HEADINGS)).split())
        prose = "".join(tree.text(without=(*HEADINGS, "a")).split())
        is_search = _SEARCH_PAGE.search(file.path) and len(prose) < _SEARCH_PAGE_CHARS
        if is_search or (is_links and len(prose) < _LINK_PAGE_CHARS):
            text = ""
        elif not text and not titles and page.dom.css_first("body script[src], head script[src]"):
            raise PageError("it has no text until its scripts run (build the site as static HTML)")
        if not text:
            raise NotAPage(NO_TEXT)
        version = self._version(page)
        if (mark := hash((tree.text(), version))) in self._texts:
            raise NotAPage("a copy of other pages")
        self._texts.add(mark)
        url_path = self.base + self._address(file.path, page)
        here = self.base + self._addresses.get(file.path, file.path)
        place_pictures(tree, lambda _, path: beside(here, path))
        named = [part for part in page.title_parts if part != self.title] or page.title_parts
        title = "" if titles else "".join(named[:1])
        marks = {"workflow_state": page.meta("workflow_state")}  # As Canvas exports a page.
        return Page(url_path, tree, title, page.language, version, marks)

    def _check_wanted(self, path: str, page: HtmlPage) -> None:
        if page.is_noindex:
            raise NotAPage("marked noindex")
        if page.redirect:
            raise NotAPage("a redirect")
        if self._searched and path not in self._searched and "mkdocs" in page.meta("generator"):
            raise NotAPage("kept out of the site's search")
        if page.language and self.language and _primary(page.language) != _primary(self.language):
            raise NotAPage("in another language (choose it with --language)")

    @cached_property
    def _searched(self) -> set[str]:
        """The pages in MkDocs's search index: `search: exclude` leaves no mark on a page itself."""
        with suppress(PageError, ValueError, LookupError, TypeError, RecursionError):
            file = self.pages_dir / "search" / "search_index.json"
            entries = json.loads(read_bytes(file, self.folders, MAX_BYTES))["docs"]
            return {self._named(_path_of(str(entry["location"]))) for entry in entries}
        return set()

    def _has_page_in(self, language: str) -> bool:
        pages = (page for path in self._order if (page := self._open(path)))
        return any(_primary(page.language) == _primary(language) for page in pages)

    def _version(self, page: HtmlPage) -> str:
        """The latest version is the one nearest the root, which is read first."""
        if not (version := page.meta("docsearch:version")):
            return ""
        self._latest_version = self._latest_version or version
        return "" if version == self._latest_version else version.replace("current", "next")

    def _address(self, path: str, page: HtmlPage) -> str:
        if path in self._addresses:
            return self._addresses[path]
        tail = _tail(page.canonical, path) if page.canonical else None
        # A home page's empty tail fits any address.
        return tail or re.sub(r"(^|/)index\.html$", r"\1", path)

    def outline(self, paths: Sequence[str]) -> list[OutlineEntry]:
        seen: set[int] = set()

        def menu_of(path: str) -> list[Link]:
            with suppress(RecursionError):
                if page := self._open(path):
                    return table_of_contents(page, lambda link: self._locate(path, link), seen)
            return []

        starts = [path for path in (*self._homes, *_CONTENTS) if path in self._pages]
        return outline_from_menus(paths, starts, menu_of, self._next)


def _primary(language: str) -> str:
    return re.split("[-_]", language.lower())[0]


def _path_of(url: str) -> str:
    try:
        return unquote(urlsplit(url).path)
    except ValueError:
        return ""


def _tail(url: str, path: str) -> str | None:
    """How the address spells that file: `a/index.html` may be `a/` or `a`, and `a.html` `a`."""
    folder = re.sub(r"(^|/)index\.html$", r"\1", path)
    spellings = (path, folder, folder.removesuffix("/"), path.removesuffix(".html"))
    return next((name for name in spellings if _path_of(url).endswith(f"/{name}")), None)


def _site_name(pages: list[HtmlPage]) -> str:
    """What the pages' titles end with, or else the home page's title."""
    if given := next(filter(None, (page.meta("og:site_name") for page in pages)), ""):
        return given
    endings = Counter(page.title_parts[-1] for page in pages if len(page.title_parts) > 1)
    for ending, count in endings.most_common(1):
        if count > 1:
            return ending
    return "".join(pages[0].title_parts[:1]) if pages else ""
