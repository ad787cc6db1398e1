"""A site read from its address: by its sitemap or else its links, within its origin and path."""

import hashlib
import html
import posixpath
import re
import tempfile
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

import httpx
from protego import Protego

from bookside_book.formats.html.page import MAX_BYTES, HtmlPage, says_noindex
from bookside_book.formats.registry import FORMATS
from bookside_book.model import BookError, PageError
from bookside_book.sites.built import SUFFIXES, BuiltSite
from bookside_book.sites.choose import BESIDE_A_SITE, Chooser
from bookside_book.sites.fetching import (
    AGENT,
    SILENCE_SECONDS,
    TOO_LARGE,
    Fetcher,
    Reply,
    Unreachable,
)
from bookside_book.sites.inventory import EXCLUDED, kind_of
from bookside_book.sites.site import Site
from bookside_book.sites.with_documents import WithDocuments

MAX_ADDRESSES = 10_000
AT_ONCE = 4
_MAX_REDIRECTS = 5
_MAX_SITEMAPS = 50
_MAX_DELAY_SECONDS = 30
_HTML = ("text/html", "application/xhtml")
_ASSET = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|ico|css|js|json|xml|zip|gz|mp[34]|csv|py)$", re.I)


@contextmanager
def fetched_site(
    address: str, chooser: Chooser, data_dir: Path | None, progress: Callable[[int, int], None]
) -> Iterator[Site]:
    """Raises BookError if the site is too large, or a page is out of reach and has no copy."""
    start = _parsed(address)
    if not start or not start.host or start.userinfo:
        raise BookError(
            "BOOK is not an address that Bookside can read; write it as https://example.org/book/,"
            " with no user name or password"
        )
    with ExitStack() as stack:
        kept = data_dir or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder = kept / "crawl" / hashlib.sha256(str(start).encode()).hexdigest()[:16]
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BookError(f"{folder}: {error.strerror}; give another --data-dir") from None
        with httpx.Client(headers={"User-Agent": AGENT}, timeout=SILENCE_SECONDS) as client:
            crawl = _Crawl(start, Fetcher(client, folder), chooser)
            crawl.run(progress)
        crawl.fetcher.forget_unused()
        yield crawl.site(folder)


def _parsed(link: str, on: httpx.URL | None = None, *, query: bool = False) -> httpx.URL | None:
    """A query makes no other page of a book but can make endless ones. A sitemap may need it."""
    try:
        url = on.join(link.strip()) if on else httpx.URL(link.strip())
        path = url.raw_path if query else url.raw_path.partition(b"?")[0]
        return url.copy_with(raw_path=path, fragment=None)
    except (httpx.InvalidURL, ValueError):
        return None


