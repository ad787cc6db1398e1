"""Making, setting up and deleting books, through the routes and the command."""

import re
import sqlite3
from contextlib import closing

import pytest

from benchmarks.harness import stack
from bookside.v1.retriever_pb2 import BookSettings
from bookside_gateway.access.code import AccessCode
from tests import scripted_openai as script
from tests.many_books.department import ADMIN, QUESTION, bearer, course, send
from tests.services.gateway.rig import assert_error


def test_a_book_is_made_set_up_listed_and_deleted_with_no_default_book(start, tmp_path):
    with start() as served:
        http = served.http
        assert f"{served.url}/admin" in served.process.output
        assert "No book here is open" in http.get("/").text
        for name in ("Physics", "a b", "-a", "../a", "", "default", "x" * 41):
            assert_error(http.post("/api/admin/books", json={"name": name}, headers=ADMIN), 422)
        made, other = served.make("physics", "otter"), served.make("music", "heron", access_code="")
        assert len({made["access_code"], other["access_code"], None}) == 3
        assert_error(http.post("/api/admin/books", json={"name": "music"}, headers=ADMIN), 409)
        assert_error(served.ask("chemistry"), 404, "no book named chemistry")
        assert_error(served.ask("physics"), 401)
        turn = served.ask("physics", made["access_code"]).json()
        assert "zqotter" in turn["answer"]
        assert http.get("/b/physics?a=1").headers["location"] == "physics/?a=1"
        assert http.get("/readyz").status_code == 200
        assert "physics" not in http.get("/").text

        def as_author(**fields):
            author = bearer(made["author_token"])
            return http.patch("/b/physics/api/admin/book", json=fields, headers=author)

        assert_error(as_author(daily_token_budget=10**9), 403)
        assert_error(as_author(access_code="  "), 422)
        assert_error(as_author(allowed_sites=["*"]), 422)
        site = {"Origin": "https://example.org"}
        assert_error(served.ask("physics", made["access_code"], headers=site), 403)
        as_author(access_code=None, title="<Physics>", allowed_sites=["example.org/notes/"])
        assert served.ask("physics", headers=site).headers["access-control-allow-origin"]
        assert_error(served.ask("music", other["access_code"], headers=site), 403)
        assert http.get("/b/physics/api/book").json()["title"] == "<Physics>"
        assert re.findall(r'href="(\./.*?)".*?>(.*?)<', http.get("/").text) == [
            ("./b/physics/", "&lt;Physics&gt;")
        ]
        as_author(solutions="hide")
        assert [book["solutions"] for book in served.books().values()] == ["show", "hide"]
        assert "Not zqotter" not in http.get("/b/physics/page/read?page=gates.md").text

        # An ingest token can neither read the code nor set it.
        ingest = other["ingest_token"]
        assert (
            other["access_code"] not in http.get("/b/music/api/ingest", headers=bearer(ingest)).text
        )
        send(
            f"{served.url}/b/music", ingest, course(tmp_path, "heron"), BookSettings(access_code="")
        )
        assert_error(served.ask("music"), 401)
        assert_error(http.get("/b/music/api/admin/book", headers=bearer(ingest)), 401)

        http.post("/api/admin/books/physics/author_token", headers=ADMIN).raise_for_status()
        assert_error(as_author(title="Mine"), 401)

        served.ask("music", other["access_code"]).raise_for_status()
        http.post("/b/physics/api/practice").raise_for_status()
        assert http.delete("/api/admin/books/physics", headers=ADMIN).status_code == 204
        assert_error(served.ask("physics"), 404)
        assert_error(http.delete("/api/admin/books/physics", headers=ADMIN), 404)
        assert list(served.books()) == ["music"]
        assert not (tmp_path / "data" / "books" / "physics").exists()
        with closing(sqlite3.connect(tmp_path / "data" / "bookside.db")) as database:
            stored = "".join(database.iterdump())
        assert "zqotter" not in stored and "zqheron" in stored

        again = served.make("physics")
        reader = bearer(again["access_code"])
        assert_error(http.get("/b/physics/api/book", headers=reader), 503)
        assert_error(http.get(f"/b/physics/api/sessions/{turn['session_id']}", headers=reader), 404)


