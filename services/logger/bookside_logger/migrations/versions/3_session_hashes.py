"""A turn's attachment, and a hash of its session's id, by which it can always be deleted."""

import hashlib
import uuid

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"

ID = sa.Uuid(as_uuid=False).with_variant(sa.String(36), "sqlite")


def upgrade() -> None:
    op.add_column("query_logs", sa.Column("session_hash", sa.LargeBinary))
    op.add_column("query_logs", sa.Column("attachment", sa.Text))

    logs = sa.table(
        "query_logs", sa.column("session_id", ID), sa.column("session_hash", sa.LargeBinary)
    )
    connection = op.get_bind()
    linked = sa.select(logs.c.session_id).where(logs.c.session_id.is_not(None)).distinct()
    hashes = [
        {"id": session_id, "hash": hashlib.sha256(uuid.UUID(session_id).bytes).digest()[:16]}
        for session_id in connection.scalars(linked)
    ]
    if hashes:
        its_turns = logs.update().where(logs.c.session_id == sa.bindparam("id"))
        connection.execute(its_turns.values(session_hash=sa.bindparam("hash")), hashes)

    op.create_index("ix_query_logs_session_hash", "query_logs", ["session_hash"])
