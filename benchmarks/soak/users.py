"""What students and the teacher do in a soak. Each goes on until `done` is set."""

import random
import re
import time
import uuid
from collections.abc import Sequence
from itertools import count, cycle
from pathlib import Path, PurePosixPath
from threading import Event
from urllib.parse import quote

from benchmarks.beside_peer import variants
from benchmarks.soak.book import Attempt, Book, Turn, Upload
from benchmarks.soak.server import ADMIN_TOKEN, RETRY_SECONDS, Server

FOLLOW_UPS = ["Why is that?", "Can you give an example?", "Explain it more simply", "Tell me more"]
ROUTES = ["query", "query/stream", "query/stream", "chat"]
MOST_QUESTIONS_A_SESSION = 4
FOLLOW_UP_SHARE, VOTE_SHARE = 0.3, 0.2
# So that a book with no exercises can be practised.
WRITTEN_ITEMS = 5
PUBLISH_SECONDS = 900
# Four, so that each of three books gets each in turn.
CHANGES = ["add", "change", "add", "remove"]


def make_book(server: Server, name: str, folder: Path, questions: Path) -> Book:
    """As in the console, since a book that the command indexed takes no uploads."""
    made = server.send_until_answered("POST", "/api/admin/books", ADMIN_TOKEN, json={"name": name})
    book = Book(server, name, made["access_code"], made["author_token"], cycle(variants(questions)))
    for file in sorted(filter(Path.is_file, folder.rglob("*"))):
        path = file.relative_to(folder)
        if not any(part.startswith(".") or part == "node_modules" for part in path.parts):
            _put(book, path.as_posix(), file.read_bytes())
    book.as_teacher("POST", "admin/publish")
    _wait_until_published(book)
    book.first_files = book.live_files()
    pages = sorted(path for path in book.first_files if path.endswith((".md", ".mdx")))
    book.pages = {path: (folder / path).read_text("utf-8-sig") for path in pages}
    if not book.pages:
        raise SystemExit(f"{folder} has no Markdown page for the teacher to change")
    found = book.read_back("POST", "search", json={"query": next(book.questions)})["results"]
    for n in range(WRITTEN_ITEMS):
        item = {"prompt": f"What is {n} + 1?", "options": [str(n), str(n + 1)], "key": 1}
        book.as_teacher("POST", "admin/practice/items", json=item | {"url": found[0]["url"]})
    return book


def _put(book: Book, path: str, content: bytes) -> None:
    book.as_teacher("PUT", f"admin/files/{quote(path)}", content=content)


def _wait_until_published(book: Book) -> None:
    deadline = time.monotonic() + PUBLISH_SECONDS
    while (files := book.as_teacher("GET", "admin/files"))["progress"]:
        if time.monotonic() > deadline:
            raise SystemExit(f"{book.name} is stuck at {files['progress']}: {files['problem']}")
        time.sleep(1)
    if files["problem"] or files["has_changes"]:
        print(f"{book.name} was not published: {files['problem']}", flush=True)


def _pause(done: Event, since: float, mean_seconds: float) -> None:
    done.wait(since + random.uniform(0.5, 1.5) * mean_seconds - time.monotonic())


def _session(book: Book) -> list[str]:
    """No message comes twice, so one that the session holds twice was duplicated."""
    messages, follow_ups = [], random.sample(FOLLOW_UPS, MOST_QUESTIONS_A_SESSION)
    for _ in range(random.randint(2, MOST_QUESTIONS_A_SESSION)):
        messages.append(next(book.questions))
        if random.random() < FOLLOW_UP_SHARE:
            messages.append(follow_ups.pop())
    return messages


