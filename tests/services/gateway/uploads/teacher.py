"""A Bookside with no book, and a teacher who runs one through its API."""

import itertools
from urllib.parse import quote

import httpx

from benchmarks.harness import files, stack
from benchmarks.harness.waiting import wait_for

OPERATOR = "the-operator"
_numbers = itertools.count()


def department(data_dir, embedder_addr, port=None, **env):
    env |= {"BOOKSIDE_EMBEDDER_ADDR": embedder_addr, "BOOKSIDE_ADMIN_TOKEN": OPERATOR}
    port = port or stack.free_port()
    serve = stack.Process("serve", "--data-dir", data_dir, port=port, env=env, ready="Press Ctrl-C")
    return serve.wait_ready()


def client(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60)


def pdf(*texts):
    return files.pdf([files.line(72, 100 + 40 * n, text) for n, text in enumerate(texts)])


def route(path):
    return f"/api/admin/files/{quote(path)}"


class Teacher:
    def __init__(self, url, **settings):
        self.name, self.operator = f"course-{next(_numbers):03}", client(url, OPERATOR)
        made = self.operator.post("/api/admin/books", json={"name": self.name, **settings})
        self.made, self.url = made.raise_for_status().json(), f"{url}/b/{self.name}"
        self.http = client(self.url, self.made["author_token"])
        self.student = client(self.url, self.made["access_code"])

    def upload(self, given):
        for path, content in given.items():
            self.http.put(route(path), content=content).raise_for_status()
        return self

    def change(self, path, **fields):
        self.http.patch(route(path), json=fields).raise_for_status()
        return self

    def listed(self):
        listed = self.http.get("/api/admin/files").raise_for_status().json()
        return listed | {"files": {file["path"]: file for file in listed["files"]}}

    def settled(self):
        wait_for(lambda: not self.listed()["progress"], "the files to be read or published")
        return self.listed()

    def publish(self, **body):
        assert self.http.post("/api/admin/publish", json=body or None).status_code == 202
        return self.settled()

    def pages(self):
        """The text of each page that a student can read, by its address."""

        def urls(entries):
            return [u for e in entries for u in [e["url"], *urls(e["children"])] if u]

        def read(url):
            return self.student.get("/page/read", params={"page": url})

        listed = self.listed()["files"]
        outline = self.student.get("/api/book").json().get("outline", [])
        tried = {*urls(outline), *(f"/{path}" for path in listed)}
        return {url: reply.text for url in tried if (reply := read(url)).status_code == 200}

    def text(self):
        return " ".join(self.pages().values())
