"""Several books in one `bookside serve`, with students, a teacher and restarts. Is anything lost?

    python -m benchmarks.soak BOOK QUESTIONS BOOK QUESTIONS BOOK QUESTIONS [--minutes 30]

Each BOOK is a folder with Markdown pages, and is uploaded and published before the clock starts.
The server has its default settings. Students ask, vote and practise over HTTP, and about once a
minute a teacher adds, changes or removes a file and publishes. The server is restarted during a
publish, by SIGTERM and SIGKILL in turn: a few times in the first third, and once at the end.

Then all that was acknowledged is read back. If any is lost or duplicated, the exit code is 1. The
data folder and the server's log are kept then, and after a failed request outside a restart.
"""

import argparse
import random
import shutil
import signal
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from threading import Event

from benchmarks.soak import report, users
from benchmarks.soak.book import Book
from benchmarks.soak.checks import check
from benchmarks.soak.server import Sample, Server

STUDENTS_A_BOOK, LEARNERS_A_BOOK = 4, 2
QUESTIONS_A_SECOND, ATTEMPTS_A_SECOND = 4, 1
UPLOAD_EVERY_SECONDS = 60
# A restart comes up to this long after a publish is acknowledged.
INTO_PUBLISH_SECONDS = 2
AFTER_LAST_RESTART_SECONDS = 5


def load(
    server: Server, books: Sequence[Book], start: float, seconds: float, restarts: int
) -> list[Sample]:
    """Memory is sampled each second, but not during a restart."""
    done, upload_now, publishing = Event(), Event(), Event()
    students, learners = [*books] * STUDENTS_A_BOOK, [*books] * LEARNERS_A_BOOK
    samples: list[Sample] = []
    running: list[Future[None]] = []

    def sample_until(end: float) -> None:
        while (left := end - time.monotonic()) > 0:
            samples.append(server.sample())
            for user in filter(Future.done, running):
                user.result()
            time.sleep(min(left, 1))

    with ThreadPoolExecutor(len(students) + len(learners) + 1) as pool:
        try:
            pause = len(students) / QUESTIONS_A_SECOND
            running += [pool.submit(users.ask, book, done, pause) for book in students]
            pause = len(learners) / ATTEMPTS_A_SECOND
            running += [pool.submit(users.practise, book, done, pause) for book in learners]
            pause = min(UPLOAD_EVERY_SECONDS, seconds / 15)
            running.append(
                pool.submit(users.teach, books, done, pause, now=upload_now, publishing=publishing)
            )
            times = [seconds / 3 * (n + 1) / (restarts + 1) for n in range(restarts)]
            for at, how in zip([*times, seconds], cycle([signal.SIGTERM, signal.SIGKILL])):
                sample_until(start + at)
                if not publishing.is_set():
                    upload_now.set()
                    publishing.wait(10)
                    time.sleep(random.uniform(0, INTO_PUBLISH_SECONDS))
                print(f"{how.name} at {(time.monotonic() - start) / 60:.1f} min", flush=True)
                server.restart(how)
            time.sleep(AFTER_LAST_RESTART_SECONDS)
        finally:
            done.set()
            upload_now.set()
    for user in running:
        user.result()
    return samples


def soak(given: argparse.Namespace, folder: Path) -> bool:
    """Whether all that was acknowledged is there, once."""
    server, seconds = Server(folder), given.minutes * 60
    try:
        books = []
        for n, pair in enumerate(zip(given.paths[::2], given.paths[1::2], strict=True), 1):
            books.append(users.make_book(server, f"book-{n}", *pair))
            print(f"book-{n} is {pair[0]}: {len(books[-1].first_files)} files", flush=True)
        start = time.monotonic()
        samples = load(server, books, start, seconds, given.restarts)
        with ThreadPoolExecutor() as pool:
            tallies = dict(zip((book.name for book in books), pool.map(check, books), strict=True))
    finally:
        server.stop()
    print("", *report.records(tallies), sep="\n")
    print("", *report.restarts(server, books, start), sep="\n")
    print("", *report.memory(samples, start, seconds), sep="\n")
    is_whole = not any(t.lost or t.duplicated for each in tallies.values() for t in each.values())
    if is_whole and not server.failures_by_status(in_restarts=False) and not given.keep:
        shutil.rmtree(folder)
    return is_whole


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", type=Path, nargs="+", metavar="BOOK QUESTIONS")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--restarts", type=int, default=3, help="in the first third")
    parser.add_argument("--keep", action="store_true", help="keep the data folder and the log")
    given = parser.parse_args()
    books, questions = given.paths[::2], given.paths[1::2]
    if len(books) != len(questions) or not all(map(Path.is_dir, books)):
        parser.error("give each book as a folder, and then its file of questions")
    if missing := [path for path in questions if not path.is_file()]:
        parser.error(f"{missing[0]} is not a file of questions")
    if given.minutes <= 0:
        parser.error("--minutes must be over 0")
    folder = Path(tempfile.mkdtemp(prefix="bookside-soak-"))
    try:
        raise SystemExit(0 if soak(given, folder) else 1)
    finally:
        if folder.exists():
            print(f"The data and the server's log are in {folder}")


if __name__ == "__main__":
    main()