class _Crawl:
    def __init__(self, start: httpx.URL, fetcher: Fetcher, chooser: Chooser) -> None:
        self.start, self.fetcher, self.chooser = start, fetcher, chooser
        self.origin = f"{start.scheme}://{start.netloc.decode()}"
        folder, _, name = start.path.rpartition("/")
        self.base = f"{folder}/" if kind_of(name) or not name else f"{start.path}/"
        self.robots = Protego.parse("")
        self.sitemap_failed = False
        self.seen: set[str] = set()
        self.waiting: deque[httpx.URL] = deque()
        self.pages: dict[str, Path] = {}
        self.addresses: dict[str, str] = {}
        self.documents: dict[str, Path] = {}

    def is_own(self, url: httpx.URL) -> bool:
        same = (url.scheme, url.netloc) == (self.start.scheme, self.start.netloc)
        return same and not url.userinfo and ".." not in re.split(r"[/\\]", url.path)

    def is_inside(self, url: httpx.URL) -> bool:
        return self.is_own(url) and f"{url.path}/".startswith(self.base)

    def below(self, url: httpx.URL) -> str:
        return url.path[len(self.base) :]

    def run(self, progress: Callable[[int, int], None]) -> None:
        self.robots = Protego.parse(self.text_at(self.start.join("/robots.txt")))
        if not self.robots.can_fetch(str(self.start), AGENT):
            raise BookError(
                f"{self.start}: the site's robots.txt forbids reading it; allow the user agent"
                f" {AGENT} there, or give the built site's folder"
            )
        delay = min(self.robots.crawl_delay(AGENT) or 0, _MAX_DELAY_SECONDS)
        self.seen.add(self.start.path)
        self.waiting.append(self.start)
        listed = [] if _is_document(self.start) else self.sitemap()
        self.add(listed)
        follows_links = self.sitemap_failed or _are_roots(listed)
        done = 0
        with ThreadPoolExecutor(AT_ONCE) as pool:
            while self.waiting:
                size = min(1 if delay else AT_ONCE, len(self.waiting))
                batch = [self.waiting.popleft() for _ in range(size)]
                time.sleep(delay)
                for url, reply in zip(batch, pool.map(self.fetch, batch), strict=True):
                    self.take(url, reply, follows_links=follows_links)
                done += size
                progress(done, done + len(self.waiting))
        if stale := self.fetcher.stale:
            failed, cause = next(iter(stale.items()))
            self.chooser.warn(f"{failed}: {cause}; the last copy is used ({len(stale):,} in all)")

    def text_at(self, url: httpx.URL | None) -> str:
        """A file about the site, or nothing if the site has none."""
        for hop in range(_MAX_REDIRECTS + 1):
            if not url or not (self.is_own(url) or (hop and _is_robots(url))):
                break
            reply = self.fetcher.get(str(url), most=MAX_BYTES)
            if reply.status == 200:
                data = self.fetcher.file(str(url)).read_bytes()
                with suppress(zlib.error):
                    data = zlib.decompressobj(wbits=31).decompress(data, MAX_BYTES) or data
                return data.decode("utf-8-sig", "replace")
            url = _parsed(reply.location, url, query=True) if reply.location else None
        return ""

    def sitemap_at(self, url: httpx.URL | None) -> str:
        try:
            return self.text_at(url) if url and self.robots.can_fetch(str(url), AGENT) else ""
        except Unreachable:
            self.sitemap_failed = True
            self.chooser.warn(f"{url} could not be fetched, so the site's links are followed")
            return ""

    def sitemap(self) -> list[httpx.URL]:
        own = f"{self.origin}{quote(self.base)}sitemap.xml"
        for given in (own, *self.robots.sitemaps, "/sitemap.xml"):
            maps, pages = [_parsed(given, self.start, query=True)], list[httpx.URL]()
            for url in maps:
                text = self.sitemap_at(url)
                is_index = "<sitemapindex" in text
                places = re.findall(r"<loc>\s*(?:<!\[CDATA\[)?([^<\s\]]+)", text)
                found = [
                    u
                    for place in places
                    if (u := _parsed(html.unescape(place), url, query=is_index))
                ]
                if not is_index:
                    pages += filter(self.is_inside, found)
                elif len(maps) + len(found) <= _MAX_SITEMAPS:
                    maps += [u for u in found if u not in maps]
                else:
                    return []
            if pages:
                return pages
        return []

    def add(self, urls: Iterable[httpx.URL | None]) -> None:
        for url in urls:
            if (
                not url
                or not self.is_inside(url)
                or url.path in self.seen
                or _ASSET.search(url.path)
                or (_is_document(url) and not kind_of(url.path))  # Such as llms.txt.
            ):
                continue
            self.seen.add(url.path)
            name, kind = self.below(url), kind_of(url.path) or "HTML"
            if self.chooser.exclusions.match(name, url.path):
                self.chooser.skips.add(name, EXCLUDED, kind=kind)
            elif not self.robots.can_fetch(str(url), AGENT):
                self.chooser.skips.add(name, "forbidden by robots.txt", kind=kind, is_loss=True)
            elif kind != "HTML" and not (self.chooser.flags.all_files and _is_document(url)):
                self.chooser.skips.add_all([name] * ("_sources/" not in name), BESIDE_A_SITE)
            else:
                self.waiting.append(url)
        if (
            len(self.pages) + len(self.waiting) > MAX_ADDRESSES
            or len(self.seen) > 10 * MAX_ADDRESSES
        ):
            raise BookError(
                f"{self.start}: the site has more than {MAX_ADDRESSES:,} pages; give the address of"
                " a part of it, or leave parts out with --exclude"
            )

    def fetch(self, url: httpx.URL) -> Reply:
        if format := FORMATS.get(posixpath.splitext(url.path)[1].lower()):
            return self.fetcher.get(str(url), most=format.max_bytes)
        return self.fetcher.get(str(url), most=MAX_BYTES, media_types=_HTML)

    def take(self, url: httpx.URL, reply: Reply, *, follows_links: bool) -> None:
        name, file = self.below(url), self.fetcher.file(str(url))
        target = _parsed(reply.location, url) if 300 <= reply.status < 400 else None
        if target and self.is_inside(target) and target != url:
            self.add([target])
        elif reply.status != 200:
            cause = f"the server answered {reply.status}"
            if target == url:
                cause = "it redirects to itself"
            elif target:
                cause = f"it redirects to {target}, outside the book"
            elif reply.status in (TOO_LARGE.status, 415):
                cause = "it is too large" if reply == TOO_LARGE else "it is not a web page"
            if url == self.start:
                raise BookError(f"{url}: {cause}; give the address at which the book is")
            self.chooser.skips.add(
                name, "a redirect that leads to no page" if target else cause, kind="HTML"
            )
        elif _is_document(url):
            self.documents[name] = file
        else:
            path = name if name.lower().endswith(SUFFIXES) else posixpath.join(name, "index.html")
            if says_noindex(reply.robots, AGENT):
                self.chooser.skips.add(path, "marked noindex")
            elif path not in self.pages:
                self.pages[path], self.addresses[path] = file, name
            with suppress(PageError):
                page = HtmlPage(file.read_bytes())
                here = _parsed(page.base, url) if page.base else url
                links = {*page.links()} if follows_links else set()
                links = {link.partition("#")[0] for link in (*links, page.redirect)} - {""}
                self.add(_parsed(link, here or url) for link in sorted(links))

    def site(self, folder: Path) -> Site:
        given = self.chooser.flags
        flags = replace(given, origin=given.origin or self.origin, base=given.base or self.base)
        built = BuiltSite(folder, self.pages, flags, addresses=self.addresses)
        site = WithDocuments(built, self.documents)
        site.kind = f"the site at {self.start}"
        return site


def _is_robots(url: httpx.URL) -> bool:
    """The one file that a redirect may lead to on another origin."""
    is_web = url.scheme in ("http", "https") and not (url.userinfo or url.query)
    return is_web and url.path.endswith("/robots.txt")


def _are_roots(listed: list[httpx.URL]) -> bool:
    """Whether a sitemap lists only folders with nothing in them, such as a site's versions."""
    paths = sorted({url.path for url in listed})
    is_nested = any(after.startswith(path) for path, after in pairwise(paths))
    return not is_nested and all(path.endswith("/") for path in paths)


def _is_document(url: httpx.URL) -> bool:
    return posixpath.splitext(url.path)[1].lower() in FORMATS
