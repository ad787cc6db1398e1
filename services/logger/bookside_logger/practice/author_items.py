"""Storing the items that the author wrote, edited, struck or had drafted."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from google.protobuf.json_format import MessageToDict, ParseDict

from bookside.errors import InvalidInputError
from bookside.rpc import context
from bookside.v1.practice_pb2 import Item
from bookside_logger import tables
from bookside_logger.rows import parse_id
from bookside_logger.tables import author_items

# They travel beside a chapter's passages, in one gRPC message of at most 4 MiB.
MAX_BYTES = 1_500_000

_OWN = tables.in_book(author_items)
_ALL = (
    sa.select(author_items.c.item)
    .where(_OWN)
    .order_by(author_items.c.created_at, author_items.c.id)
)


def read(connection: sa.Connection, ids: Sequence[str] | None = None) -> list[Item]:
    wanted = _ALL if ids is None else _ALL.where(author_items.c.id.in_(ids))
    return [ParseDict(item, Item()) for item in connection.scalars(wanted)]


def put(connection: sa.Connection, items: Sequence[Item]) -> None:
    """Needs the exclusive lock, so that two replicas cannot both take the last of the room."""
    after = {item.id: item for item in [*read(connection), *items]}
    if sum(item.ByteSize() for item in after.values()) > MAX_BYTES:
        raise InvalidInputError(
            f"There is room for {MAX_BYTES / 1e6:g} MB of your items. Move some into the book, "
            "and delete them here."
        )
    now = datetime.now(UTC)
    for place, item in enumerate(items):
        created_at, fields = now + timedelta(microseconds=place), {"item": MessageToDict(item)}
        connection.execute(
            tables.insert(author_items, connection.dialect.name)
            .values(book=context.book.get(), id=parse_id(item.id), created_at=created_at, **fields)
            .on_conflict_do_update(index_elements=list(author_items.primary_key), set_=fields)
        )


def delete(connection: sa.Connection, item_id: str) -> None:
    connection.execute(author_items.delete().where(author_items.c.id == item_id, _OWN))
