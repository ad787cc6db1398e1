"""Connecting to SQLite in the data folder, or to Postgres at a URL as a console gives it."""

import asyncio
import sqlite3
import ssl
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol, TypeVar

import sqlalchemy as sa

from bookside.errors import BooksideError
from bookside_logger.settings import LoggerSettings

T = TypeVar("T")
Work = Callable[[sa.Connection], T]

# One for writing, one for a report and one for reading sessions.
CONNECTIONS = 3
CONNECT_SECONDS = 10
POOL: dict[str, Any] = {"pool_size": CONNECTIONS, "max_overflow": 0, "hide_parameters": True}
# libpq reads these itself. asyncpg would pass them to the server, which refuses them.
LIBPQ_ONLY = (
    *("channel_binding", "connect_timeout", "gssencmode", "pgbouncer", "tcp_user_timeout"),
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"),
    *("fallback_application_name", "load_balance_hosts", "sslcompression", "sslsni"),
)
TLS_FILES = ("sslrootcert", "sslcert", "sslkey", "sslcrl")
# In WAL mode, NORMAL survives the death of the process without a disk flush for each turn.
PRAGMAS = ("foreign_keys = ON", "synchronous = NORMAL", "secure_delete = ON")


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
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
        except OSError as error:
            raise BooksideError(
                f"cannot create {path} ({error.strerror}); pass another --data-dir"
            ) from None
        self._engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)), **POOL)
        sa.event.listen(self._engine, "connect", _set_pragmas)
        self._threads = ThreadPoolExecutor(CONNECTIONS, "sqlite")

    async def run(self, work: Work[T]) -> T:
        def connected() -> T:
            with self._engine.connect() as connection:
                return work(connection)

        return await asyncio.wrap_future(self._threads.submit(connected))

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


def postgres_dsn(text: str) -> str:
    """The URL for asyncpg. Neon's console may wrap it as `psql '…'`."""
    try:
        url = sa.make_url(text.strip().removeprefix("psql ").strip("'\" "))
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise BooksideError(
            "DATABASE_URL is not a Postgres URL; write it as "
            "postgresql://user:password@host/database, or unset it to use SQLite"
        )
    url = url.set(drivername="postgresql").difference_update_query(LIBPQ_ONLY)
    if "ssl" in url.query:  # SQLAlchemy's spelling
        url = url.update_query_dict({"sslmode": str(url.query["ssl"])})
        url = url.difference_update_query(["ssl"])
    if url.query.get("sslrootcert") == "system":
        # As in libpq, it implies checking the host's name: anyone can get a public certificate.
        trusted = ssl.get_default_verify_paths()
        bundle = trusted.cafile or trusted.openssl_cafile
        url = url.update_query_dict({"sslrootcert": bundle, "sslmode": "verify-full"})
    for name in TLS_FILES:
        if name in url.query and not Path(str(url.query[name])).is_file():
            raise BooksideError(
                f"{name} in DATABASE_URL leads to {url.query[name]}, which is not a file; "
                "give the file's path"
            )
    return url.render_as_string(hide_password=False)
