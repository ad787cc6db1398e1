"""Records that wait on disk for the logger, in a SQLite file that processes may share."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from bookside import disk
from bookside.errors import BooksideError

# The statements that lead to each format from the one before it.
MIGRATIONS = (
    [
        """CREATE TABLE records (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            failures INTEGER NOT NULL DEFAULT 0,
            method TEXT NOT NULL,
            request BLOB NOT NULL
        )""",
        "CREATE INDEX next_records ON records (failures, id)",
    ],
    ["ALTER TABLE records ADD COLUMN book TEXT NOT NULL DEFAULT ''"],
)
FORMAT = len(MIGRATIONS)


class Record(NamedTuple):
    id: int
    method: str
    request: bytes
    book: str


def outbox_path(data_dir: Path) -> Path:
    return data_dir / "outbox" / "outbox.db"


class Outbox:
    """Its methods block, and may be called from any thread."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            found = self._number("PRAGMA user_version")
            if found > FORMAT:
                self._db.close()
                raise BooksideError(
                    f"{path} has format {found}, from a newer Bookside (this one reads up to "
                    f"{FORMAT}); upgrade Bookside, or replay it with the newer one and remove it"
                )
            if found < FORMAT:
                self._db.execute("PRAGMA auto_vacuum = FULL")
                self._migrate()
            for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
                self._db.execute(f"PRAGMA {pragma}")
        except (OSError, sqlite3.Error) as error:
            if disk.is_full(error, path.parent):
                raise BooksideError(f"cannot use the outbox {path}: {disk.FULL}") from None
            raise BooksideError(
                f"cannot use the outbox {path} ({error}); move it away, or pass another --data-dir"
            ) from None

    def _migrate(self) -> None:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            # Read again, since another process may have been quicker.
            for statements in MIGRATIONS[self._number("PRAGMA user_version") :]:
                for statement in statements:
                    self._db.execute(statement)
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    def put(self, method: str, request: bytes, *, book: str = "", max_bytes: float) -> bool:
        """Whether there was room."""
        with self._lock:
            size = self._number("PRAGMA page_count") * self._number("PRAGMA page_size")
            if size + len(request) > max_bytes:
                return False
            self._db.execute(
                "INSERT INTO records (method, request, book) VALUES (?, ?, ?)",
                (method, request, book),
            )
            return True

    def peek(self, count: int) -> list[Record]:
        """The oldest records, with those that have failed last."""
        with self._lock:
            query = "SELECT id, method, request, book FROM records ORDER BY failures, id LIMIT ?"
            return [Record(*row) for row in self._db.execute(query, (count,))]

    def requests(self, method: str, book: str | None) -> Iterator[bytes]:
        """Those of one book or of all, read a few at a time so that no writer waits long."""
        query = (
            "SELECT id, request FROM records WHERE id > ? AND method = ? "
            "AND book = coalesce(?, book) ORDER BY id LIMIT 256"
        )
        last = 0
        while True:
            with self._lock:
                rows = self._db.execute(query, (last, method, book)).fetchall()
            if not rows:
                return
            last = rows[-1][0]
            yield from (request for _, request in rows)

    def settle(self, *, done: Iterable[int], failed: Iterable[int]) -> None:
        with self._lock:
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                self._db.executemany("DELETE FROM records WHERE id = ?", zip(done))
                self._db.executemany(
                    "UPDATE records SET failures = failures + 1 WHERE id = ?", zip(failed)
                )
            if not self._number("SELECT EXISTS (SELECT * FROM records)"):
                # Readers' words would otherwise linger in the write-ahead log.
                self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def depth(self) -> int:
        with self._lock:
            return self._number("SELECT count(*) FROM records")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _number(self, query: str) -> int:
        return int(self._db.execute(query).fetchone()[0])
