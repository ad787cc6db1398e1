"""Transactions, their locks, and what the last one showed of the database's health."""

import asyncio
import logging
import re
import ssl
import time
from collections.abc import Awaitable, Callable

import sqlalchemy as sa
from cachetools import TTLCache
from prometheus_client import Counter, Gauge

from bookside.errors import (
    BooksideError,
    InvalidInputError,
    OverloadedError,
    StorageError,
    UnavailableError,
)
from bookside_logger import schema, sqlite_file
from bookside_logger.engines import Engine, SQLite, T, Work

log = logging.getLogger(__name__)

UP = Gauge("bookside_database_up", "Whether the logger's last use of its database worked.")
ERRORS = Counter("bookside_database_errors_total", "Transactions that the database failed.")

TRANSACTION_SECONDS = 15
LONG_READ_SECONDS = 120
CLOSE_SECONDS = 2
RELOG_SECONDS = 600
MAX_WAITING = 256
LOCK_KEY = 0x626F6F6B73696465  # "bookside"
# The timeout frees the lock if the replica that holds it freezes.
POSTGRES_LOCK = (
    "SELECT set_config('idle_in_transaction_session_timeout', '30s', true), "
    f"pg_advisory_xact_lock{{}}({LOCK_KEY})"
)
# Classes of SQLSTATE: bad data, a broken constraint, a value past a limit.
BAD_RECORD = ("22", "23", "54")
# Classes of SQLSTATE: a bad login, no such database or schema, no right or a clash of names.
BAD_SETUP = ("28", "3D", "3F", "42")
# PgBouncer gives these and its outages one SQLSTATE, so only the words tell them apart.
POOLER_REFUSAL = re.compile(
    r"authentication failed|no such (database|user)|does not exist|unsupported startup parameter"
)
# asyncpg's words for a server without TLS. It raises the same class of error for an outage.
NO_TLS = "rejected SSL upgrade"


