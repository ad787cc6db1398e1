"""What a turn asked for and where, indexes to list turns by, and the author's answers."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy import Column
from sqlalchemy.dialects import postgresql, sqlite

revision = "2"
down_revision = "1"

ID = sa.Uuid(as_uuid=False).with_variant(sa.String(36), "sqlite")
JSON = sa.JSON(none_as_null=True).with_variant(postgresql.JSONB(none_as_null=True), "postgresql")
TIME = sa.DateTime(timezone=True).with_variant(
    sqlite.DATETIME(  # type: ignore[no-untyped-call]
        storage_format="%(year)04d-%(month)02d-%(day)02dT"
        "%(hour)02d:%(minute)02d:%(second)02d.%(microsecond)06d+00:00"
    ),
    "sqlite",
)


def upgrade() -> None:
    for column in (
        Column("selected_text", sa.Text),
        Column("page", sa.Text),
        Column("request_type", sa.Text),
        Column("standalone_question", sa.Text),
        Column("standalone_key", sa.BigInteger),
        Column("author_answer_id", ID),
    ):
        op.add_column("query_logs", column)

    op.create_index("ix_query_logs_question", "query_logs", ["question_key", "timestamp"])
    keys = ["helpful", "request_type", "question_key", "standalone_key"]
    for name, condition, more in (
        ("declined", "outcome = 'declined'", keys),
        ("voted", "helpful IS NOT NULL", ["helpful"]),
        ("commented", "feedback_comment IS NOT NULL", []),
        ("unanswered", "outcome = 'failed' OR outcome = 'abandoned'", ["outcome"]),
        ("by_author", "author_answer_id IS NOT NULL", ["author_answer_id"]),
    ):
        op.create_index(
            f"ix_query_logs_{name}",
            "query_logs",
            ["timestamp", *more],
            sqlite_where=sa.text(condition),
            postgresql_where=sa.text(condition),
        )

    op.create_table(
        "author_answers",
        Column("id", ID, primary_key=True),
        Column("question", sa.Text, nullable=False),
        Column("other_wordings", JSON, nullable=False),
        Column("answer", sa.Text, nullable=False),
        Column("url", sa.Text),
        Column("created_at", TIME, nullable=False),
        Column("updated_at", TIME, nullable=False),
    )
