"""Summing up a period. The database does the counting, so memory does not grow with traffic."""

from bisect import bisect_left
from collections import Counter
from datetime import date, datetime
from itertools import accumulate
from math import ceil
from typing import Any

import sqlalchemy as sa

from bookside.moved_pages import Pages
from bookside.v1 import logger_pb2 as pb
from bookside.v1.common_pb2 import Citation
from bookside_logger import filters, listing
from bookside_logger.conversations import MAX_BYTES
from bookside_logger.filters import ANSWERED, ASKED, DECLINED, IN_BOOK, Condition, Period
from bookside_logger.tables import in_book, logs, practice_tokens

TOP = 20
COMMENTS = 100

_COUNT = sa.func.count()
_LATEST = sa.func.max(logs.c.timestamp)


def summarise(connection: sa.Connection, period: Period, pages: Pages) -> pb.ReportResponse:
    """The report but for its gaps."""
    _count_in_memory(connection)
    within = period.condition
    sections = _cited_sections(connection, within, pages)
    commented = within & filters.COMMENTED
    active = sa.select(_COUNT).where(filters.active_sessions())
    return pb.ReportResponse(
        days=_days(connection, within, period.days),
        response_time_ms=_response_times(connection, within),
        popular_questions=[
            pb.QuestionCount(question=row.question, count=row.asked, key=row.question_key)
            for row in commonest(connection, within & ASKED, TOP)
        ],
        cited_sections=sections[:TOP],
        cited_pages=sorted({cited.section.url.partition("#")[0] for cited in sections}),
        active_sessions=connection.scalars(active).one(),
        commented=_commented(connection, commented),
        comments=connection.scalars(sa.select(_COUNT).where(commented)).one(),
    )


def add_gaps(summary: pb.ReportResponse, gaps: list[pb.Gap]) -> None:
    room = MAX_BYTES - summary.ByteSize()
    wordings = [wording for gap in gaps for wording in gap.wordings]
    listing.drop_vectors(wordings, sum(gap.ByteSize() for gap in gaps) - room)
    summary.gaps.extend(listing.that_fit(gaps, room))


def tokens_used(connection: sa.Connection, since: datetime, *, all_books: bool) -> int:
    totals = (
        sa.select(sa.func.sum(table.c.tokens_used)).where(
            table.c.timestamp >= since, sa.true() if all_books else in_book(table)
        )
        for table in (logs, practice_tokens)
    )
    return sum(connection.scalar(total) or 0 for total in totals)


def commonest(
    connection: sa.Connection,
    which: Condition,
    limit: int,
    second_key: sa.ColumnElement[Any] | None = None,
    *columns: sa.ColumnElement[Any],
) -> list[sa.Row[*tuple[Any, ...]]]:
    """The wordings asked most, each with `columns` of its latest turn.

    Turns of one wording are counted apart where they differ in `second_key`.
    """
    _count_in_memory(connection)
    keys = {"first_key": logs.c.question_key.expression}
    if second_key is not None:
        keys["second_key"] = second_key
    top = (
        sa.select(
            *(key.label(name) for name, key in keys.items()),
            _COUNT.label("asked"),
            _COUNT.filter(filters.DOWNVOTED).label("downvoted"),
            _LATEST.label("at"),
        )
        .where(which, filters.NOT_DELETED)
        .group_by(*keys.values())
        .order_by(_COUNT.desc(), _LATEST.desc())
        .limit(limit)
        .subquery()
    )
    latest = sa.and_(logs.c.timestamp == top.c.at, *(top.c[name] == keys[name] for name in keys))
    query = sa.select(top, *listing.WORDING_COLUMNS, *columns).join_from(
        top, logs, latest & IN_BOOK
    )
    rows = connection.execute(query.order_by(top.c.asked.desc(), top.c.at.desc()))
    return list({row[: len(keys)]: row for row in rows}.values())


