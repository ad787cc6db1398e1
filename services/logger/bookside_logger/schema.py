"""Bringing a database to this Bookside's format, or refusing it."""

from pathlib import Path

import sqlalchemy as sa

from bookside.errors import BooksideError

MIGRATIONS = Path(__file__).with_name("migrations")
VERSION_TABLE = "bookside_version"
# The revisions in migrations/versions, oldest first. Listing them spares most starts from
# importing Alembic.
FORMATS = ("1", "2", "3", "4", "5")


def format_of(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    found: str | None = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return found


def is_current(connection: sa.Connection) -> bool:
    found = format_of(connection)
    if found is not None and found not in FORMATS:
        raise BooksideError(
            f"the database has format {found}, from a newer Bookside (this one reads up to "
            f"{FORMATS[-1]}); upgrade Bookside, or restore a backup"
        )
    return found == FORMATS[-1]


def upgrade(connection: sa.Connection) -> None:
    """Run the migrations that are due. The caller holds the database's exclusive lock."""
    if is_current(connection):
        return
    from alembic import command, config

    alembic = config.Config(attributes={"connection": connection})
    alembic.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(alembic, FORMATS[-1])
