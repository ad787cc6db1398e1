"""A teacher's files, through the API of a running Bookside."""

import socket
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from benchmarks.harness import files, stack
from benchmarks.harness.waiting import wait_for
from tests.libs.bookside_book.books import write
from tests.services.gateway.uploads.teacher import Teacher, department, pdf, route

TIDES = "# Tides\n\nThe moon pulls the sea into two bulges."
WAVES = "Wind drags the surface of the sea into waves."
LONG = "# Sea\n\n" + "The sea is wide.\n\n" * 100_000
HTML = {"Accept": "text/html"}


def stored(server, teacher):
    folder = server.data_dir / "uploads"
    return [f.read_bytes() for f in folder.rglob("*") if f.is_file() and teacher.name in str(f)]


def test_files_are_accounted_for_and_reach_students_only_when_published(teacher):
    week = files.zipped({"waves.pdf": pdf(WAVES), "roster.txt": "Ann is zqann."})
    given = {"tides.md": TIDES, "week 1.zip": week, "exam [1].pdf": pdf("Name the zqreef.")}
    listed = teacher.upload(given | {"old.doc": "x", "_more.txt": "Sand is zqsand."}).settled()
    assert {path: file["state"] for path, file in listed["files"].items()} == {
        "tides.md": "read",
        "week 1.zip/waves.pdf": "read",
        "week 1.zip/roster.txt": "held",
        "exam [1].pdf": "held",
        "old.doc": "skipped",
        "_more.txt": "skipped",
    }
    assert "save it as .docx" in listed["files"]["old.doc"]["reason"]
    assert "--" not in str(listed)
    assert WAVES in teacher.http.get(route("week 1.zip/waves.pdf")).text
    assert teacher.pages() == {}
    assert teacher.student.get("/week 1.zip/waves.pdf").status_code == 404

    assert not teacher.publish()["has_changes"]
    asked = teacher.student.post("/api/query", json={"question": "What makes waves?"}).json()
    cited = asked["sources"][0]["url"].partition("#")[0]
    assert teacher.student.get(cited).content == pdf(WAVES)
    assert teacher.student.get(cited, params={"page": 1}).headers["content-type"] == "image/png"
    assert teacher.http.get(cited, headers={"Authorization": ""}).status_code == 401
    assert "zq" not in teacher.text()
    assert teacher.student.get("/exam [1].pdf").status_code == 404

    teacher.change("exam [1].pdf", included=True)
    teacher.http.patch("/api/admin/files", json={"all_files": True}).raise_for_status()
    listed = teacher.upload({"tides.md": f"{TIDES} Twice a day.", "week 1.zip": week}).listed()
    is_changed = {path: file["is_changed"] for path, file in listed["files"].items()}
    assert is_changed["tides.md"]
    assert {changed for path, changed in is_changed.items() if "week 1" in path} == {False}
    assert "zq" not in teacher.text()
    teacher.publish()
    assert [word in teacher.text() for word in ("zqreef", "zqsand", "zqann")] == [True, True, False]


@pytest.mark.parametrize("others", [{}, {"tides.md": TIDES}])
def test_only_the_teacher_sees_the_text_of_a_held_file(teacher, others):
    week = files.zipped({"e\u0301/roster.txt": "Ann is zqann."})
    teacher.upload(others | {"a.zip": week, "exam.pdf": pdf("Name the zqreef.")}).publish()
    for path, word in {"a.zip/é/roster.txt": "zqann", "exam.pdf": "zqreef"}.items():
        shown = teacher.http.get(route(path)).text
        assert (word in shown, shown.count("zq")) == (True, 1)
        assert word in teacher.http.get("/admin", params={"view": "file", "path": path}).text
        assert teacher.student.get(route(path)).status_code == 401
    assert "zq" not in teacher.text()


def test_a_mistyped_book_gives_a_browser_a_page_and_capitals_lead_to_the_book(teacher):
    for path in ("/b/nope/", "/b/nope/admin", "/b/Nope"):
        shown = teacher.operator.get(path, headers=HTML)
        assert (shown.status_code, "<h1>There is no page" in shown.text) == (404, True)
        assert teacher.operator.get(path).json()["detail"] == "There is no book named nope."
    for rest, reached in {"": "/", "/admin?view=files": "/admin?view=files"}.items():
        reply = teacher.operator.get(f"/b/{teacher.name.upper()}{rest}", follow_redirects=True)
        assert reply.url == teacher.url + reached


