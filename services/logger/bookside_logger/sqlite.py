"""An aiosqlite connection that goes to its thread only for calls that can wait or take long.

A trip to the thread costs more than most of a turn's statements, and stock aiosqlite makes over
twenty for a turn.
"""

import asyncio
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

import aiosqlite

# In WAL mode, NORMAL survives the death of the process without a disk flush for each turn.
PRAGMAS = ("foreign_keys = ON", "synchronous = NORMAL", "secure_delete = ON")


class Connection(aiosqlite.Connection):
    def __init__(self, path: Path) -> None:
        def connect() -> sqlite3.Connection:
            # The pool lends it to one task at a time, which awaits each call.
            connection = sqlite3.connect(path, check_same_thread=False)
            for pragma in PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
            return connection

        super().__init__(connect, iter_chunk_size=64)
        self._thread.daemon = True
        self._thread_busy = False

    async def open(self) -> aiosqlite.Connection:
        try:
            return await self
        except sqlite3.Error:
            # The thread would print a traceback if it outlived the event loop.
            await asyncio.to_thread(self._thread.join)
            raise

    async def _execute(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if not self._thread_busy and self._is_instant(fn.__qualname__, args):
            return fn(*args, **kwargs)
        # It stays set if the wait is cancelled, since the thread then runs on.
        self._thread_busy = True
        result = await super()._execute(fn, *args, **kwargs)  # type: ignore[no-untyped-call]
        self._thread_busy = False
        return result

    def _is_instant(self, call: str, args: tuple[Any, ...]) -> bool:
        match call:
            case "Connection.cursor" | "Cursor.close":
                return True
            case "Connection.rollback":
                return not self.in_transaction
            # Only writers open a transaction, and it starts by taking the lock.
            case "Cursor.fetchall":
                return self.in_transaction
            case "Cursor.execute" | "Cursor.executemany":
                return self.in_transaction and args[0].startswith(("INSERT", "SELECT"))
        return False
