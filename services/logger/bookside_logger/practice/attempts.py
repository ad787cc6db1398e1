"""Sets, the attempts at their items, and the learner that ties them together."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from google.protobuf.json_format import MessageToDict, ParseDict

from bookside.errors import InvalidInputError, NotFoundError
from bookside.practice import MAX_ITEMS
from bookside.rpc import context
from bookside.v1 import attempts_pb2 as pb
from bookside.v1.practice_pb2 import Item, PastAttempt, Result
from bookside_logger import tables
from bookside_logger.practice import author_items, counts
from bookside_logger.rows import own_id, parse_id, session_hash
from bookside_logger.tables import LEARNER_EXPIRES_AFTER, SET_EXPIRES_AFTER, attempts, in_book, sets

MAX_HISTORY = 5000
UNKNOWN = "No such practice. It may have expired; start a new one."

_ATTEMPTS = sa.select(*attempts.c["item_id", "result", "hints", "timestamp"])


def _learner(learner_id: str) -> bytes | None:
    """Hashed as a session's id is, which stands in for a reader who has no key."""
    return session_hash(own_id(learner_id)) if learner_id else None


def _result(name: str | None) -> Result.ValueType:
    return Result.Value(f"RESULT_{(name or 'unspecified').upper()}")


def _past(row: sa.Row[*tuple[Any, ...]]) -> PastAttempt:
    result = _result(row.result)
    return PastAttempt(item_id=row.item_id, result=result, hints=row.hints, at=row.timestamp)


def history(connection: sa.Connection, learner_id: str) -> list[PastAttempt]:
    if not (learner := _learner(learner_id)):
        return []
    latest = _ATTEMPTS.where(
        attempts.c.learner == learner,
        in_book(attempts),
        attempts.c.timestamp > datetime.now(UTC) - LEARNER_EXPIRES_AFTER,
        attempts.c.result.is_not(None),
    ).order_by(attempts.c.timestamp.desc())
    return [_past(row) for row in connection.execute(latest.limit(MAX_HISTORY))][::-1]


def forget(connection: sa.Connection, learner: bytes) -> None:
    for table in (sets, attempts):
        connection.execute(
            table.update().where(table.c.learner == learner, in_book(table)).values(learner=None)
        )


def put_set(connection: sa.Connection, request: pb.PutSetRequest) -> None:
    if len(request.items) > MAX_ITEMS:
        raise InvalidInputError(f"a set has at most {MAX_ITEMS} items")
    items = [Item(id=parse_id(i.id), version=i.version, section=i.section) for i in request.items]
    connection.execute(
        tables.insert(sets, connection.dialect.name).on_conflict_do_nothing(),
        {
            "practice_id": parse_id(request.practice_id),
            "book": context.book.get(),
            "learner": _learner(request.learner_id),
            "items": list(map(MessageToDict, items)),
            "created_at": datetime.now(UTC),
        },
    )


def _stored_set(connection: sa.Connection, practice_id: str) -> tuple[list[Item], bytes | None]:
    is_live = sets.c.created_at > datetime.now(UTC) - SET_EXPIRES_AFTER
    wanted = sa.select(*sets.c["items", "learner"]).where(sets.c.practice_id == practice_id)
    if not (row := connection.execute(wanted.where(is_live, in_book(sets))).first()):
        raise NotFoundError(UNKNOWN)
    return [ParseDict(item, Item()) for item in row[0]], row.learner


def get_set(connection: sa.Connection, practice_id: str) -> pb.GetSetResponse:
    items, _ = _stored_set(connection, practice_id)
    made = connection.execute(_ATTEMPTS.where(attempts.c.practice_id == practice_id)).all()
    authored = author_items.read(connection, [item.id for item in items])
    return pb.GetSetResponse(items=items, attempts=map(_past, made), authored=authored)


def record(connection: sa.Connection, request: pb.RecordAttemptRequest) -> None:
    """Replicas with the same attempt take turns at the row's lock."""
    key = {"practice_id": parse_id(request.practice_id), "item_id": parse_id(request.item_id)}
    items, learner = _stored_set(connection, key["practice_id"])
    if all(item.id != key["item_id"] for item in items):
        raise NotFoundError("That item is not in this practice.")
    now, learner = datetime.now(UTC), _learner(request.learner_id) or learner
    connection.execute(
        tables.insert(attempts, connection.dialect.name).on_conflict_do_nothing(),
        key | {"book": context.book.get(), "learner": learner, "hints": 0, "timestamp": now},
    )
    is_it = sa.and_(*(attempts.c[name] == value for name, value in key.items()))
    before = connection.execute(_ATTEMPTS.where(is_it).with_for_update()).one()
    name = Result.Name(request.result).removeprefix("RESULT_").lower() if request.result else None
    if before.result is None:
        values = {"result": name, "hints": max(before.hints, request.hints), "timestamp": now}
        if name:
            counts.add(connection, key["item_id"], now, attempts=1, right=name == "right")
        if name == "wrong" and request.wrong_option:
            counts.add_wrong_choice(connection, key["item_id"], now, request.wrong_option)
    elif before.result == "shown" and name:
        values = {"result": name}
        counts.add(connection, key["item_id"], before.timestamp, attempts=0, right=name == "right")
    else:
        return
    connection.execute(attempts.update().where(is_it).values(values))