class Database:
    """Runs plain functions of a connection. Health costs no query, so an idle database sleeps."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._sqlite = engine.path if isinstance(engine, SQLite) else None
        self._writing = asyncio.Lock()
        self._long_reading = asyncio.Lock()
        self._running: set[asyncio.Task[object]] = set()
        self._prepared = False
        self._logged: TTLCache[str, bool] = TTLCache(16, RELOG_SECONDS)
        self.fault: str | None = "not connected yet"
        self.last_used = time.monotonic()

    async def prepare(self) -> None:
        """Check the format, and migrate if that is due. UnavailableError means try again."""
        try:
            async with asyncio.timeout(TRANSACTION_SECONDS):
                current = await self._engine.run(schema.is_current)
            if not current:
                await self._write(self._upgrade, exclusive=True)
            if self._sqlite:
                await self._use_wal()
        except BooksideError as error:
            self._prepared = False
            self._note(str(error))
            raise
        except Exception as error:
            if self._sqlite:
                cause = sqlite_file.fault_of(_root(error), self._sqlite) or (
                    f"{_cause(error)}; check its permissions, and that no other program holds it"
                )
                raise BooksideError(f"cannot use {self._sqlite}: {cause}") from None
            if _is_bad_setup(error):
                self._note(_cause(error))
                raise BooksideError(
                    f"cannot use the database ({_cause(error)}); {_remedy(error)}"
                ) from None
            raise self._failed(error) from None
        self._prepared = True
        self._note(None)

    def _upgrade(self, connection: sa.Connection) -> None:
        if self._sqlite and (found := schema.format_of(connection)) in schema.FORMATS[:-1]:
            sqlite_file.keep_copy(self._sqlite, str(found))
        schema.upgrade(connection)

    def delete_old_copies(self) -> None:
        if self._sqlite:
            sqlite_file.delete_old_copies(self._sqlite)

    async def read(self, work: Work[T]) -> T:
        return await self._guarded(lambda: self._engine.run(work), TRANSACTION_SECONDS)

    async def long_read(self, work: Work[T]) -> T:
        """These run one at a time, which leaves connections for turns."""

        async def one_at_a_time() -> T:
            async with self._long_reading:
                return await self._engine.run(work)

        return await self._guarded(one_at_a_time, LONG_READ_SECONDS)

    async def write(self, work: Work[T], *, exclusive: bool = False) -> T:
        """Commit `work`. If `exclusive`, no other replica writes meanwhile."""
        return await self._guarded(
            lambda: self._write(work, exclusive=exclusive), TRANSACTION_SECONDS
        )

    async def truncate_wal(self) -> None:
        """Empty SQLite's write-ahead log, where deleted words would linger."""
        # It would wait for a report and hold up turns; later writes then overwrite the log.
        if self._sqlite and not self._long_reading.locked():
            await self.read(lambda c: c.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all())

    async def close(self) -> None:
        if self._running:
            await asyncio.wait(self._running, timeout=CLOSE_SECONDS)
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        await self._engine.close()

    async def _use_wal(self) -> None:
        """The switch does not wait for another process's lock as other statements do."""
        for tries_left in reversed(range(50)):
            try:
                await self._engine.run(lambda c: c.scalar(sa.text("PRAGMA journal_mode = WAL")))
                return
            except sa.exc.OperationalError:
                if not tries_left:
                    raise
                await asyncio.sleep(0.05)

    async def _write(self, work: Work[T], *, exclusive: bool) -> T:
        lock = (
            "BEGIN IMMEDIATE" if self._sqlite else POSTGRES_LOCK.format("_shared" * (not exclusive))
        )

        def transaction(connection: sa.Connection) -> T:
            connection.exec_driver_sql(lock)
            result = work(connection)
            connection.commit()
            return result

        async with self._writing:
            return await self._engine.run(transaction)

    async def _guarded(self, start: Callable[[], Awaitable[T]], seconds: float) -> T:
        if not self._prepared:
            raise UnavailableError("the logger cannot use its database; see its log")
        if len(self._running) >= MAX_WAITING:
            raise OverloadedError("the logger is overloaded; try again shortly")
        # A caller's short deadline must not cut off a connection to a database that is waking.
        task = asyncio.create_task(self._attempt(start, seconds))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        result = await asyncio.shield(task)
        if isinstance(result, BooksideError):
            raise result
        return result

    async def _attempt(self, start: Callable[[], Awaitable[T]], limit: float) -> T | BooksideError:
        self.last_used = time.monotonic()
        try:
            async with asyncio.timeout(limit):
                result = await start()
        except BooksideError as error:
            return error
        except Exception as error:
            if isinstance(error, sa.exc.IntegrityError) or _sqlstate(error).startswith(BAD_RECORD):
                ERRORS.inc()
                return InvalidInputError(f"the database refuses it ({type(_root(error)).__name__})")
            return self._failed(error)
        self._note(None)
        return result

    def _failed(self, error: Exception) -> UnavailableError:
        ERRORS.inc()
        if self._sqlite and (fault := sqlite_file.fault_of(_root(error), self._sqlite)):
            self._note(fault)
            return StorageError(fault)
        self._note(_cause(error))
        return UnavailableError("the logger cannot use its database; see its log")

    def _note(self, fault: str | None) -> None:
        # With a few pages damaged, work fails and succeeds by turns.
        if fault and fault != self.fault and fault not in self._logged:
            self._logged[fault] = True
            log.warning("cannot use the database: %s", fault)
        self.fault = fault
        UP.set(fault is None)


def _is_bad_setup(error: Exception) -> bool:
    if _sqlstate(error) == "08P01":
        return bool(POOLER_REFUSAL.search(_cause(error)))
    if NO_TLS in _cause(error):
        return True
    # A certificate that fails its check is a ValueError too.
    return _sqlstate(error).startswith(BAD_SETUP) or isinstance(_root(error), ValueError)


def _remedy(error: Exception) -> str:
    if isinstance(_root(error), ssl.SSLCertVerificationError):
        return (
            "check the host's name in DATABASE_URL, and if a private authority signed the "
            "server's certificate, add sslrootcert=FILE"
        )
    if NO_TLS in _cause(error):
        return "turn on TLS in the server, or correct DATABASE_URL"
    return "correct DATABASE_URL"


def _root(error: BaseException) -> BaseException:
    """The driver's error, from inside SQLAlchemy's."""
    orig: BaseException | None = getattr(error, "orig", None)
    return (orig.__cause__ or orig) if orig else error


def _sqlstate(error: Exception) -> str:
    return getattr(_root(error), "sqlstate", None) or ""


def _cause(error: Exception) -> str:
    if isinstance(root := _root(error), ssl.SSLCertVerificationError):
        return f"its certificate does not prove its identity: {root.verify_message}"
    # Later lines may quote a row.
    return str(_root(error)).partition("\n")[0] or type(_root(error)).__name__
