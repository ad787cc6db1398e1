"""A running Bookside with books whose every text holds a word of their own, such as `zqotter`."""

import uuid

import httpx

from bookside.v1.retriever_pb2 import BookSettings
from bookside_book import read_book
from bookside_cli.client import Gateway
from bookside_cli.indexing import end_of
from bookside_cli.upload import upload

QUESTION = "What is the password of the gate?"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


ADMIN = bearer("admin")


def course(folder, animal):
    (root := folder / f"course-{animal}").mkdir(exist_ok=True)
    (root / "gates.md").write_text(
        f"# Gates zq{animal}\n\nThe password of the gate is zq{animal}.\n\n"
        f"## Exercise 1\n\nSpell zq{animal} backwards.\n\n### Solution\n\nNot zq{animal}.\n"
    )
    return root


def send(url, token, root, settings=None):
    """As `bookside ingest --url` does, without the cost of starting it."""
    book = read_book(root, count_tokens=lambda text: len(text.split()))
    upload(book, end_of(book, settings or BookSettings(), replace=False), Gateway(url, token=token))


class Department:
    def __init__(self, process, folder):
        self.process, self.url, self._folder = process, process.url, folder
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.http.close()
        self.process.__exit__(*error)

    def make(self, name, animal=None, **fields):
        made = self.http.post("/api/admin/books", json={"name": name, **fields}, headers=ADMIN)
        assert made.status_code == 201, made.text
        if animal:
            send(f"{self.url}/b/{name}", made.json()["ingest_token"], course(self._folder, animal))
        return made.json()

    def change(self, name, **fields):
        return self.http.patch(f"/api/admin/books/{name}", json=fields, headers=ADMIN)

    def books(self):
        listed = self.http.get("/api/admin/books", headers=ADMIN).json()["books"]
        return {book["name"]: book for book in listed}

    def ask(self, name, code=None, question=QUESTION, headers=None, **fields):
        body = {"question": question, "session_id": str(uuid.uuid4()), **fields}
        headers = (bearer(code) if code else {}) | (headers or {})
        return self.http.post(f"/b/{name}/api/query", json=body, headers=headers)
