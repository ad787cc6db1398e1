"""Reading a site from its address, on a server that the tests start."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bookside_book import BookError, read_book
from bookside_book.sites import crawl, fetching
from tests.libs.bookside_book.books import content, count_tokens, read_at, skipped, urls
from tests.sites import kiln


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        reply = self.server.replies.get(self.path, 404)
        if isinstance(reply, str | bytes):
            reply = (200, {}, reply)
        status, headers, body = (reply, {}, "") if isinstance(reply, int) else reply
        body = body.encode() if isinstance(body, str) else body
        etag = f'"{hash(body)}"'
        if status == 200 and self.headers["If-None-Match"] == etag:
            status, body = 304, b""
        self.server.asked.append((self.path, status))
        self.send_response(status)
        usual = {"Content-Type": "text/html", "Content-Length": len(body), "ETag": etag}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    monkeypatch.setattr(fetching, "RETRY_SECONDS", (0, 0))
    servers = []

    def start(replies):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.replies, server.asked = replies, []
        server.origin = f"http://127.0.0.1:{server.server_port}"
        server.read = lambda path="/book/", **options: read_at(
            server.origin + path, data_dir=tmp_path, **options
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def page(text, *links):
    menu = "".join(f'<a href="{link}">Link</a>' for link in links)
    return f"<nav>{menu}</nav><main><p>{text}</p></main>"


def moved(to):
    return 301, {"Location": to}, ""


def chapters():
    names = [f"{name}.html" for name in "abcde"]
    return {"/book/": page("Home.", *names)} | {f"/book/{n}": page(f"On {n}.") for n in names}


@pytest.mark.parametrize("generator", ["material", "mdbook"])
def test_a_site_reads_the_same_from_its_address_as_from_its_folder(serve, generator):
    folder = kiln.BUILT / generator
    files = {f"/book/{f.relative_to(folder)}": f.read_bytes() for f in folder.rglob("*.*")}
    server = serve(files | {path.removesuffix("index.html"): data for path, data in files.items()})
    steps = []
    book = server.read(progress=lambda *step: steps.append(step))
    local = read_book(folder, count_tokens=count_tokens)
    assert (book.passages, book.outline) == (local.passages, local.outline)
    assert (book.site_url, book.served) == (server.origin, {})
    assert steps[0][0] < steps[-1][0] == steps[-1][1]


def test_nothing_outside_the_origin_and_path_is_asked_for(serve):
    other = serve({"/book/x": page("Other.")})
    away = f"{other.origin}/book/x"
    links = [
        away,
        "/bookshop",
        "../up",
        "%2e%2e/up",
        "out",
        "up",
        "old",
        "loop",
        "new?page=2#a",
        "//[",
    ]
    server = serve(
        {
            "/book": moved("/book/"),
            "/robots.txt": f"Sitemap: {other.origin}/sitemap.xml",
            "/book/": page("Home.", *links),
            "/book/out": moved(away),
            "/book/up": moved("/up"),
            "/book/old": moved("new"),
            "/book/loop": moved("loop"),
            "/book/new": page("New."),
        }
    )
    assert sorted(urls(server.read("/book"))) == ["/book/", "/book/new"]
    assert other.asked == []
    outside = {path for path, _ in server.asked if not path.startswith("/book/") or "%" in path}
    assert outside == {"/book", "/robots.txt", "/sitemap.xml"}


def test_a_sitemap_says_which_pages_there_are(serve):
    server = serve(chapters())
    listed = "".join(f"<loc>{server.origin}{p}</loc>" for p in ["/book/z.html", "/book/gone", "/z"])
    server.replies |= {
        "/robots.txt": f"Sitemap: {server.origin}/maps.xml",
        "/maps.xml": f"<sitemapindex><loc>{server.origin}/map.xml.gz</loc></sitemapindex>",
        "/map.xml.gz": gzip.compress(f"<urlset>{listed}</urlset>".encode()),
        "/book/z.html": page("Unlinked."),
    }
    book = server.read()
    assert (content(book), skipped(book)) == (
        "Unlinked.\n\nHome.",
        {"gone": "the server answered 404"},
    )


def test_robots_noindex_and_exclusions_are_obeyed(serve):
    server = serve(chapters() | {"/robots.txt": "User-agent: *\nDisallow: /book/a"})
    server.replies["/book/b.html"] = (200, {"X-Robots-Tag": "noindex"}, page("No."))
    book = server.read(exclude=["c.*", f"{server.origin}/book/d.html"])
    assert urls(book) == ["/book/e.html", "/book/"]
    assert not {"/book/a.html", "/book/c.html", "/book/d.html"} & dict(server.asked).keys()
    server.replies["/robots.txt"] = "User-agent: bookside\nDisallow: /"
    with pytest.raises(BookError, match=r"robots\.txt forbids"):
        server.read()


def test_the_next_reading_fetches_only_what_changed(serve):
    server = serve(chapters())
    server.read()
    server.replies |= {"/book/a.html": page("Edited."), "/book/b.html": 404}
    server.asked.clear()
    book = server.read()
    assert [path for path, status in server.asked if status == 200] == ["/book/a.html"]
    assert book.summary.pages == 5 and "Edited." in content(book)


@pytest.mark.parametrize(
    "fault", [503, 429, (200, {"Content-Length": 999, "ETag": "a"}, "<p>Cut"), 403]
)
def test_a_failure_part_way_never_shrinks_the_book(serve, fault):
    server = serve(chapters() | {"/book/c.html": fault})
    if fault != 403:
        with pytest.raises(BookError, match=r"c\.html: .*nothing was indexed"):
            server.read()
    server.replies |= chapters()
    whole = server.read()
    server.replies["/book/c.html"] = fault
    again = server.read()
    assert again.passages == whole.passages and "the last copy is used" in again.warnings[0]


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [(crawl, "MAX_ADDRESSES", "more than 3 pages"), (fetching, "MAX_TOTAL_BYTES", "larger than")],
)
def test_a_site_past_a_limit_is_refused(serve, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(BookError, match=message):
        serve(chapters()).read()


def test_bodies_are_decoded_by_their_headers_and_within_the_limit(serve, monkeypatch):
    monkeypatch.setattr(crawl, "MAX_BYTES", 1000)
    latin = (
        200,
        {"Content-Type": "text/html; charset=latin-1"},
        page("Café", "big").encode("latin-1"),
    )
    bomb = (200, {"Content-Encoding": "gzip"}, gzip.compress(b"a" * 100_000))
    book = serve({"/book/": latin, "/book/big": bomb}).read()
    assert (content(book), skipped(book)) == ("Café", {"big": "it is too large"})


def test_documents_are_read_when_named_or_asked_for(serve):
    texts = {"/book/n.txt": "Notes.", "/book/llms-full.txt": "Every page."}
    server = serve({"/book/": page("Home.", *texts)} | texts)
    book = server.read()
    assert (urls(book), list(skipped(book))) == (["/book/"], ["n.txt"])
    assert urls(server.read(all_files=True)) == ["/book/", "/book/n.txt"]
    assert content(server.read("/book/n.txt")) == "Notes."


@pytest.mark.parametrize(
    ("reply", "cause"), [(404, "answered 404"), (moved("/new/"), "redirects to")]
)
def test_a_wrong_address_is_named(serve, reply, cause):
    with pytest.raises(BookError, match=cause):
        serve({"/book/": reply}).read()


def sitemap(server, *paths, tag="urlset"):
    return f"<{tag}>{''.join(f'<loc>{server.origin}{path}</loc>' for path in paths)}</{tag}>"


def test_a_sitemap_of_versions_alone_is_not_the_whole_site(serve):
    server = serve(chapters())
    server.replies["/sitemap.xml"] = sitemap(server, "/book/", "/old/")
    assert server.read().summary.pages == 6


def test_a_sitemap_may_come_in_pages(serve):
    server = serve(chapters() | {"/book/": page("Home.")})
    maps = ["/sitemap.xml?page=1", "/sitemap.xml?page=2"]
    server.replies |= {
        "/sitemap.xml": sitemap(server, *maps, tag="sitemapindex"),
        maps[0]: sitemap(server, "/book/a.html"),
        maps[1]: sitemap(server, "/book/b.html"),
    }
    assert sorted(urls(server.read())) == ["/book/", "/book/a.html", "/book/b.html"]


@pytest.mark.parametrize("failing", ["/sitemap.xml", "/2.xml"])
def test_links_stand_in_for_a_sitemap_that_fails(serve, failing):
    server = serve(chapters())
    server.replies |= {
        "/sitemap.xml": sitemap(server, "/1.xml", "/2.xml", tag="sitemapindex"),
        "/1.xml": sitemap(server, "/book/a.html"),
    } | {failing: 500}
    book = server.read()
    assert (book.summary.pages, failing in book.warnings[0]) == (6, True)


@pytest.mark.parametrize(
    ("header", "is_read"),
    [
        ("googlebot: noindex", True),
        ("googlebot: nofollow, noindex", True),
        ("max-image-preview: none", True),
        ("max-snippet: 20, noindex", False),
        ("googlebot: nofollow, Bookside: none", False),
    ],
)
def test_noindex_for_another_crawler_is_not_for_bookside(serve, header, is_read):
    server = serve(chapters() | {"/book/a.html": (200, {"X-Robots-Tag": header}, page("A."))})
    assert ("/book/a.html" in urls(server.read())) == is_read


@pytest.mark.parametrize(("path", "is_obeyed"), [("/robots.txt", True), ("/other", False)])
def test_robots_may_redirect_to_another_origins(serve, path, is_obeyed):
    other = serve({path: "User-agent: *\nDisallow: /book/a"})
    server = serve(chapters() | {"/robots.txt": moved(other.origin + path)})
    assert ("/book/a.html" not in urls(server.read())) == is_obeyed == bool(other.asked)
