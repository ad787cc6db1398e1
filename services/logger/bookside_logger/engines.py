"""Connecting to SQLite in the data folder, or to Postgres at a URL as a console gives it."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

from bookside.errors import BooksideError
from bookside_logger import sqlite
from bookside_logger.settings import LoggerSettings

# One for writing, one for a report and one for reading sessions.
CONNECTIONS = 3
CONNECT_SECONDS = 10
POOL: dict[str, Any] = {"pool_size": CONNECTIONS, "max_overflow": 0, "hide_parameters": True}
# libpq reads these itself. asyncpg would pass them to the server, which refuses them.
LIBPQ_ONLY = ("channel_binding", "connect_timeout", "gssencmode", "pgbouncer")


def create_engine(settings: LoggerSettings) -> AsyncEngine:
    if settings.database_url:
        return _postgres(settings.database_url.get_secret_value())
    return _sqlite(settings.data_dir / "bookside.db")


def _sqlite(path: Path) -> AsyncEngine:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise BooksideError(
            f"cannot create {path} ({error.strerror}); pass another --data-dir"
        ) from None
    url = sa.URL.create("sqlite+aiosqlite", database=str(path))
    return create_async_engine(url, async_creator=lambda: sqlite.Connection(path).open(), **POOL)


def _postgres(text: str) -> AsyncEngine:
    return create_async_engine(
        "postgresql+asyncpg://",
        connect_args={
            # asyncpg's own reading of a URL knows sslmode, certificates and options.
            "dsn": postgres_dsn(text),
            "timeout": CONNECT_SECONDS,
            # Unnamed statements, since a pooler may give each transaction another backend.
            "statement_cache_size": 0,
            "prepared_statement_cache_size": 0,
        },
        pool_pre_ping=True,
        **POOL,
    )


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
    return url.render_as_string(hide_password=False)