@pytest.mark.system
def test_a_withdrawal_needs_no_publish_and_publishes_nothing_else(teacher):
    latex = files.latex("Ice is zqice.")
    teacher.upload({"waves.pdf": pdf(WAVES), "ice.tex": latex, "ice.pdf": pdf("Ice is zqice.")})
    teacher.publish()
    assert "zqice" in teacher.text()
    teacher.upload({"draft.txt": "This is zqdraft."}).change("ice.tex", withdrawn=True).settled()
    assert "zq" not in teacher.text()
    assert teacher.student.get("/ice.pdf").status_code == 404

    teacher.http.delete(route("ice.tex")).raise_for_status()
    teacher.change("waves.pdf", withdrawn=True).settled()
    assert teacher.student.get("/waves.pdf").status_code == 404
    wait_for(lambda: "Nothing is published" in teacher.text())
    assert WAVES not in teacher.text()

    teacher.change("waves.pdf", withdrawn=False).settled()
    assert WAVES in teacher.text()
    assert "zq" not in teacher.text()


@pytest.mark.system
def test_a_withdrawal_does_not_wait_for_a_long_draft_to_be_read(teacher):
    teacher.upload(
        {"tides.md": TIDES, "a.zip": files.zipped({"e\u0301.pdf": pdf(WAVES)})}
    ).publish()
    assert teacher.student.get("/a.zip/é.pdf").status_code == 200
    teacher.upload({"long.zip": files.zipped({f"{n}.md": LONG for n in range(3)})})
    wait_for(lambda: teacher.listed()["progress"]["stage"] == "reading")
    teacher.change("a.zip/é.pdf", withdrawn=True)
    wait_for(lambda: teacher.student.get("/a.zip/é.pdf").status_code == 404)
    listed = teacher.listed()["files"]
    teacher.http.delete(route("long.zip"))
    assert listed["long.zip"]["state"] == "unread"
    assert listed["a.zip/é.pdf"]["withdrawn"]


def test_a_folder_is_released_on_its_date(teacher):
    teacher.upload({"tides.md": TIDES, "week2/waves.pdf": pdf(WAVES)})
    teacher.change("week2", release_at="2999-01-01T09:00:00+01:00").publish()
    assert WAVES not in teacher.text()
    assert teacher.student.get("/week2/waves.pdf").status_code == 404
    soon = datetime.now(UTC) + timedelta(seconds=2)
    teacher.change("week2", release_at=soon.isoformat())
    wait_for(lambda: teacher.student.get("/week2/waves.pdf").status_code == 200)
    assert datetime.now(UTC) > soon


def test_losing_most_of_the_book_needs_replace_and_deleting_it_leaves_nothing(server, teacher):
    teacher.upload({"a/tides.txt": TIDES, "a/waves.txt": WAVES}).publish()
    teacher.http.delete(route("a")).raise_for_status()
    listed = teacher.upload({"ice.txt": "Ice floats."}).publish()
    assert listed["lost_pages"] == ["a/tides.txt", "a/waves.txt"]
    assert WAVES in teacher.text()
    assert not teacher.publish(replace=True)["lost_pages"]
    assert list(teacher.pages()) == ["/ice.txt"]
    wait_for(lambda: not any(WAVES.encode() in content for content in stored(server, teacher)))
    assert stored(server, teacher)
    teacher.operator.delete(f"/api/admin/books/{teacher.name}").raise_for_status()
    assert not list((server.data_dir / "uploads").rglob(f"{teacher.name}*"))


def test_a_book_of_only_private_files_says_which(teacher):
    listed = teacher.upload({"exam.txt": "Name the reef."}).publish()
    assert listed["files"]["exam.txt"]["state"] == "held"
    assert listed["problem"] and not listed["published_at"]


