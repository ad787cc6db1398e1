"""`--serve-site`: what is served, and what never is."""

import asyncio

import pytest

from bookside_book import read_book
from bookside_gateway.site.app import WIDGET_TAG, Site
from bookside_gateway.site.pages import Pages
from tests.libs.bookside_book.formats import files
from tests.services.gateway import rig

PAGE = (
    "<!doctype html><title>{0}</title><body><main><h1>{0}</h1><p>All about {0}.</p></main></body>"
)
LAB = files.notebook(
    files.prose("# Lab\n\n## The mean\n\nSee [the notes](../notes.md#cones)."),
    files.prose('<img src=x onerror="alert(1)"><script>alert(2)</script>[Go](javascript:alert(3))'),
    files.prose("It is $x^2$, not $\\text{<i>}$."),
    files.code("print('<b>')", files.result(image_png="aGk=")),
    files.prose("Sum it.", tags=["exercise"]),
    files.code("total = 41", files.printed("forty-two"), tags=["solution"]),
    files.prose("## Exercise 2\n\nHalve it.\n\n### Solution\n\n- It is twenty-one."),
)
SHEET = files.pdf([files.line(72, 72, "Wedge the clay well before you throw it.")])


def write(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.fixture
def serving(tmp_path):
    def serving(folder, *, hide_solutions=False, **options):
        pages, site = Pages(), Site()
        book = read_book(
            folder, count_tokens=lambda t: len(t.split()), on_page=pages.add, **options
        )
        site.publish(pages.listing(book, hide_solutions=hide_solutions), book.base)
        nowhere = f"unix:{tmp_path}/nothing"
        down = {f"{name}_addr": nowhere for name in ("retriever", "logger", "answerer")}
        return book, rig.gateway(site=site, data_dir=tmp_path / "gateway", **down)

    return serving


async def status_of_raw(http, path):
    """An HTTP client would tidy the path before sending it."""
    reader, writer = await asyncio.open_connection(http.base_url.host, http.base_url.port)
    writer.write(f"GET {path} HTTP/1.1\r\nHost: a\r\n\r\n".encode())
    status = int((await reader.readline()).split()[1])
    writer.close()
    return status


async def test_a_built_site_is_served_with_the_widget_and_nothing_private(tmp_path, serving):
    private = [".env", ".git/config", "data/outbox.db", "drafts/exam.html"]
    pages = ["index.html", "kilns/index.html", "api/index.html", "Öfen.html", "404.html"]
    site = write(
        tmp_path / "site",
        {name: PAGE.format(name) for name in [*pages, *private]}
        | {"app.js": "own", "moved.css": "own", "widget.js": "own", "healthz": "own"},
    )
    (site / "link.css").symlink_to(secret := write(tmp_path, {"secret": "key"}) / "secret")
    _, gateway = serving(site, exclude=["drafts/"], data_dir=site / "data")
    (site / "moved.css").unlink()
    (site / "moved.css").symlink_to(secret)
    async with gateway as http:
        for path, name in zip(["/", "/kilns", "/api/", "/Öfen"], pages, strict=False):
            reply = await http.get(path, follow_redirects=True)
            assert reply.content.replace(WIDGET_TAG, b"") == PAGE.format(name).encode()
            assert reply.content.endswith(WIDGET_TAG + b"</body>")
        script = await http.get("/app.js")
        assert (script.text, "javascript" in script.headers["content-type"]) == ("own", True)
        again = await http.get("/app.js", headers={"If-None-Match": script.headers["etag"]})
        assert again.status_code == 304
        assert again.headers["content-security-policy"] == script.headers["content-security-policy"]
        for path in ("/widget.js", "/healthz"):
            assert (await http.get(path)).text != "own"
        outside = ["../secret", "%2e%2e/secret", "kilns/..%2f..%2fsecret", f"/{secret}", "%00"]
        for path in [*private, *outside, "link.css", "moved.css"]:
            assert await status_of_raw(http, f"/{path}") == 404, path
        lost = await http.get("/lost", headers={"Accept": "text/html"})
        assert (lost.status_code, "404.html" in lost.text) == (404, True)


@pytest.mark.parametrize("hide", [False, True], ids=["show", "hide"])
async def test_each_citation_of_a_folder_opens_something_readable(tmp_path, serving, hide):
    folder = write(
        tmp_path / "course",
        {
            "week 1/lab #1.ipynb": LAB,
            "notes.md": "# Notes\n\n## Cones\n\nA cone bends.\n",
            "sheet.pdf": SHEET,
            "rules.docx": files.docx(files.paragraph("Be on time."), comment="Sam never is."),
            "scan.pdf": files.pdf([files.SCAN]),
            "grades.csv": "Sam,F",
        },
    )
    book, gateway = serving(folder, hide_solutions=hide, base_url="/art/")
    urls = {passage.file_path: passage.url.partition("#")[0] for passage in book.passages}
    async with gateway as http:
        home = (await http.get("/", follow_redirects=True)).text
        assert all(f'href="{url}' in home for url in urls.values())
        sheet = await http.get(urls["sheet.pdf"])
        assert (sheet.content, sheet.headers["content-type"]) == (SHEET, "application/pdf")
        rules = (await http.get(urls["rules.docx"])).text
        assert ("Be on time." in rules, "Sam" in rules) == (True, False)
        lab = (await http.get(urls["week 1/lab #1.ipynb"])).text
        for part in ('<h2 id="The-mean">', "&lt;b&gt;", "data:image/png", "Sum it.", "Halve it."):
            assert part in lab
        assert f'href="{urls["notes.md"]}#cones"' in lab
        assert ("<msup><mi>x</mi><mn>2</mn></msup>" in lab, "<i>" in lab) == (True, False)
        assert ("alert" in lab, WIDGET_TAG.decode() in lab) == (False, True)
        assert [part in lab for part in ("total =", "forty-two", "twenty-one", "<li>")] == [
            not hide
        ] * 4
        for name in ("scan.pdf", "grades.csv"):
            assert (await http.get(f"/art/{name}")).status_code == 404


@pytest.mark.parametrize("hide", [False, True], ids=["show", "hide"])
def test_a_built_sites_sources_are_withheld_while_solutions_are_hidden(tmp_path, hide):
    sources = ["lab.ipynb", "lab.qmd", "lab.DOCX", "_sources/lab.ipynb.txt"]
    others = ["sheet.pdf", "data.csv", "data.txt"]
    links = "".join(f'<a href="{name}">Get it</a>' for name in sources + others)
    pages = {f"{name}.html": PAGE.format(name) + links for name in ("index", "clay", "kilns")}
    write(tmp_path, pages | dict.fromkeys(sources + others, "x"))
    listed = Pages().listing(read_book(tmp_path, count_tokens=len), hide_solutions=hide)
    assert [n for n in sources + others if f"/{n}" in listed] == (
        others if hide else sources + others
    )


async def test_a_book_of_one_page_is_its_own_home(tmp_path, serving):
    _, gateway = serving(
        write(tmp_path, {"lab.ipynb": LAB, "marks.txt": "Sam failed."}) / "lab.ipynb"
    )
    async with gateway as http:
        assert "Halve it." in (await http.get("/")).text
        assert (await http.get("/marks.txt")).status_code == 404