@pytest.mark.system
def test_the_command_names_a_book_which_inherits_the_code(start, tmp_path, embedder_addr):
    code = {"BOOKSIDE_ACCESS_CODE": "for-the-department"}
    env = code | {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ADMIN_TOKEN": "admin"}
    data = ["--data-dir", tmp_path / "data"]
    stack.bookside("ingest", course(tmp_path, "heron"), *data, "--book", "music", env=env)
    with start(course(tmp_path, "otter"), "--book", "physics", **code) as served:
        assert f"{served.url}/b/physics/widget.js" in served.process.output
        assert {n: b["source"] for n, b in served.books().items()} == {
            "music": "command",
            "physics": "command",
        }
        assert_error(served.ask("music"), 401)
        assert "No book here is open" in served.http.get("/").text
        named = ["--url", served.url, "--book", "music"]
        assert "zqheron" in stack.bookside("ask", QUESTION, *named, env=env).stdout
        assert QUESTION in stack.bookside("report", *named, env=env).stdout
        unknown = ["ingest", course(tmp_path, "mole"), "--url", served.url, "--book", "art"]
        ci = env | {"BOOKSIDE_INGEST_TOKEN": "admin"}
        assert "Make it in the console" in stack.bookside(*unknown, env=ci).stderr
        assert served.make("art", "mole")["access_code"] == "for-the-department"

    lost = stack.bookside("serve", *data, "--port", 0, env=env | dict.fromkeys(code))
    assert "had an access code" in lost.stderr
    with start(BOOKSIDE_PUBLIC="true") as served:
        assert "zqotter" in served.ask("physics").json()["answer"]
        assert_error(served.ask("art"), 503, "Give it one")  # It was made in the console.


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["ingest", ".", "--book", "Physics 101"], "lower-case letters"),
        (["ingest", ".", "--book", ""], "lower-case letters"),
        (["serve", "--watch"], "--watch needs BOOK"),
        (["serve", "--book", "a"], "--book needs BOOK"),
        (["serve", ".", "--book", "a", "--serve-site"], "the default book's pages"),
    ],
)
def test_wrong_flags_are_named(args, says):
    ran = stack.bookside(*args)
    assert ran.returncode and says in ran.stderr


def test_each_book_has_its_own_teaching_note_and_budget(start):
    with script.ScriptedOpenAI() as model:
        model.otherwise = lambda _: script.says("The gate has a password [1].")
        env = {"OPENAI_API_KEY": script.KEY, "OPENAI_BASE_URL": model.url}
        with start(**env, BOOKSIDE_TOKEN_ENCODING="estimate") as served:
            own = {"model_note": "They are twelve.", "teaching": "guide", "daily_token_budget": 1}
            served.make("physics", "otter", access_code="one", **own)
            served.make("music", "heron", access_code="two")
            books = [("physics", "one"), ("music", "two")] * 2
            used = [served.ask(*book).json()["token_usage"]["total"] > 0 for book in books]
    assert used == [True, True, False, True]
    prompts = [str(request["messages"]) for request in model.requests]
    assert [("twelve" in each, "zqotter" in each) for each in prompts] == [
        (True, True),
        (False, False),
        (False, False),
    ]


def test_an_ingest_token_cannot_read_the_key_that_lifts_the_limit_on_guesses(start):
    with start() as served:
        ingest = bearer(served.make("physics", access_code="first-code")["ingest_token"])
        for code in ("first-code", "second-code"):
            token = served.http.post("/b/physics/api/access", json={"code": code}).json()["token"]
            described = served.http.get("/b/physics/api/ingest", headers=ingest).raise_for_status()
            for key in ["", *re.findall(r'"([^"]*)"', described.text)]:
                assert AccessCode(code, None, "physics", key.__str__).token() != token, key
            served.change("physics", access_code="second-code")