def test_an_uploaded_page_is_never_sent(teacher):
    script = "<script>alert(1)</script>"
    page = (
        f"<!doctype html><title>Tides</title><h1>Tides</h1><p>The sea rises.<img src=a.svg>{script}"
    )
    others = {"a.svg": f"<svg>{script}</svg>", "a.js": "alert(1)", "fake.pdf": page, "a.png": page}
    teacher.upload(dict.fromkeys(("index.html", "a.html", "b.html"), page) | others).publish()
    assert "The sea rises" in teacher.text()
    for path in ("", "index.html", "a.html", "a", "a.svg", "a.js", "fake.pdf", "a.png"):
        reply = teacher.student.get(f"/{path}", headers=HTML, follow_redirects=True)
        is_picture = reply.headers["content-type"] == "image/png"
        assert "alert(1)" not in reply.text or is_picture, path
        assert reply.headers["x-content-type-options"] == "nosniff"
    assert teacher.student.get("/a.html").headers["location"] == "./#/a.html"
    missing = teacher.student.get("/no/such.pdf", headers=HTML)
    assert (missing.status_code, '<a href="../">' in missing.text) == (404, True)


@pytest.mark.parametrize(
    "path",
    ["%2E%2E/x.md", "a/%2E%2E/%2E%2E/x.md", ".env", "a%5Cb.md", "a//b.md", "a%00.md", "x" * 300],
)
def test_a_path_that_is_no_files_is_refused(teacher, path):
    assert teacher.http.put(f"/api/admin/files/{path}", content="Text.").status_code == 422
    assert not teacher.listed()["files"]


