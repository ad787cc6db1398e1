"""Each row's book. What is stored already is the default book's, whose name is empty."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    for table in ("chat_sessions", "query_logs", "author_answers", "early_votes"):
        op.add_column(table, sa.Column("book", sa.Text, nullable=False, server_default=""))

    # The report counts from these two alone, without reading the rows.
    counted = ["outcome", "helpful", "response_time_ms", "tokens_used", "question_key"]
    op.drop_index("ix_query_logs_timestamp")
    op.create_index(
        "ix_query_logs_timestamp", "query_logs", ["timestamp", *counted, "citation_keys", "book"]
    )
    declined = sa.text("outcome = 'declined'")
    op.drop_index("ix_query_logs_declined")
    op.create_index(
        "ix_query_logs_declined",
        "query_logs",
        ["timestamp", "helpful", "request_type", "question_key", "standalone_key", "book"],
        sqlite_where=declined,
        postgresql_where=declined,
    )

    op.create_table(
        "deleted_books",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("deleted_at", sa.DateTime(timezone=True), nullable=False),
    )
