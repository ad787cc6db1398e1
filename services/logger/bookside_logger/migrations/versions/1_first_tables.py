"""Sessions, messages, query logs, early votes and deleted sessions."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy import CheckConstraint, Column, ForeignKey, Index
from sqlalchemy.dialects import postgresql, sqlite

revision = "1"
down_revision = None

ID = sa.Uuid(as_uuid=False).with_variant(sa.String(36), "sqlite")
JSON = sa.JSON(none_as_null=True).with_variant(postgresql.JSONB(none_as_null=True), "postgresql")
KEYS = sa.JSON().with_variant(postgresql.ARRAY(sa.BigInteger), "postgresql")
TIME = sa.DateTime(timezone=True).with_variant(
    sqlite.DATETIME(  # type: ignore[no-untyped-call]
        storage_format="%(year)04d-%(month)02d-%(day)02dT"
        "%(hour)02d:%(minute)02d:%(second)02d.%(microsecond)06d+00:00"
    ),
    "sqlite",
)


def upgrade() -> None:
    op.create_table(
        "chat_sessions",
        Column("session_id", ID, primary_key=True),
        Column("user_id", sa.Text),
        Column("chapter_context", sa.Text),
        Column("user_agent", sa.Text),
        Column("metadata", JSON),
        Column("started_at", TIME, nullable=False, index=True),
        Column("created_at", TIME, nullable=False),
        Column("last_activity", TIME, nullable=False),
        Column("expires_at", TIME, nullable=False, index=True),
    )

    op.create_table(
        "chat_messages",
        Column("message_id", ID, primary_key=True),
        Column(
            "session_id",
            ID,
            ForeignKey("chat_sessions.session_id", ondelete="CASCADE"),
            nullable=False,
        ),
        Column("query_id", ID, nullable=False),
        Column("role", sa.Text, nullable=False),
        Column("content", sa.Text, nullable=False),
        Column("citations", JSON),
        Column("timestamp", TIME, nullable=False),
        Column("created_at", TIME, nullable=False),
        CheckConstraint("role IN ('user', 'assistant')", name="known_role"),
        CheckConstraint("length(content) BETWEEN 1 AND 10000", name="content_length"),
        CheckConstraint("role = 'assistant' OR citations IS NULL", name="only_answers_cite"),
        Index("ix_chat_messages_session", "session_id", "timestamp"),
    )

    op.create_table(
        "query_logs",
        Column("query_id", ID, primary_key=True),
        Column("session_id", ID, ForeignKey("chat_sessions.session_id", ondelete="SET NULL")),
        Column("answer_id", ID),
        Column("timestamp", TIME, nullable=False),
        Column("outcome", sa.Text, nullable=False),
        Column("status_code", sa.Integer, nullable=False),
        Column("response_time_ms", sa.Integer, nullable=False),
        Column("tokens_used", sa.Integer, nullable=False),
        Column("input_tokens", sa.Integer, nullable=False),
        Column("output_tokens", sa.Integer, nullable=False),
        Column("chunks_retrieved", sa.Integer, nullable=False),
        Column("avg_similarity_score", sa.Float),
        Column("confidence", sa.Float, nullable=False),
        Column("helpful", sa.Boolean),
        Column("voted_at", TIME),
        Column("question_key", sa.BigInteger),
        Column("citation_keys", KEYS, nullable=False),
        Column("citations", JSON, nullable=False),
        Column("question", sa.Text, nullable=False),
        Column("answer", sa.Text, nullable=False),
        Column("feedback_comment", sa.Text),
        Column("retrieved", JSON, nullable=False),
        Column("nearest_section", JSON),
        Column("metadata", JSON),
        Column("embedding_model", sa.Text),
        Column("question_vector", sa.LargeBinary),
        CheckConstraint(
            "outcome IN ('answered', 'declined', 'small_talk', 'failed', 'abandoned')",
            name="known_outcome",
        ),
        CheckConstraint(
            "response_time_ms >= 0 AND tokens_used >= 0 AND input_tokens >= 0"
            " AND output_tokens >= 0 AND chunks_retrieved >= 0",
            name="counts_from_zero",
        ),
        CheckConstraint(
            "confidence BETWEEN 0 AND 1 AND avg_similarity_score BETWEEN 0 AND 1",
            name="score_range",
        ),
        Index("ix_query_logs_session", "session_id", "timestamp"),
        Index(
            "ix_query_logs_timestamp",
            *("timestamp", "outcome", "helpful", "response_time_ms", "tokens_used"),
            *("question_key", "citation_keys"),
        ),
    )

    op.create_table(
        "early_votes",
        Column("query_id", ID, primary_key=True),
        Column("helpful", sa.Boolean, nullable=False),
        Column("comment", sa.Text),
        Column("voted_at", TIME, nullable=False),
    )

    op.create_table(
        "deleted_sessions",
        Column("session_id", ID, primary_key=True),
        Column("deleted_at", TIME, nullable=False, index=True),
    )

    if op.get_bind().dialect.name == "postgresql":
        op.create_index(
            "ix_chat_messages_citations", "chat_messages", ["citations"], postgresql_using="gin"
        )
