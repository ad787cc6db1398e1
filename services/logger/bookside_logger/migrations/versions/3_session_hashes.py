"""More of what a turn asked and got, and the questions that an author's answer is not for.

Also a hash of each turn's session id, by which it can be deleted after the session has expired.
"""

import hashlib
import uuid

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "3"
down_revision = "2"

ID = sa.Uuid(as_uuid=False).with_variant(sa.String(36), "sqlite")
JSON = sa.JSON(none_as_null=True).with_variant(postgresql.JSONB(none_as_null=True), "postgresql")


def upgrade() -> None:
    for column in (
        sa.Column("session_hash", sa.LargeBinary),
        sa.Column("attachment", sa.Text),
        sa.Column("author_answer_placement", sa.Text),
        sa.Column("near_miss", sa.Boolean),
        sa.Column("pressed_offer", sa.Boolean),
    ):
        op.add_column("query_logs", column)
    op.add_column("author_answers", sa.Column("excluded_wordings", JSON))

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