def test_an_upload_that_is_refused_or_cut_changes_nothing(server, teacher):
    teacher.upload({"a.bin": bytes(1_500_000), "tides.md": TIDES}).settled()
    before = teacher.listed(), sorted(c for c in stored(server, teacher) if c[:1] != b"{")
    for content in (bytes(600_000), iter([bytes(300_000)] * 2)):
        refused = teacher.http.put(route("tides.md"), content=content)
        assert (refused.status_code, "2 MB" in refused.text) == (413, True)
    assert teacher.http.put(route("tides.md/b.md"), content="Text.").status_code == 422
    assert teacher.student.put(route("b.md"), content="Text.").status_code == 401
    head = (
        f"PUT /b/{teacher.name}{route('tides.md')} HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {teacher.made['author_token']}\r\nContent-Length: 100\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"{head}# Half".encode())
    wait_for(
        lambda: 'method="PUT",route="/api/admin/files/{path:path}",status="499"' in server.metrics()
    )
    assert (teacher.listed(), sorted(c for c in stored(server, teacher) if c[:1] != b"{")) == before


@pytest.fixture
def listener():
    """The address of a server of the test's own, and the requests that it has had."""
    asked = []

    class Noting(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Noting) as noting:
        threading.Thread(target=noting.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{noting.server_port}", asked
        noting.shutdown()


def leading_to(outside, url):
    """Books that name a folder outside them, or an address, in each way that a format has."""
    up = "../" * 12 + str(outside)[1:]
    docs = "module.exports={title:'A',url:'%s',baseUrl:'/',presets:[['classic',{docs:%s}]]}"
    entities = (
        f'<!DOCTYPE p [<!ENTITY a SYSTEM "file://{outside}/a.md"><!ENTITY b SYSTEM "{url}">]>'
    )
    own = {"docs/b.md": TIDES}
    return {
        "includes": {
            "a.mdx": f"import A from '{up}/a.md';\n\n# A\n\nText ![a]({url}/a.png)\n\n<A />",
            "b.tex": files.latex(rf"Text. \input{{{outside}/a.md}} \input{{{url}/a}}"),
            "c.qmd": f"# C\n\nText.\n\n{{{{< include {up}/a.md >}}}}",
            "d.html": f"<h1>D</h1><p>Text.<iframe src='{url}'></iframe><img src='{url}/a.png'>",
            "e.epub": files.epub({"a": f"{entities}<p>Text &a; &b;</p>"}),
            "f.zip": files.zipped({f"{up}/new.md": TIDES}),
        },
        "docs_dir": {"mkdocs.yml": f"site_name: A\nsite_url: {url}\ndocs_dir: {outside}"},
        "INHERIT": own | {"mkdocs.yml": f"INHERIT: {outside}/mkdocs.yml"},
        "mdBook": {"book.toml": f"[book]\nsrc = '{outside}'"},
        "Docusaurus": {"docusaurus.config.js": docs % (url, f"{{path:'{outside}'}}")},
        "sidebars": own
        | {"docusaurus.config.js": docs % (url, f"{{sidebarPath:'{outside}/sidebars.json'}}")},
    }


def test_nothing_outside_the_upload_is_read_or_fetched(server, tmp_path, listener):
    url, asked = listener
    outside = {
        "a.md": "# Outside\n\nThis is zqoutside.",
        "SUMMARY.md": "- [zqoutside](a.md)",
        "mkdocs.yml": "site_name: zqoutside",
        "sidebars.json": '{"a": [{"type": "category", "label": "zqoutside", "items": ["b"]}]}',
    }
    books = leading_to(write(tmp_path / "outside", outside), url)
    teachers = {name: Teacher(server.url).upload(book) for name, book in books.items()}
    for name, teacher in teachers.items():
        listed = teacher.publish()
        assert bool(listed["problem"]) == (name not in ("includes", "sidebars")), listed
        assert not listed["problem"] or "outside" in listed["problem"]
        assert not any(b"zqoutside" in content for content in stored(server, teacher)), name
    assert asked == []
    assert len(list((tmp_path / "outside").iterdir())) == len(outside)


def test_a_book_from_the_command_shows_its_source_and_takes_no_uploads(server, teacher, tmp_path):
    teacher.upload({"tides.md": TIDES}).publish()
    book = write(tmp_path / "sea-notes", {"tides.md": TIDES})
    env = {"BOOKSIDE_INGEST_TOKEN": teacher.made["ingest_token"]}
    sent = stack.bookside("ingest", book, "--url", teacher.url, env=env)
    assert sent.returncode == 0, sent.stderr
    listed = teacher.listed()
    assert (listed["takes_uploads"], listed["source"]) == (False, "sea-notes")
    assert teacher.http.put(route("a.md"), content=TIDES).status_code == 409
    assert teacher.http.post("/api/admin/publish").status_code == 409


@pytest.mark.system
def test_a_kill_leaves_the_old_book_or_the_new_one(tmp_path, embedder_addr):
    def edition(n):
        text = "\n\n".join(f"## Part {i}\n\nEdition zq{n} has part {i}." for i in range(150))
        return {"a.txt": f"This is zq{n}.", "b.md": f"# B\n\n{text}", "c.pdf": pdf(f"It is zq{n}.")}

    def editions():
        text = teacher.text() + teacher.student.get("/c.pdf").text
        assert teacher.student.get("/c.pdf").content in [edition(n)["c.pdf"] for n in range(3)]
        return {n for n in range(3) if f"zq{n}" in text}

    def is_at(stage):
        progress = teacher.listed()["progress"]
        return not progress or (progress["is_publishing"] and progress["stage"] == stage)

    port = stack.free_port()
    server = department(tmp_path, embedder_addr, port)
    try:
        teacher = Teacher(server.url).upload(edition(0))
        teacher.publish()
        for n, stage in [(1, "reading"), (2, "indexing")]:
            teacher.upload(edition(n)).http.post("/api/admin/publish").raise_for_status()
            with socket.create_connection(("127.0.0.1", port)) as cut:
                cut.sendall(
                    f"PUT /b/{teacher.name}{route('a.txt')} HTTP/1.1\r\nHost: localhost\r\n"
                    f"Authorization: Bearer {teacher.made['author_token']}\r\n"
                    "Content-Length: 100\r\n\r\nHalf".encode()
                )
                while not is_at(stage):
                    time.sleep(0.02)
                server.kill()
            server = department(tmp_path, embedder_addr, port)
            assert editions() in ({n - 1}, {n})
            assert not teacher.settled()["problem"]
            assert editions() == {n}
    finally:
        server.stop()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"BOOKSIDE_UPLOAD_MEMORY_MB": 40}, "40 MB of memory"),
        ({"BOOKSIDE_UPLOAD_SECONDS": 1}, "over 1 seconds"),
        ({"BOOKSIDE_UPLOAD_QUOTA_MB": 1}, "unpack to over 4 MB"),
    ],
)
def test_reading_stops_at_its_limits(tmp_path, embedder_addr, setting, cause):
    long = {f"{n}.md": LONG for n in range(10)}
    with department(tmp_path, embedder_addr, **setting) as server:
        listed = Teacher(server.url).upload({"a.zip": files.zipped(long)}).publish()
    assert cause in listed["problem"]
    assert not listed["published_at"]
