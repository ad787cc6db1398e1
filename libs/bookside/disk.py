"""Telling a full disk from a file's other faults, since their remedies differ."""

import errno
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

# With less than this free, SQLite cannot make the files that it keeps beside a database.
FULL_BYTES = 1_000_000
FULL = "the data folder's disk is full; free some space"


def sqlite_code(error: BaseException) -> int:
    """The primary result code, or 0 for an error that is not SQLite's."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_full(error: BaseException, folder: Path) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    if sqlite_code(error) in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
        with suppress(OSError):
            return shutil.disk_usage(folder).free < FULL_BYTES
    return sqlite_code(error) == sqlite3.SQLITE_FULL
