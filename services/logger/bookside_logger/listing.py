"""Turns as the author reads them. Nothing that names a reader or a session is selected."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate, takewhile
from typing import Any, TypeVar
from uuid import UUID

import sqlalchemy as sa
from google.protobuf.message import Message

from bookside.errors import InvalidInputError, NotFoundError
from bookside.v1 import logger_pb2 as pb
from bookside_logger import filters
from bookside_logger.conversations import MAX_BYTES
from bookside_logger.filters import Condition, WordingKey
from bookside_logger.rows import parse_id, request_type_named
from bookside_logger.tables import logs, sessions

M = TypeVar("M", bound=Message)

MAX_PAGE = 200
# A search reads its turns, since an index of words would keep those of deleted conversations.
# One page reads this many at most: about 80 ms on SQLite in benchmarks/conversations.py.
SEARCHED_TURNS = 20_000
MAX_EARLIER = 50
RECENT_TURNS = 10_000
RECENT_WORDINGS = 1000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)

TURNS = sa.select(
    logs.c.timestamp.label("asked_at"),
    logs.c.feedback_comment.label("comment"),
    *logs.c["query_id", "question", "standalone_question", "selected_text", "attachment", "page"],
    *logs.c["request_type", "answer", "outcome", "citations", "nearest_section"],
    *logs.c["author_answer_id", "helpful", "response_time_ms", "tokens_used"],
    logs.c.author_answer_placement,
).order_by(logs.c.timestamp.desc(), logs.c.query_id.desc())
WORDING_COLUMNS = (
    *logs.c["question", "question_key", "standalone_question", "query_id", "author_answer_id"],
    *logs.c["request_type", "pressed_offer", "question_vector", "embedding_model"],
    (logs.c.selected_text.is_not(None) | logs.c.attachment.is_not(None)).label("has_context"),
)


def page_of_turns(
    connection: sa.Connection, request: pb.ListTurnsRequest, gap: Collection[WordingKey] | None
) -> pb.ListTurnsResponse:
    if not 1 <= request.limit <= MAX_PAGE:
        raise InvalidInputError(f"limit must be from 1 to {MAX_PAGE}")
    which = list(filters.conditions(request.filter, gap, connection.dialect.name))
    if request.cursor:
        which.append(_before(*_parse_cursor(request.cursor)))
    searched_to = None
    if words := filters.with_words(request.filter.words, connection.dialect.name):
        times = sa.select(logs.c.timestamp).where(*which).order_by(logs.c.timestamp.desc())
        if searched_to := connection.scalar(times.offset(SEARCHED_TURNS - 1).limit(1)):
            which.append(logs.c.timestamp >= searched_to)
    query = TURNS.where(*which, filters.NOT_DELETED, *words)
    rows = connection.execute(query.limit(request.limit + 1)).all()
    turns = that_fit(map(logged_turn, rows[: request.limit]))
    page = pb.ListTurnsResponse(turns=turns)
    if len(turns) < len(rows):
        page.next = f"{turns[-1].asked_at.ToMicroseconds()}_{turns[-1].query_id}"
    elif searched_to:
        page.searched_to.FromDatetime(searched_to)
        page.next = f"{page.searched_to.ToMicroseconds()}_{UUID(int=0)}"
    return page


def one_turn(connection: sa.Connection, query_id: str) -> pb.GetTurnResponse:
    this = filters.IN_BOOK & (logs.c.query_id == query_id)
    if (row := connection.execute(TURNS.where(this, filters.NOT_DELETED)).first()) is None:
        raise NotFoundError("No such turn. Its conversation was deleted, or it is past retention.")
    # A session that has expired links nothing, whether or not the cleanup has come to it.
    live = sa.select(sessions.c.session_id).join_from(logs, sessions)
    session_id = connection.scalar(live.where(this, sessions.c.expires_at > datetime.now(UTC)))
    before = TURNS.where(logs.c.session_id == session_id, _before(row.asked_at, query_id))
    earlier = connection.execute(before.limit(MAX_EARLIER)).all() if session_id else []
    turn, *others = that_fit(map(logged_turn, [row, *earlier]))
    return pb.GetTurnResponse(turn=turn, earlier=reversed(others))


def recent_wordings(
    connection: sa.Connection, wanted: pb.TurnFilter, gap: Collection[WordingKey] | None
) -> pb.ListWordingsResponse:
    which = filters.conditions(wanted, gap, connection.dialect.name)
    latest = sa.select(*WORDING_COLUMNS, logs.c.standalone_key).order_by(logs.c.timestamp.desc())
    wordings: dict[tuple[int, int | None], pb.Wording] = {}
    for row in connection.execute(latest.where(*which, filters.NOT_DELETED).limit(RECENT_TURNS)):
        if (key := (row.question_key, row.standalone_key)) not in wordings:
            wordings[key] = wording(row, 0)
        wordings[key].count += 1
    commonest = sorted(wordings.values(), key=lambda each: -each.count)
    del commonest[RECENT_WORDINGS:]
    drop_vectors(commonest, sum(each.ByteSize() for each in commonest) - MAX_BYTES)
    return pb.ListWordingsResponse(wordings=that_fit(commonest))


def logged_turn(row: sa.Row[*tuple[Any, ...]]) -> pb.LoggedTurn:
    enums: dict[str, Any] = {
        "outcome": f"OUTCOME_{row.outcome.upper()}",
        "request_type": request_type_named(row.request_type),
    }
    if row.author_answer_id:
        # Release 1.1 stored no placement, and gave the author's answer only alone.
        placement = row.author_answer_placement or "alone"
        enums["author_answer_placement"] = f"PLACEMENT_{placement.upper()}"
    return pb.LoggedTurn(**row._asdict() | enums)


def wording(row: sa.Row[*tuple[Any, ...]], count: int) -> pb.Wording:
    """From a row that has WORDING_COLUMNS."""
    return pb.Wording(
        question=row.question,
        count=count,
        key=row.question_key,
        standalone_question=row.standalone_question,
        query_id=row.query_id,
        by_author=row.author_answer_id is not None,
        request_type=request_type_named(row.request_type),
        has_context=row.has_context,
        pressed_offer=row.pressed_offer,
        vector=row.question_vector,
        embedding_model=row.embedding_model,
    )


def drop_vectors(wordings: Sequence[pb.Wording], excess: int) -> None:
    """Save `excess` bytes, from the last wording back. The matcher can make a vector again."""
    for each in reversed(wordings):
        if excess > 0:
            excess -= len(each.vector)
            each.ClearField("vector")


def that_fit(messages: Iterable[M], room: int = MAX_BYTES) -> list[M]:
    """The first few, as many as one gRPC reply can hold."""
    listed = list(messages)
    sizes = accumulate(message.ByteSize() for message in listed)
    return listed[: len(list(takewhile(lambda size: size <= room, sizes)))]


def _before(at: datetime, query_id: str) -> Condition:
    return (logs.c.timestamp <= at) & ((logs.c.timestamp < at) | (logs.c.query_id < query_id))


def _parse_cursor(cursor: str) -> tuple[datetime, str]:
    microseconds, _, query_id = cursor.partition("_")
    try:
        return EPOCH + int(microseconds) * MICROSECOND, parse_id(query_id)
    except (ValueError, OverflowError, InvalidInputError):
        raise InvalidInputError("cursor should be the `next` of an earlier page.") from None
