"""A named book as a teacher leaves it: its settings, uploads, a conversation and practice."""

import uuid

import httpx

from benchmarks.harness.waiting import wait_for
from tests import two_pages

NAME, CODE = "workshop", "otter-kiln-47"
KEPT_BACK = {"old.md": {"withdrawn": True}, "later.md": {"release_at": "2999-01-01T00:00:00Z"}}
ITEM = {"prompt": "What tightens a belt?", "options": ["A gear", "An idler"], "key": 1}


def _client(served, token):
    return httpx.Client(
        base_url=f"{served.url}/b/{NAME}/api",
        headers={"Authorization": f"Bearer {token}"},
        event_hooks={"response": [httpx.Response.raise_for_status]},
        trust_env=False,
        timeout=60,
    )


def _settled(teacher):
    wait_for(lambda: not teacher.get("admin/files").json()["progress"], "the files to be read")
    return teacher.get("admin/files").json()


def _state(teacher):
    def some(rows, *fields):
        return [{field: row[field] for field in fields} for row in rows]

    return {
        "files": some(_settled(teacher)["files"], "path", "is_live", "withdrawn", "release_at"),
        "items": some(teacher.get("admin/practice").json()["items"], "id", "prompt", "attempts"),
        "settings": some([teacher.get("admin/book").json()], "title", "solutions", "access_code"),
    }


def make(served, admin):
    """What `check` needs."""
    book = {"name": NAME, "title": "The workshop", "access_code": CODE, "solutions": "hide"}
    made = httpx.post(
        f"{served.url}/api/admin/books", json=book, headers=admin, trust_env=False, timeout=60
    )
    token = made.raise_for_status().json()["author_token"]
    with _client(served, token) as teacher, _client(served, CODE) as student:
        for path, text in two_pages.PAGES.items():
            teacher.put(f"admin/files/{path}", content=text)
        for path, change in KEPT_BACK.items():
            teacher.put(f"admin/files/{path}", content=f"# {path}\n\nA sprocket drives a chain.\n")
            teacher.patch(f"admin/files/{path}", json=change)
        teacher.post("admin/publish")
        assert not _settled(teacher)["problem"]
        asked = student.post("query", json={"question": two_pages.ON_BELTS}).json()
        teacher.post("admin/practice/items", json=ITEM | {"url": asked["sources"][0]["url"]})
        learner = {"learner_id": str(uuid.uuid4())}
        given = student.post("practice", json=learner).json()
        [item] = (item for item in given["items"] if item["options"])
        attempt = learner | {"item_id": item["id"], "choice": 0}
        student.post(f"practice/{given['practice_id']}/attempts", json=attempt)
        return {"token": token, "session_id": asked["session_id"], "state": _state(teacher)}


def check(served, made):
    with _client(served, made["token"]) as teacher, _client(served, CODE) as student:
        assert _state(teacher) == made["state"]
        assert sum(item["attempts"] for item in made["state"]["items"]) == 1
        assert len(student.get(f"sessions/{made['session_id']}").json()["messages"]) == 2
        assert "sprocket" in teacher.get("admin/files/old.md").text
        found = student.post("search", json={"query": "Does a sprocket or a belt skip?"}).text
        assert "tension is too low" in found
        assert "drives a chain" not in found
    uninvited = httpx.get(f"{served.url}/b/{NAME}/api/sessions/{uuid.uuid4()}", trust_env=False)
    assert uninvited.status_code == 401
