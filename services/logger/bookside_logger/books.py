"""Deleting all that is stored of a book."""

from datetime import UTC, datetime
from functools import partial

import sqlalchemy as sa

from bookside.errors import InvalidInputError
from bookside.rpc import context
from bookside_logger import tables
from bookside_logger.database import Database
from bookside_logger.maintenance import BATCH
from bookside_logger.tables import deleted_books, in_book


async def delete(database: Database) -> None:
    """A few rows at a time, since other books' turns wait for each transaction."""
    if not context.book.get():
        raise InvalidInputError("the default book cannot be deleted")
    await database.write(_note_deletion, exclusive=True)
    # A session's messages go with it.
    for table in reversed(tables.metadata.sorted_tables):
        while "book" in table.c and await database.write(partial(_delete_some, table=table)):
            pass
    await database.truncate_wal()


def _note_deletion(connection: sa.Connection) -> None:
    noted = {"deleted_at": datetime.now(UTC)}
    connection.execute(
        tables.insert(deleted_books, connection.dialect.name)
        .values(name=context.book.get(), **noted)
        .on_conflict_do_update(index_elements=["name"], set_=noted)
    )


def _delete_some(connection: sa.Connection, table: sa.Table) -> bool:
    some = sa.select(*table.primary_key).where(in_book(table)).limit(BATCH)
    return (
        connection.execute(table.delete().where(sa.tuple_(*table.primary_key).in_(some))).rowcount
        > 0
    )
