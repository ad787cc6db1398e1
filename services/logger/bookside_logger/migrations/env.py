"""Alembic's entry point. `schema.upgrade` gives it a connection that is in a transaction."""

from alembic import context

from bookside_logger.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
