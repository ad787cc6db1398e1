"""Connecting to SQLite in the data folder, or to Postgres at a URL as a console gives it."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import Any, Protocol, TypeVar

import sqlalchemy as sa

from bookside_logger import sqlite_file
from bookside_logger.postgres_url import postgres_dsn
from bookside_logger.settings import LoggerSettings

T = TypeVar("T")
Work = Callable[[sa.Connection], T]

# One for writing, one for a report and one for reading sessions.
CONNECTIONS = 3
CONNECT_SECONDS = 10
POOL: dict[str, Any] = {"pool_size": CONNECTIONS, "max_overflow": 0, "hide_parameters": True}
# FULL flushes each commit, so that a power cut loses no turn and undoes no deletion.
PRAGMAS = ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON")


class Engine(Protocol):
    async def run(self, work: Work[T]) -> T:
        """Lend `work` a connection. What it does not commit is rolled back."""

    async def close(self) -> None: ...


def create_engine(settings: LoggerSettings) -> Engine:
    if settings.database_url:
        return Postgres(settings.database_url.get_secret_value())
    return SQLite(settings.data_dir / "bookside.db")


class SQLite:
    """A whole transaction is one trip to a thread; aiosqlite would make over twenty for a turn."""

    def __init__(self, path: Path) -> None:
        self.path = path
        sqlite_file.make_or_check(path)
        self._engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)), **POOL)
        sa.event.listen(self._engine, "connect", _set_pragmas)
        self._threads = ThreadPoolExecutor(CONNECTIONS, "sqlite")

    async def run(self, work: Work[T]) -> T:
        def connected() -> T:
            with self._engine.connect() as connection:
                return work(connection)

        # The context says which book the work is about.
        return await asyncio.wrap_future(self._threads.submit(copy_context().run, connected))

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)
        self._engine.dispose()


def _set_pragmas(connection: sqlite3.Connection, _: object) -> None:
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


class Postgres:
    def __init__(self, url: str) -> None:
        from sqlalchemy.ext.asyncio import create_async_engine  # loads the ORM too

        self._engine = create_async_engine(
            "postgresql+asyncpg://",
            connect_args={
                # asyncpg's own reading of a URL knows sslmode, certificates and options.
                "dsn": postgres_dsn(url),
                "timeout": CONNECT_SECONDS,
                # Unnamed statements, since a pooler may give each transaction another backend.
                "statement_cache_size": 0,
                "prepared_statement_cache_size": 0,
            },
            pool_pre_ping=True,
            **POOL,
        )

    async def run(self, work: Work[T]) -> T:
        async with self._engine.connect() as connection:
            return await connection.run_sync(work)

    async def close(self) -> None:
        await self._engine.dispose()