def ask(book: Book, done: Event, every_seconds: float) -> None:
    """A question that fails is not asked again, since that would be a new turn."""
    done.wait(random.uniform(0, every_seconds))
    while True:
        session_id = str(uuid.uuid4())
        for question in _session(book):
            if done.is_set():
                return
            start, turn = time.monotonic(), Turn(session_id, question)
            book.turns.append(turn)
            route = random.choice(ROUTES)
            if reply := book.as_student(route, question=question, session_id=session_id):
                turn.query_id, helpful = reply["query_id"], random.random() < 0.7
                votes = random.random() < VOTE_SHARE
                if votes and book.as_student("feedback", query_id=turn.query_id, helpful=helpful):
                    turn.helpful = helpful
            _pause(done, start, every_seconds)


def practise(book: Book, done: Event, every_seconds: float) -> None:
    """An attempt that fails is sent again, which must not make it count twice."""
    learner_id = str(uuid.uuid4())

    def send(attempt: Attempt, **answer: object) -> dict | None:
        route = f"practice/{attempt.practice_id}/attempts"
        body = answer | {"item_id": attempt.item_id, "learner_id": learner_id}
        while not (marked := book.as_student(route, **body)) and not done.is_set():
            time.sleep(RETRY_SECONDS)
        return marked

    while not done.is_set():
        start = time.monotonic()
        if (given := book.as_student("practice", count=1, learner_id=learner_id)) and given[
            "items"
        ]:
            [item] = given["items"]
            book.attempts.append(attempt := Attempt(given["practice_id"], item["id"]))
            if item["options"]:
                marked = send(attempt, choice=random.randrange(len(item["options"])))
            else:
                send(attempt, action="reveal")
                marked = send(attempt, action=random.choice(["knew", "missed"]))
            if marked:
                attempt.is_right = marked["verdict"] == "right"
        _pause(done, start, every_seconds)


def _section(page: str, marker: str) -> str:
    """The page's words at random, so that it has new passages to embed."""
    words = re.findall(r"\b[a-z]{3,}\b", page) or ["note"]
    paragraphs = (" ".join(random.choices(words, k=80)).capitalize() + "." for _ in range(5))
    return "\n\n".join(["## Class notes", f"The word of the week is {marker}.", *paragraphs]) + "\n"


def _change_file(book: Book, change: str) -> Upload | None:
    """The upload, or None for a removal."""
    added = [u.path for u in book.uploads if u.is_current and u.path not in book.pages]
    page = random.choice(list(book.pages))
    marker = "".join(random.choice("bdgkptvz") + random.choice("aeiou") for _ in range(7))
    upload = None
    if change == "remove" and added:
        path = added[0]
        # A 404 means that a try whose reply was lost has deleted it.
        book.as_teacher("DELETE", f"admin/files/{quote(path)}", may_be_absent=True)
    else:
        if change == "change":
            path = random.choice([page, *added[-1:]])
        else:
            path = str(PurePosixPath(page).with_name(f"week-{len(book.uploads)}.md"))
        opening = book.pages.get(path, f"# Week {len(book.uploads)}")
        _put(book, path, f"{opening}\n\n{_section(book.pages[page], marker)}".encode())
        upload = Upload(path, marker)
    for earlier in book.uploads:
        earlier.is_current &= earlier.path != path
    return upload


def teach(
    books: Sequence[Book], done: Event, every_seconds: float, *, now: Event, publishing: Event
) -> None:
    """`now` cuts a pause short. `publishing` is set while an acknowledged publish is under way.

    Publish is pressed once, so one that a restart interrupts has to finish by itself.
    """
    for n in count():
        now.wait(random.uniform(0.75, 1.25) * every_seconds)
        now.clear()
        if done.is_set():
            return
        book = books[n % len(books)]
        upload = _change_file(book, CHANGES[n % len(CHANGES)])
        book.as_teacher("POST", "admin/publish")
        start = time.monotonic()
        publishing.set()
        _wait_until_published(book)
        publishing.clear()
        if upload:
            upload.publishing = (start, time.monotonic())
            upload.was_found = book.finds(upload.marker)
            book.uploads.append(upload)