def _count_in_memory(connection: sa.Connection) -> None:
    if connection.dialect.name == "postgresql":
        # Compiling these queries takes longer than running them.
        connection.exec_driver_sql(
            "SELECT set_config('work_mem', '64MB', true), set_config('jit', 'off', true)"
        )


def _days(connection: sa.Connection, period: Condition, days: list[date]) -> list[pb.DayCounts]:
    day: sa.ColumnElement[Any] = sa.literal_column(
        "date(timestamp)"
        if connection.dialect.name == "sqlite"
        else "date(timestamp AT TIME ZONE 'UTC')"
    )
    kind = (day, logs.c.outcome, logs.c.helpful)
    query = sa.select(*kind, _COUNT, sa.func.sum(logs.c.tokens_used)).where(period, ASKED)
    counts: dict[str, Counter[str]] = {str(each): Counter() for each in days}
    for when, outcome, helpful, count, tokens in connection.execute(query.group_by(*kind)):
        counts[str(when)].update({outcome: count, "tokens": tokens})
        if helpful is not None:
            counts[str(when)]["helpful" if helpful else "unhelpful"] += count
    return [pb.DayCounts(date=when, **numbers) for when, numbers in counts.items()]


def _response_times(connection: sa.Connection, period: Condition) -> pb.ResponseTimes | None:
    ms = logs.c.response_time_ms
    query = sa.select(ms, _COUNT).where(period, ANSWERED | DECLINED).group_by(ms)
    if not (histogram := sorted(map(tuple, connection.execute(query)))):
        return None
    ranks = list(accumulate(count for _, count in histogram))
    total = ranks[-1]

    def at(rank: float) -> int:
        return int(histogram[bisect_left(ranks, ceil(rank))][0])

    return pb.ResponseTimes(
        mean=sum(value * count for value, count in histogram) / total,
        median=(at(total / 2) + at(total // 2 + 1)) / 2,
        p95=at(total * 95 / 100),
    )


def _commented(connection: sa.Connection, which: Condition) -> list[pb.LoggedTurn]:
    fields = ("query_id", "asked_at", "question", "helpful", "comment")
    query = listing.TURNS.with_only_columns(*listing.TURNS.selected_columns[fields])
    rows = connection.execute(query.where(which).limit(COMMENTS))
    return listing.that_fit((pb.LoggedTurn(**row._asdict()) for row in rows), MAX_BYTES // 3)


def _cited_sections(
    connection: sa.Connection, period: Condition, pages: Pages
) -> list[pb.SectionCount]:
    """Every section that was cited, at its present address and under its last title."""
    if connection.dialect.name == "sqlite":
        each = sa.func.json_each(logs.c.citation_keys).table_valued("value")
        keys = sa.select(each.c.value, logs.c.timestamp).join_from(logs, each, sa.true())
    else:
        keys = sa.select(sa.func.unnest(logs.c.citation_keys).label("value"), logs.c.timestamp)
    cited = keys.where(period).subquery()
    counts = (
        sa.select(cited.c.value, _COUNT.label("times"), sa.func.max(cited.c.timestamp).label("at"))
        .group_by(cited.c.value)
        .subquery()
    )
    query = sa.select(counts.c.value, counts.c.times, logs.c.citation_keys, logs.c.citations)
    query = query.join_from(counts, logs, (logs.c.timestamp == counts.c.at) & IN_BOOK)
    stored = {
        key: (Citation(**citations[its_keys.index(key)]), times)
        for key, times, its_keys, citations in connection.execute(
            query.order_by(counts.c.at.desc())
        )
        if key in its_keys  # another turn may have come at the same instant
    }
    sections: dict[str, pb.SectionCount] = {}
    for key, (link, times) in stored.items():
        section = pages.current(link)
        merged = sections.setdefault(section.url, pb.SectionCount(section=section))
        merged.count += times
        merged.keys.append(key)
    return sorted(sections.values(), key=lambda found: (-found.count, found.section.url))
