"""Storing turns: many in one transaction when they come together, and each only once."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

import sqlalchemy as sa
from prometheus_client import Histogram

from bookside.errors import InvalidInputError, OverloadedError
from bookside_logger import tables, votes
from bookside_logger.database import Database
from bookside_logger.rows import Row, TurnRows, id_in
from bookside_logger.tables import (
    deleted_books,
    deleted_sessions,
    early_votes,
    logs,
    messages,
    sessions,
)

GROUP = Histogram(
    "bookside_commit_turns", "Turns stored by one transaction.", buckets=(1, 2, 4, 8, 16, 32, 64)
)
MAX_GROUP = 64
MAX_QUEUED = 1024

Waiting = tuple[TurnRows, asyncio.Future[None]]


class TurnWriter:
    """A turn is written at once when the writer is idle, else with the others that are waiting."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._queue: asyncio.Queue[Waiting] = asyncio.Queue(MAX_QUEUED)

    async def record(self, turn: TurnRows) -> None:
        """Return when the turn is committed."""
        committed = asyncio.get_running_loop().create_future()
        try:
            self._queue.put_nowait((turn, committed))
        except asyncio.QueueFull:
            raise OverloadedError("the logger is overloaded; try again shortly") from None
        await committed

    async def run(self) -> None:
        while True:
            group = [await self._queue.get()]
            while len(group) < MAX_GROUP and not self._queue.empty():
                group.append(self._queue.get_nowait())
            await self._commit(group)

    async def _commit(self, group: list[Waiting]) -> None:
        try:
            await self._database.write(partial(store, turns=[turn for turn, _ in group]))
        except Exception as error:
            if isinstance(error, InvalidInputError) and len(group) > 1:
                for waiting in group:
                    await self._commit([waiting])
                return
            for _, committed in group:
                if not committed.done():
                    committed.set_exception(error)
        else:
            GROUP.observe(len(group))
            for _, committed in group:
                if not committed.done():
                    committed.set_result(None)


# All that bears on a group of turns, in one round trip. It seldom finds anything.
_SESSION_IDS: sa.BindParameter[Any] = sa.bindparam("session_ids", expanding=True)
_SPECIAL_CASES = sa.union_all(
    sa.select(sa.literal_column("'deleted'"), *deleted_sessions.c).where(
        deleted_sessions.c.session_id.in_(_SESSION_IDS)
    ),
    sa.select(sa.literal_column("'expired'"), sessions.c.session_id, sessions.c.expires_at).where(
        sessions.c.session_id.in_(_SESSION_IDS), sessions.c.expires_at <= sa.bindparam("now")
    ),
    sa.select(sa.literal_column("'voted'"), early_votes.c.query_id, early_votes.c.voted_at).where(
        early_votes.c.query_id.in_(sa.bindparam("query_ids", expanding=True))
    ),
)


def store(connection: sa.Connection, turns: Sequence[TurnRows]) -> None:
    now = datetime.now(UTC)
    # Replicas that lock rows in one order cannot deadlock.
    turns = sorted(turns, key=lambda turn: (turn.log["session_id"], turn.log["timestamp"]))
    if named := {turn.log["book"] for turn in turns} - {""}:
        deleted = connection.execute(deleted_books.select().where(deleted_books.c.name.in_(named)))
        for book, at in deleted.all():
            turns = [t for t in turns if t.log["book"] != book or t.log["timestamp"] > at]
    voted_as = {id_in(t.log["book"], t.log["query_id"]): t.log["query_id"] for t in turns}
    found: dict[str, dict[str, datetime]] = {"deleted": {}, "expired": {}, "voted": {}}
    keys = {
        "session_ids": [turn.log["session_id"] for turn in turns],
        "query_ids": list(voted_as),
        "now": now,
    }
    for case, key, at in connection.execute(_SPECIAL_CASES, keys):
        found[case][key] = at

    session_rows: list[Row] = []
    message_rows: list[Row] = []
    log_rows: list[Row] = []
    for turn in turns:
        session_id, asked_at = turn.log["session_id"], turn.log["timestamp"]
        if (deleted_at := found["deleted"].get(session_id)) and asked_at <= deleted_at:
            log_rows.append(turn.log | tables.ERASED)
        elif turn.session["expires_at"] <= now:
            log_rows.append(turn.log | {"session_id": None})
        else:
            if (expired_at := found["expired"].pop(session_id, None)) and expired_at <= asked_at:
                # The cleanup has not come to it yet, and the new turn must not revive it.
                connection.execute(
                    sessions.delete().where(
                        sessions.c.session_id == session_id, sessions.c.expires_at <= asked_at
                    )
                )
            session_rows.append(turn.session)
            message_rows += turn.messages
            log_rows.append(turn.log)

    inserts = _inserts(connection.dialect.name)
    for insert, rows in zip(inserts, (session_rows, message_rows, log_rows), strict=True):
        if rows:
            connection.execute(insert, rows)
    if found["voted"]:
        votes.attach_early(connection, {key: voted_as[key] for key in found["voted"]})


@cache
def _inserts(dialect: str) -> tuple[sa.Insert, sa.Insert, sa.Insert]:
    upsert = tables.insert(sessions, dialect)
    old, new = sessions.c, upsert.excluded
    # A replayed turn may be older than those already stored.
    later = new.last_activity >= old.last_activity
    changes: dict[str, Any] = {
        name: sa.case(
            (later, sa.func.coalesce(new[name], old[name])),
            else_=sa.func.coalesce(old[name], new[name]),
        )
        for name in (
            *("user_id", "chapter_context", "user_agent", "metadata"),
            *("last_activity", "expires_at"),
        )
    }
    changes["started_at"] = sa.case(
        (new.started_at < old.started_at, new.started_at), else_=old.started_at
    )
    return (
        upsert.on_conflict_do_update(index_elements=["session_id"], set_=changes),
        tables.insert(messages, dialect).on_conflict_do_nothing(),
        tables.insert(logs, dialect).on_conflict_do_nothing(),
    )
