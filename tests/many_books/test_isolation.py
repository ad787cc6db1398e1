"""No code, token, session, turn, item or file of one book opens or changes anything of another.

Every route is taken from the app. The same requests are last made of the book that the keys and
ids belong to, which shows that they would read and change it.
"""

import re
import uuid
from dataclasses import dataclass, field
from itertools import permutations

from tests.many_books.department import ADMIN, QUESTION, bearer, course
from tests.routes import routes_of

# These give out nothing of a book.
OPEN = {"/healthz", "/readyz", "/widget.js", "/openapi.json", "/admin/"}
FILE = "notes.md"
MCP_TOOLS = {"search_book": {"query": QUESTION}, "ask_book": {"question": QUESTION}}


@dataclass
class Book:
    name: str
    animal: str
    code: str
    author_token: str
    ingest_token: str
    ids: dict = field(default_factory=dict)
    keys: list = field(default_factory=list)
    """The headers by which each of its keys is sent."""

    @property
    def root(self):
        return "" if self.name == "default" else f"/b/{self.name}"


def fill(http, book):
    """Give the book one of everything that it can hold."""
    word, reader, author = f"zq{book.animal}", bearer(book.code), bearer(book.author_token)

    def post(path, headers, **body):
        return http.post(book.root + path, json=body, headers=headers).raise_for_status().json()

    session, learner = str(uuid.uuid4()), str(uuid.uuid4())
    turn = post("/api/query", reader, question=f"{QUESTION} Is it {word}?", session_id=session)
    post("/api/query", reader, question=f"Who painted the {word} opera house?")
    post("/api/feedback", reader, query_id=turn["query_id"], helpful=False, comment=word)
    answer = post("/api/admin/answers", author, question="Who keeps the key?", answer=word)
    item = post(
        "/api/admin/practice/items",
        author,
        prompt=word,
        options=[word, "no"],
        key=0,
        url="gates.md",
    )
    practice = post("/api/practice", reader, learner_id=learner)["practice_id"]
    post(f"/api/practice/{practice}/attempts", reader, item_id=item["id"], choice=1)
    http.put(f"{book.root}/api/admin/files/{FILE}", content=f"# {word}", headers=author)
    book.ids = {"session_id": session, "learner_id": learner, "query_id": turn["query_id"]}
    book.ids |= {"answer_id": answer["id"], "item_id": item["id"], "practice_id": practice}

    token = post("/api/access", {}, code=book.code, cookie_path=f"{book.root}/")["token"]
    ((cookie, _),) = http.cookies.items()
    http.cookies.clear()
    book.keys = [
        *map(bearer, [book.code, token, book.ingest_token]),
        {"Cookie": f"{cookie}={token}"},
    ]
    if book.name != "default":  # Whose author is the operator.
        book.keys.append(author)


def state_of(http, book):
    paths = ["book", "turns", "answers", "practice", "report", "files"]
    got = [http.get(f"{book.root}/api/admin/{path}", headers=ADMIN) for path in paths]
    reader, ids = bearer(book.code), book.ids
    got += [
        http.get(f"{book.root}/api/sessions/{ids['session_id']}", headers=reader),
        http.get(f"{book.root}/api/practice/{ids['practice_id']}", headers=reader),
        http.get(f"{book.root}/api/ingest", headers=bearer(book.ingest_token)),
    ]
    return [reply.text for reply in got]


