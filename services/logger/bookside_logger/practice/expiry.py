"""Forgetting learners, and deleting practice that is past its time."""

from datetime import datetime, timedelta

import sqlalchemy as sa

from bookside_logger import tables
from bookside_logger.tables import LEARNER_EXPIRES_AFTER, SET_EXPIRES_AFTER, attempts


def expire_some(connection: sa.Connection, now: datetime, days: int, batch: int) -> int:
    """How many rows changed. `days` is the retention, or 0 for none."""

    def among(table: sa.Table, *conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
        due = sa.select(*table.primary_key).where(*conditions).limit(batch)
        return sa.tuple_(*table.primary_key).in_(due)

    is_old = attempts.c.timestamp <= now - LEARNER_EXPIRES_AFTER
    linked = among(attempts, attempts.c.learner.is_not(None), is_old)
    count = connection.execute(attempts.update().where(linked).values(learner=None)).rowcount
    limits: list[tuple[sa.Column[object], object]] = [
        (tables.sets.c.created_at, now - SET_EXPIRES_AFTER),
        (tables.practice_tokens.c.timestamp, now - timedelta(days=2)),
    ]
    if days:
        # While its set lasts, an attempt's row is what keeps a repeat from counting again.
        limits += [(attempts.c.timestamp, now - max(timedelta(days=days), SET_EXPIRES_AFTER))]
        last_week = (now - timedelta(days=days + 7)).date()
        limits += [(t.c.week, last_week) for t in (tables.attempt_counts, tables.wrong_choices)]
    for column, limit in limits:
        due = among(column.table, column <= limit)
        count += connection.execute(column.table.delete().where(due)).rowcount
    return count
