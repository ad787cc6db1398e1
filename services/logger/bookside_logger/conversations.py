"""Reading a session until it expires, and deleting it for as long as any of its words are kept."""

from datetime import UTC, datetime

import sqlalchemy as sa

from bookside.v1.common_pb2 import PastTurn
from bookside.v1.logger_pb2 import GetSessionResponse, Message
from bookside_logger import tables
from bookside_logger.practice import attempts
from bookside_logger.rows import request_type_named, session_hash
from bookside_logger.tables import deleted_sessions, in_book, logs, messages, sessions

MAX_MESSAGES = 1000
# gRPC's limit on a message is 4 MiB.
MAX_BYTES = 3_500_000

_LIVE = sa.and_(
    sessions.c.session_id == sa.bindparam("session_id"),
    sessions.c.expires_at > sa.bindparam("now"),
    in_book(sessions),
)
_TURNS = (
    sa.select(*logs.c["question", "answer", "retrieved", "selected_text", "request_type"])
    .add_columns(logs.c.attachment, logs.c.author_answer_id)
    .join_from(sessions, logs)
    .where(_LIVE, (logs.c.outcome == "answered") | (logs.c.outcome == "declined"))
    .order_by(logs.c.timestamp.desc())
    .limit(sa.bindparam("limit"))
)
_MESSAGES = (
    sa.select(*messages.c["role", "content", "citations", "timestamp", "query_id"])
    .join_from(sessions, messages)
    .where(_LIVE)
    .order_by(messages.c.timestamp.desc())
    .limit(MAX_MESSAGES)
)


def recent_turns(connection: sa.Connection, session_id: str, limit: int) -> GetSessionResponse:
    keys = {"session_id": session_id, "now": datetime.now(UTC), "limit": limit}
    turns, rows = [], connection.execute(_TURNS, keys).all()
    for row in rows:
        cited = sorted((found["mark"], found["id"]) for found in row.retrieved if found["cited"])
        turns.append(
            PastTurn(
                question=row.question,
                answer=row.answer,
                passage_ids=[passage_id for _, passage_id in cited],
                selected_text=row.selected_text,
                attachment=row.attachment,
                request_type=request_type_named(row.request_type),
            )
        )
    given = filter(None, (row.author_answer_id for row in rows))
    return GetSessionResponse(turns=reversed(turns), author_answer_ids=given)


def transcript(connection: sa.Connection, session_id: str) -> GetSessionResponse:
    found, size = [], 0
    for row in connection.execute(_MESSAGES, {"session_id": session_id, "now": datetime.now(UTC)}):
        message = Message(**row._mapping)
        if (size := size + message.ByteSize()) <= MAX_BYTES:
            found.append(message)
    return GetSessionResponse(messages=reversed(found))


def delete(connection: sa.Connection, session_id: str) -> bool:
    """Whether it was there. Needs the exclusive lock, so that no replica is storing its turn."""
    now = datetime.now(UTC)
    # Even an unknown session is noted: all its turns may be in an outbox.
    connection.execute(
        tables.insert(deleted_sessions, connection.dialect.name)
        .values(session_id=session_id, deleted_at=now)
        .on_conflict_do_update(index_elements=["session_id"], set_={"deleted_at": now})
    )
    its_turns = logs.update().where(logs.c.session_hash == session_hash(session_id), in_book(logs))
    erased = connection.execute(its_turns.values(tables.ERASED)).rowcount
    connection.execute(
        sessions.delete().where(sessions.c.session_id == session_id, in_book(sessions))
    )
    attempts.forget(connection, session_hash(session_id))
    return erased > 0
