"""The SQLite file: making it, naming its faults, and the copy that precedes a migration."""

import logging
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from bookside import disk
from bookside.errors import BooksideError

log = logging.getLogger(__name__)

# Long enough to notice a bad upgrade. The copy holds what readers have deleted since.
COPY_DAYS = 7


def make_or_check(path: Path) -> None:
    """SQLite would take an empty file for a new database, and a loss would pass unseen."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            _make(path)
        elif not path.stat().st_size and (path.parent / "index").exists():
            raise BooksideError(
                f"{path} is empty, though an index is beside it; restore it from a backup, "
                "or delete it to start a new record"
            )
    except (OSError, sqlite3.Error) as error:
        cause = fault_of(error, path) or f"{error}; pass another --data-dir"
        raise BooksideError(f"cannot create {path}: {cause}") from None


def _make(path: Path) -> None:
    path.touch(mode=0o600)
    try:
        with closing(sqlite3.connect(path, timeout=30)) as database:
            database.execute("PRAGMA user_version = 0")  # It writes the first page.
    except sqlite3.Error:
        if not path.stat().st_size:
            path.unlink()
        raise


def fault_of(error: BaseException, path: Path) -> str | None:
    """The cause and the next step, if waiting will not mend it."""
    if disk.is_full(error, path.parent):
        return disk.FULL
    if disk.sqlite_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return (
            f"{path.name} is damaged ({error}); "
            "restore it from a backup, or salvage it with sqlite3's .recover"
        )
    return None


def keep_copy(path: Path, format_: str) -> None:
    """The caller holds the write lock, and has written nothing yet."""
    copy = path.with_name(f"{path.stem}-format-{format_}.db")
    partial = copy.with_suffix(".partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600)
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(partial)) as target:
            source.backup(target)
        partial.replace(copy)
    finally:
        partial.unlink(missing_ok=True)
    log.warning("migrating the database; %s keeps it as it was, for %d days", copy, COPY_DAYS)


def delete_old_copies(path: Path) -> None:
    for copy in path.parent.glob(f"{path.stem}-format-*.db"):
        with suppress(OSError):
            if time.time() - copy.stat().st_mtime > COPY_DAYS * 86_400:
                copy.unlink()
