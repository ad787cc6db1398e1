"""`--serve-site`: what is served, and what never is."""

import asyncio

import pytest

from benchmarks.harness import files
from bookside_book import read_book
from bookside_book.model import Rule
from bookside_gateway.site.app import WIDGET_TAG
from bookside_gateway.site.pages import Pages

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


async def status_of_raw(http, path):
    """An HTTP client would tidy the path before sending it."""
    reader, writer = await asyncio.open_connection(http.base_url.host, http.base_url.port)
    writer.write(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    status = int((await reader.readline()).split()[1])
    writer.close()
    return status


@pytest.mark.parametrize("hide", [False, True])
async def test_the_new_formats_are_served_without_their_solutions(tmp_path, serving, hide):
    sheet = files.latex(r"Halve $x$. % wombat" "\n" r"\begin{solution}quokka\end{solution}")
    page = files.course_page("Clay", "<p>It dries.<script>wombat()</script>")
    folder = write(
        tmp_path / "course",
        {
            "sheet.tex": sheet,
            "week.zip": files.zipped({"a.pdf": SHEET}),
            "c.imscc": files.cartridge({"One": {"a.html": page}}),
            "talk.vtt": files.captions((0, "Hello.")),
            "talk.mp4": "A recording",
            "hw3-solutions.vtt": files.captions((0, "It is a quokka.")),
            "hw3-solutions.mp4": "quokka",
        },
    )
    book, gateway = serving(folder, hide_solutions=hide, rules=[Rule("hw3-*", include=True)])
    async with gateway as http:
        replies = {path: await http.get(path) for path in book.served}
        part = await http.get("/talk.mp4", headers={"Range": "bytes=2-"})
        assert (await http.get("/week.zip")).status_code == 404
    assert (part.text, replies["/week.zip/a.pdf"].content) == ("recording", SHEET)
    assert (
        "<math" in replies["/sheet.tex"].text and "dries" in replies["/c.imscc/One/Clay.html"].text
    )
    assert not any("wombat" in reply.text for reply in replies.values())
    telling = {path for path, reply in replies.items() if "quokka" in reply.text}
    assert telling == (set() if hide else {"/sheet.tex", "/hw3-solutions.mp4"})


@pytest.mark.parametrize("hide", [False, True])
def test_a_built_site_keeps_its_captions_but_no_source_that_may_hold_solutions(tmp_path, hide):
    sources = {"a.tex": "x", "a.epub": "x", "a.zip": "x"}
    links = "".join(f'<a href="{name}">it</a>' for name in sources)
    site = {f"{name}.html": PAGE.format(name + links) for name in ("index", "b", "c")}
    write(tmp_path, site | sources | {"talk.vtt": files.captions((0, "Hello."))})
    listed = Pages().listing(
        read_book(tmp_path, count_tokens=len, all_files=False), hide_solutions=hide
    )
    assert listed["/talk.vtt"] == tmp_path / "talk.vtt"
    assert [f"/{name}" in listed for name in sources] == [not hide] * 3


async def test_a_built_site_is_served_with_the_widget_and_nothing_private(tmp_path, serving):
    private = [".env", ".git/config", "data/outbox.db", "drafts/exam.html"]
    pages = ["index.html", "kilns/index.html", "api/index.html", "Öfen.html", "404.html"]
    site = write(
        tmp_path / "site",
        {name: PAGE.format(name) for name in [*pages, *private]}
        | {"game.html": PAGE.format("game") + '<script src="app.js"></script>'}
        | {"app.js": "own", "moved.css": "own", "widget.js": "own", "healthz": "own"},
    )
    (site / "link.css").symlink_to(secret := write(tmp_path, {"secret": "key"}) / "secret")
    _, gateway = serving(site, rules=[Rule("drafts/")], data_dir=site / "data")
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
    sources = ["lab.ipynb", "lab.qmd", "lab.DOCX", "_sources/lab.ipynb.txt", "hw3-answers.pdf"]
    others = ["sheet.pdf", "data.csv", "data.txt"]
    links = "".join(f'<a href="{name}">Get it</a>' for name in sources + others)
    pages = {f"{name}.html": PAGE.format(name) + links for name in ("index", "clay", "kilns")}
    write(tmp_path, pages | dict.fromkeys(sources + others, "x"))
    listed = Pages().listing(read_book(tmp_path, count_tokens=len), hide_solutions=hide)
    assert [n for n in sources + others if f"/{n}" in listed] == (
        others if hide else sources + others
    )


async def test_html_and_pdf_are_served_without_their_hidden_solutions(tmp_path, serving):
    def sheet(heading, text):
        return [files.line(72, 72, heading, "bold", 16), files.line(72, 110, text)]

    quiz = files.pdf(
        sheet("Exercise 1", "How hot does a kiln get when it fires stoneware?"),
        sheet("Solution", "It gets to quokka degrees in the usual course of things."),
        sheet("Cooling", "Leave the door shut until the morning after the firing."),
    )
    exercise = '<p data-type="problem">Halve it.</p><div data-type="solution">quokka</div></main>'
    folder = write(
        tmp_path / "course",
        {
            "quiz.pdf": quiz,
            "sheet.pdf": SHEET,
            "clay.html": PAGE.format("clay"),
            "sums.html": PAGE.format("sums").replace("</main>", exercise)
            + '<script>const key = "quokka"</script>',
            "week 3/more.md": "# Wombat\n\n<details><summary>Solution</summary>quokka</details>",
        },
    )
    book, gateway = serving(folder, hide_solutions=True, rules=[Rule("more.md", include=True)])
    [cited] = [passage.url for passage in book.passages if "door shut" in passage.content]
    async with gateway as http:
        replies = {path: await http.get(path) for path in ["/", *book.served]}
    assert not any(word in r.text for r in replies.values() for word in ("quokka", "Wombat"))
    assert "week 3" not in replies["/"].text
    assert [path for path, reply in replies.items() if reply.status_code != 200] == [
        "/docs/week 3/more"
    ]
    assert "Halve it." in replies["/sums.html"].text
    assert replies["/quiz.pdf"].headers["content-type"].startswith("text/html")
    before, after = replies["/quiz.pdf"].text.split(f'id="{cited.partition("#")[2]}"')
    assert ("How hot" in before, "Cooling" in after) == (True, True)
    assert replies["/sheet.pdf"].content == SHEET
    assert replies["/clay.html"].content.replace(WIDGET_TAG, b"") == PAGE.format("clay").encode()


@pytest.mark.parametrize(
    "page",
    [
        "# Answers to the exercises: quokka\n\nIt is six.",
        "# Kilns\n\n## Quiz\n\nHow hot?\n\n## Solution\n\n### Quokka\n\nVery.",
    ],
)
async def test_a_book_of_one_file_shows_no_heading_of_a_solution(tmp_path, serving, page):
    book, gateway = serving(write(tmp_path, {"a.md": page}) / "a.md", hide_solutions=True)
    async with gateway as http:
        replies = [await http.get(path) for path in ["/", *book.served]]
    assert replies[0].status_code == 200
    assert not any("quokka" in reply.text.lower() for reply in replies)


async def test_an_edited_page_or_script_keeps_its_type_and_may_run_scripts(tmp_path, serving):
    menu = '<li><a href="exam.html">Quokka</a></li>'
    pages = {
        f"{name}.html": PAGE.format(name) + f'<nav>{menu}</nav><script src="menu.js"></script>'
        for name in ("index", "clay", "kilns", "exam")
    }
    site = write(tmp_path / "site", pages | {"menu.js": f"show('{menu}')"})
    _, gateway = serving(site, rules=[Rule("exam.html")])
    async with gateway as http:
        page, script = await http.get("/clay.html"), await http.get("/menu.js")
    assert ("Quokka" in page.text, WIDGET_TAG in page.content) == (False, True)
    assert "script-src" not in page.headers["content-security-policy"]
    assert script.text == "show('<li></li>')"
    assert "javascript" in script.headers["content-type"]


async def test_a_book_of_one_page_is_its_own_home(tmp_path, serving):
    _, gateway = serving(
        write(tmp_path, {"lab.ipynb": LAB, "marks.txt": "Sam failed."}) / "lab.ipynb"
    )
    async with gateway as http:
        assert "Halve it." in (await http.get("/")).text
        assert (await http.get("/marks.txt")).status_code == 404


@pytest.mark.parametrize(("name", "kind"), [("talk.m4a", "audio/mp4"), ("talk.ogv", "video/ogg")])
async def test_a_cited_recording_is_sent_to_be_played_and_not_saved(tmp_path, serving, name, kind):
    captions = "WEBVTT\n\n00:01.000 --> 00:04.000\nWedge the clay well.\n"
    book, gateway = serving(write(tmp_path / "course", {"talk.vtt": captions, name: "sound"}))
    async with gateway as http:
        assert (await http.get(book.passages[0].url)).headers["content-type"] == kind


async def test_a_served_list_keeps_its_letters_and_numbers(tmp_path, serving):
    sheet = files.latex(r"\begin{enumerate}[a)]\item Wedge it.\end{enumerate}")
    folder = write(tmp_path / "course", {"a.tex": sheet, "b.qmd": "1. Clay\n3. Slip"})
    _, gateway = serving(folder)
    async with gateway as http:
        assert '<ol start="1" type="a">' in (await http.get("/a.tex")).text
        assert '<li value="3">Slip' in (await http.get("/b.qmd")).text
