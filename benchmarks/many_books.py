"""One process with a hundred books, twenty of them in use, beside the same with one book.

    python -m benchmarks.many_books BOOK QUESTIONS

BOOK should have about 40 pages. It is indexed once, and its index is copied under each other name.
The two servers take turns, a question at a time, and the embedder's cache of results is off. Then
BOOK is indexed again as a new book, with the real model, while the twenty are asked.
"""

import argparse
import json
import statistics
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks.beside_peer import variants
from benchmarks.harness import stack
from benchmarks.harness.cluster import http
from benchmarks.harness.forgetful import forgetful
from bookside_cli.client import Gateway
from bookside_cli.indexing import Indexed, end_of
from bookside_cli.reading import BookLoader
from bookside_cli.upload import upload

TOKEN = "the-admin-token"
ENV = {"BOOKSIDE_ADMIN_TOKEN": TOKEN}


def build(book: Path, alone: Path, many: Path, count: int) -> None:
    ingest = stack.bookside("ingest", book.absolute(), "--data-dir", alone, "--book", "book-0")
    assert ingest.returncode == 0, ingest.stderr
    (many / "books").mkdir(parents=True)
    for n in range(count):
        copy = stack.copy_data_dir(alone / "books" / "book-0", many / "books" / f"book-{n}")
        settings = json.loads((file := copy / "settings.json").read_text())
        file.write_text(json.dumps(settings | {"id": uuid.uuid4().hex}))


def ask(server: stack.Process, book: int, question: str) -> float:
    start = time.perf_counter()
    body = {"question": question, "session_id": str(uuid.uuid4())}
    http.post(f"{server.url}/b/book-{book}/api/query", json=body).raise_for_status()
    return time.perf_counter() - start


def megabytes(server: stack.Process) -> float:
    return psutil.Process(server.popen.pid).memory_info().rss / 1e6


def measure(given: argparse.Namespace, folder: Path) -> None:
    build(given.book, folder / "alone", folder / "many", given.books)
    loader = BookLoader(given.book, {}, Indexed(), "unseen")
    book, questions = loader.read(), variants(given.questions)
    print(f"{given.books} books of {len(book.summary.files)} pages, {len(book.passages)} passages")
    with forgetful(), stack.serve(None, folder / "alone", env=ENV) as alone:
        start = time.perf_counter()
        with stack.serve(None, folder / "many", env=ENV) as many:
            lines = [f"Start: {time.perf_counter() - start:.1f} s, {megabytes(many):.0f} MB"]
            in_use = cycle(range(given.in_use))
            first = []
            for question in islice(questions, given.in_use):
                ask(alone, 0, question)
                first.append(ask(many, next(in_use), question))
            lines.append(f"A closed book's first answer: {statistics.median(first) * 1000:.0f} ms")

            asked = list(islice(questions, given.turns))
            pairs = [(ask(alone, 0, each), ask(many, next(in_use), each)) for each in asked]
            one, among = map(statistics.median, zip(*pairs, strict=True))
            lines.append(f"One book alone: {one * 1000:.0f} ms, {megabytes(alone):.0f} MB")
            lines.append(
                f"{given.in_use} in use: {among * 1000:.0f} ms ({among / one:.2f} times), "
                f"{megabytes(many):.0f} MB"
            )

            Gateway(many.url, token=TOKEN).post("/api/admin/books", name="new")
            end = end_of(book, loader.settings, replace=False)
            with ThreadPoolExecutor() as pool:
                indexing = pool.submit(upload, book, end, Gateway(f"{many.url}/b/new", token=TOKEN))
                times, most, again = [], 0.0, cycle(asked)
                while not indexing.done():
                    times.append(ask(many, next(in_use), next(again)))
                    most = max(most, megabytes(many))
                indexing.result()
            during = statistics.median(times)
            lines.append(
                f"While another is indexed: {during * 1000:.0f} ms ({during / one:.2f} times) over "
                f"{len(times)} questions, at most {most:.0f} MB"
            )
    print("\n".join(lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("book", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--books", type=int, default=100)
    parser.add_argument("--in-use", type=int, default=20)
    parser.add_argument("--turns", type=int, default=200)
    with tempfile.TemporaryDirectory() as temporary:
        measure(parser.parse_args(), Path(temporary))
