"""What the logger does unasked: reconnect, and delete what has expired."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

import sqlalchemy as sa

from bookside.errors import BooksideError
from bookside_logger.database import Database
from bookside_logger.practice.expiry import expire_some
from bookside_logger.tables import EXPIRES_AFTER, deleted_sessions, early_votes, logs, sessions

log = logging.getLogger(__name__)

TICK_SECONDS = 1.0
CLEAN_BUSY_SECONDS = 3600.0
CLEAN_IDLE_SECONDS = 86_400.0
# Rows that one transaction deletes from a table, since turns wait for it.
BATCH = 500


async def run(database: Database, retention_days: int) -> None:
    """Probe only a database that has failed, and clean hourly only one that is awake anyway."""
    cleaned_at = looked_at = -math.inf
    while True:
        awake = database.last_used > looked_at
        now = time.monotonic()
        with suppress(BooksideError):  # the database has logged it
            if database.fault:
                await database.prepare()
            elif now - cleaned_at >= (CLEAN_BUSY_SECONDS if awake else CLEAN_IDLE_SECONDS):
                await clean_up(database, retention_days)
                cleaned_at = now
        looked_at = time.monotonic()
        await asyncio.sleep(TICK_SECONDS)


async def clean_up(database: Database, retention_days: int) -> None:
    database.delete_old_copies()
    total = 0
    while count := await database.write(partial(_delete_some, days=retention_days), exclusive=True):
        total += count
    if total:
        log.info("deleted %d expired rows", total)


def _delete_some(connection: sa.Connection, days: int) -> int:
    now = datetime.now(UTC)
    limits = [(sessions.c.expires_at, now), (early_votes.c.voted_at, now - EXPIRES_AFTER)]
    if days:
        # A note of deletion must outlast any turn that it could keep out.
        oldest = now - timedelta(days=days)
        limits += [(logs.c.timestamp, oldest)]
        limits += [(deleted_sessions.c.deleted_at, oldest - EXPIRES_AFTER)]
    count = expire_some(connection, now, days, BATCH)
    for column, limit in limits:
        (key,) = column.table.primary_key
        due = sa.select(key).where(column <= limit).limit(BATCH)
        if column.table is logs:
            # A live session's history is read from its logs, however short the retention.
            due = due.where(logs.c.session_id.is_(None))
        count += connection.execute(column.table.delete().where(key.in_(due))).rowcount
    return count
