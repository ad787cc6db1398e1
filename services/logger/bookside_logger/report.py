"""Summing up a period. The database does the counting, so memory does not grow with traffic."""

from bisect import bisect_left
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from itertools import accumulate
from math import ceil
from typing import Any

import sqlalchemy as sa

from bookside.errors import InvalidInputError
from bookside.v1 import logger_pb2 as pb
from bookside.v1.common_pb2 import Citation
from bookside_logger.gaps import Wording
from bookside_logger.tables import EXPIRES_AFTER, INACTIVE_AFTER, logs, sessions

MAX_DAYS = 3660
TOP = 20
# Grouping takes time and memory by the square of this.
MAX_WORDINGS = 2000

Filter = sa.ColumnElement[bool]
_ASKED = logs.c.outcome != "small_talk"
_DECLINED = logs.c.outcome == "declined"
_ANSWERED = logs.c.outcome == "answered"
_COUNT = sa.func.count()
_LATEST = sa.func.max(logs.c.timestamp)


def parse_period(request: pb.ReportRequest) -> list[date]:
    try:
        since, until = date.fromisoformat(request.since), date.fromisoformat(request.until)
    except ValueError:
        raise InvalidInputError("since and until should be dates, as YYYY-MM-DD") from None
    if not 0 <= (until - since).days < MAX_DAYS or since.year < 1970 or until.year > 9000:
        raise InvalidInputError(
            f"a period runs forward, from 1970 at the earliest, for at most {MAX_DAYS} days"
        )
    return [since + timedelta(days) for days in range((until - since).days + 1)]


def summarise(
    connection: sa.Connection, days: list[date]
) -> tuple[pb.ReportResponse, list[Wording]]:
    """The report but for its gaps, and the questions to group into them."""
    if connection.dialect.name == "postgresql":
        # Room to count in memory. Compiling these queries takes longer than running them.
        connection.exec_driver_sql(
            "SELECT set_config('work_mem', '64MB', true), set_config('jit', 'off', true)"
        )
    start, end = (datetime.combine(d, time(), UTC) for d in (days[0], days[-1] + timedelta(1)))
    period = (logs.c.timestamp >= start) & (logs.c.timestamp < end)
    sections = _cited_sections(connection, period)
    active = sessions.c.expires_at > datetime.now(UTC) - INACTIVE_AFTER + EXPIRES_AFTER
    report = pb.ReportResponse(
        days=_days(connection, period, days),
        response_time_ms=_response_times(connection, period),
        popular_questions=_popular(connection, period),
        cited_sections=sections[:TOP],
        cited_pages=sorted({cited.section.url.partition("#")[0] for cited in sections}),
        active_sessions=connection.scalars(sa.select(_COUNT).where(active)).one(),
    )
    return report, _unserved(connection, period)


def _days(connection: sa.Connection, period: Filter, days: list[date]) -> list[pb.DayCounts]:
    day: sa.ColumnElement[Any] = sa.literal_column(
        "date(timestamp)"
        if connection.dialect.name == "sqlite"
        else "date(timestamp AT TIME ZONE 'UTC')"
    )
    kind = (day, logs.c.outcome, logs.c.helpful)
    query = sa.select(*kind, _COUNT, sa.func.sum(logs.c.tokens_used)).where(period, _ASKED)
    counts: dict[str, Counter[str]] = {str(each): Counter() for each in days}
    for when, outcome, helpful, count, tokens in connection.execute(query.group_by(*kind)):
        counts[str(when)].update({outcome: count, "tokens": tokens})
        if helpful is not None:
            counts[str(when)]["helpful" if helpful else "unhelpful"] += count
    return [pb.DayCounts(date=when, **numbers) for when, numbers in counts.items()]


def _response_times(connection: sa.Connection, period: Filter) -> pb.ResponseTimes | None:
    ms = logs.c.response_time_ms
    query = sa.select(ms, _COUNT).where(period, _ANSWERED | _DECLINED).group_by(ms)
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


def _popular(connection: sa.Connection, period: Filter) -> list[pb.QuestionCount]:
    rows = _commonest(connection, period & _ASKED, TOP, logs.c.question)
    return [pb.QuestionCount(question=row.question, count=row.asked) for row in rows]


def _unserved(connection: sa.Connection, period: Filter) -> list[Wording]:
    unserved = period & (_DECLINED | (_ANSWERED & logs.c.helpful.is_(False)))
    columns = logs.c["question", "embedding_model", "question_vector", "nearest_section"]
    commented = (
        sa.select(logs.c.question_key, logs.c.feedback_comment)
        .where(period, logs.c.helpful.is_(False), logs.c.feedback_comment.is_not(None))
        .order_by(logs.c.timestamp.desc())
        .limit(MAX_WORDINGS)
    )
    comments: dict[int, list[str]] = {}
    for key, comment in connection.execute(commented):
        comments.setdefault(key, []).append(comment)
    return [
        Wording(
            question=row.question,
            declined=row.declined,
            downvoted=row.asked - row.declined,
            model=row.embedding_model,
            vector=row.question_vector,
            nearest=row.nearest_section and Citation(**row.nearest_section),
            comments=comments.get(row.question_key, []),
        )
        for row in _commonest(connection, unserved, MAX_WORDINGS, *columns)
    ]


def _commonest(
    connection: sa.Connection, which: Filter, limit: int, *columns: sa.ColumnElement[Any]
) -> list[sa.Row[Any]]:
    """The wordings asked most, each with `columns` of its latest turn."""
    key = logs.c.question_key
    top = (
        sa.select(
            key,
            _COUNT.label("asked"),
            _COUNT.filter(_DECLINED).label("declined"),
            _LATEST.label("at"),
        )
        .where(which, key.is_not(None))
        .group_by(key)
        .order_by(_COUNT.desc(), _LATEST.desc())
        .limit(limit)
        .subquery()
    )
    latest = (logs.c.timestamp == top.c.at) & (key == top.c.question_key)
    query = sa.select(top, *columns).join_from(top, logs, latest)
    rows = connection.execute(query.order_by(top.c.asked.desc(), top.c.at.desc()))
    return list({row.question_key: row for row in rows}.values())


def _cited_sections(connection: sa.Connection, period: Filter) -> list[pb.SectionCount]:
    """Every section that was cited, under the title that it had last."""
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
    rows = connection.execute(query.join_from(counts, logs, logs.c.timestamp == counts.c.at))
    sections = {
        key: pb.SectionCount(section=citations[its_keys.index(key)], count=times)
        for key, times, its_keys, citations in rows
        if key in its_keys  # another turn may have come at the same instant
    }
    return sorted(sections.values(), key=lambda found: (-found.count, found.section.url))