def requests(routes, owner):
    """One for each route, naming what `owner` holds. Those that delete come last."""
    values = owner.ids | {
        **dict.fromkeys(["question", "query", "message"], QUESTION),
        **{
            "answer": "Changed.",
            "prompt": "Changed?",
            "url": "/docs/gates",
            "helpful": True,
            "comment": "Changed.",
        },
        **{"action": "reveal", "page": "gates.md", "title": "Changed", "cookie_path": "/"},
        **{"name": owner.name, "path": FILE, "code": owner.code},
    }
    for method, path, query, fields in sorted(routes, key=lambda route: route[0] == "DELETE"):
        named = values | {"id": owner.ids["item_id" if "/items" in path else "answer_id"]}
        address = re.sub(r"\{(\w+).*?\}", lambda name, named=named: named[name[1]], path)
        params = {name: named[name] for name in query if name in named}
        bodies = [{name: named[name] for name in fields if name in named} if fields else None]
        if path == "/mcp":
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
            bodies = [call | {"params": {"name": n, "arguments": a}} for n, a in MCP_TOOLS.items()]
        for body in bodies:
            yield path, method, address, {"params": params, "json": body}
    for view in [
        {"view": "turns", "turn": owner.ids["query_id"]},
        {"view": "write", "edit": owner.ids["answer_id"]},
        {"view": "item", "edit": owner.ids["item_id"]},
    ]:
        yield "/admin", "GET", "/admin", {"params": view}


def as_its_people(http, routes, book, owner):
    """The reply of each route of `book`, to one who has its keys and names what `owner` holds."""
    for path, method, address, options in requests(routes, owner):
        changes_keys = path.endswith("_token")
        is_operators = path.startswith("/api/admin/books") and book.name == "default"
        if not (changes_keys or is_operators):
            key = book.author_token if "/admin" in path else book.code
            key = book.ingest_token if path == "/api/ingest" else key
            headers = bearer(key) | {"Accept": "application/json, text/event-stream"}
            yield path, http.request(method, book.root + address, headers=headers, **options)
            http.cookies.clear()


async def test_nothing_of_one_book_opens_or_changes_another(start, tmp_path, monkeypatch):
    routes = await routes_of(tmp_path, monkeypatch)
    env = {"BOOKSIDE_ACCESS_CODE": "the-default-code", "BOOKSIDE_INGEST_TOKEN": "for-ingest"}
    with start(course(tmp_path, "mole"), **env) as served:
        http, books = (
            served.http,
            [Book("default", "mole", "the-default-code", "admin", "for-ingest")],
        )
        for name, animal in (("alpha", "otter"), ("alpha-2", "heron")):
            made = served.make(name, animal, access_code=f"the-code-of-{name}")
            keys = (made[key] for key in ("access_code", "author_token", "ingest_token"))
            books.append(Book(name, animal, *keys))
        for book in books:
            fill(http, book)

        before = [state_of(http, book) for book in books]
        for owner, other in permutations(books, 2):
            for path, method, address, options in requests(routes, owner):
                if path not in OPEN and (method, path) != ("DELETE", "/api/access"):
                    refused = 404 if path == "/metrics" and other.root else 401
                    for key in owner.keys:
                        reply = http.request(method, other.root + address, headers=key, **options)
                        assert reply.status_code == refused, (owner.name, other.name, path, key)
        assert [state_of(http, book) for book in books] == before

        for owner, other in permutations(books, 2):
            before = state_of(http, owner)
            for path, reply in as_its_people(http, routes, other, owner):
                assert reply.status_code != 500, path
                assert f"zq{owner.animal}" not in reply.text, (owner.name, other.name, path)
                if path.startswith("/api/admin/books"):
                    assert reply.status_code == 401
            assert state_of(http, owner) == before, (owner.name, other.name)
            for answer in http.get(f"{other.root}/api/admin/answers", headers=ADMIN).json()[
                "answers"
            ]:
                if answer["answer"] == "Changed.":
                    http.delete(f"{other.root}/api/admin/answers/{answer['id']}", headers=ADMIN)

        for book in books[:2]:
            before, replies = state_of(http, book), list(as_its_people(http, routes, book, book))
            telling = {path for path, reply in replies if f"zq{book.animal}" in reply.text}
            assert telling >= {
                *("/api/query", "/api/search", "/mcp", "/page/read", "/admin", "/api/book"),
                *("/api/sessions/{session_id}", "/api/admin/practice"),
                *("/api/admin/turns/{query_id}", "/api/admin/answers/{id}", "/api/admin/report"),
            }
            assert state_of(http, book) != before
        assert not re.search("alpha", http.get("/metrics", headers=ADMIN).text)
