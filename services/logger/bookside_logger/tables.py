"""The tables as the latest migration leaves them, on SQLite and Postgres alike."""

from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import CheckConstraint, Column, ForeignKey, Index, Table
from sqlalchemy.dialects import postgresql, sqlite

from bookside.rpc import context

INACTIVE_AFTER = timedelta(minutes=30)
EXPIRES_AFTER = timedelta(days=7)
SET_EXPIRES_AFTER = timedelta(days=30)
LEARNER_EXPIRES_AFTER = timedelta(days=180)

ID = sa.Uuid(as_uuid=False).with_variant(sa.String(36), "sqlite")
JSON = sa.JSON(none_as_null=True).with_variant(postgresql.JSONB(none_as_null=True), "postgresql")
KEYS = sa.JSON().with_variant(postgresql.ARRAY(sa.BigInteger), "postgresql")
# SQLite has no type for times, so they are ISO 8601 text, which sorts. Bind only UTC.
TIME = sa.DateTime(timezone=True).with_variant(
    sqlite.DATETIME(  # type: ignore[no-untyped-call]
        storage_format="%(year)04d-%(month)02d-%(day)02dT"
        "%(hour)02d:%(minute)02d:%(second)02d.%(microsecond)06d+00:00"
    ),
    "sqlite",
)

metadata = sa.MetaData()


def _partial_index(name: str, condition: str, *more: str) -> Index:
    where = sa.text(condition)
    return Index(name, "timestamp", *more, sqlite_where=where, postgresql_where=where)


def _book() -> Column[str]:
    """Empty for the default book."""
    return Column("book", sa.Text, nullable=False, server_default="")


sessions = Table(
    "chat_sessions",
    metadata,
    Column("session_id", ID, primary_key=True),
    Column("user_id", sa.Text),
    Column("chapter_context", sa.Text),
    Column("user_agent", sa.Text),
    Column("metadata", JSON),
    Column("started_at", TIME, nullable=False, index=True),
    Column("created_at", TIME, nullable=False),
    Column("last_activity", TIME, nullable=False),
    Column("expires_at", TIME, nullable=False, index=True),
    _book(),
)

messages = Table(
    "chat_messages",
    metadata,
    Column("message_id", ID, primary_key=True),
    Column("session_id", ID, ForeignKey(sessions.c.session_id, ondelete="CASCADE"), nullable=False),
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
    Index("ix_chat_messages_citations", "citations", postgresql_using="gin").ddl_if("postgresql"),
)

logs = Table(
    "query_logs",
    metadata,
    Column("query_id", ID, primary_key=True),
    Column("session_id", ID, ForeignKey(sessions.c.session_id, ondelete="SET NULL")),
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
    # Hashes of the question's wording and of each cited URL: small enough to count in an index.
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
    Column("selected_text", sa.Text),
    Column("page", sa.Text),
    Column("request_type", sa.Text),
    # A follow-up, or a question on a selection, with its subject added; and its hash.
    Column("standalone_question", sa.Text),
    Column("standalone_key", sa.BigInteger),
    Column("author_answer_id", ID),
    # Outlasts `session_id`, so that a reader can delete the words for as long as they are kept.
    Column("session_hash", sa.LargeBinary),
    Column("attachment", sa.Text),
    # These three are null in the turns of releases 1.0 and 1.1.
    Column("author_answer_placement", sa.Text),
    Column("near_miss", sa.Boolean),
    Column("pressed_offer", sa.Boolean),
    _book(),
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
        "confidence BETWEEN 0 AND 1 AND avg_similarity_score BETWEEN 0 AND 1", name="score_range"
    ),
    Index("ix_query_logs_session", "session_id", "timestamp"),
    Index("ix_query_logs_session_hash", "session_hash"),
    # Holds all that the report counts, so that it need not read the rows.
    Index(
        "ix_query_logs_timestamp",
        *("timestamp", "outcome", "helpful", "response_time_ms", "tokens_used"),
        *("question_key", "citation_keys", "book"),
    ),
    Index("ix_query_logs_question", "question_key", "timestamp"),
    _partial_index(
        "ix_query_logs_declined",
        "outcome = 'declined'",
        *("helpful", "request_type", "question_key", "standalone_key", "book"),
    ),
    _partial_index("ix_query_logs_voted", "helpful IS NOT NULL", "helpful"),
    _partial_index("ix_query_logs_commented", "feedback_comment IS NOT NULL"),
    _partial_index(
        "ix_query_logs_unanswered", "outcome = 'failed' OR outcome = 'abandoned'", "outcome"
    ),
    _partial_index("ix_query_logs_by_author", "author_answer_id IS NOT NULL", "author_answer_id"),
)

author_answers = Table(
    "author_answers",
    metadata,
    Column("id", ID, primary_key=True),
    Column("question", sa.Text, nullable=False),
    Column("other_wordings", JSON, nullable=False),
    Column("answer", sa.Text, nullable=False),
    Column("url", sa.Text),
    Column("created_at", TIME, nullable=False),
    Column("updated_at", TIME, nullable=False),
    Column("excluded_wordings", JSON),
    _book(),
)

# Votes whose turn is still in some gateway's outbox.
early_votes = Table(
    "early_votes",
    metadata,
    Column("query_id", ID, primary_key=True),
    Column("helpful", sa.Boolean, nullable=False),
    Column("comment", sa.Text),
    Column("voted_at", TIME, nullable=False),
    _book(),
)

# What keeps a late replay from restoring a deleted conversation.
deleted_sessions = Table(
    "deleted_sessions",
    metadata,
    Column("session_id", ID, primary_key=True),
    Column("deleted_at", TIME, nullable=False, index=True),
)

# Likewise for a deleted book, whose name may be used again.
deleted_books = Table(
    "deleted_books",
    metadata,
    Column("name", sa.Text, primary_key=True),
    Column("deleted_at", TIME, nullable=False),
)

sets = Table(
    "practice_sets",
    metadata,
    Column("practice_id", ID, primary_key=True),
    _book(),
    # A hash of the key that the reader's browser keeps; null once that is erased.
    Column("learner", sa.LargeBinary, index=True),
    Column("items", JSON, nullable=False),
    Column("created_at", TIME, nullable=False, index=True),
)

attempts = Table(
    "practice_attempts",
    metadata,
    Column("practice_id", ID, primary_key=True),
    Column("item_id", ID, primary_key=True),
    _book(),
    Column("learner", sa.LargeBinary),
    # Null while the reader has only had hints.
    Column("result", sa.Text),
    Column("hints", sa.Integer, nullable=False),
    Column("timestamp", TIME, nullable=False, index=True),
    CheckConstraint("result IN ('right', 'wrong', 'shown')", name="known_result"),
    Index("ix_practice_attempts_learner", "learner", "timestamp"),
    _partial_index("ix_practice_attempts_linked", "learner IS NOT NULL"),
)

# The attempts, added up as they come, so that the author's page need not read them.
attempt_counts = Table(
    "practice_counts",
    metadata,
    Column("book", sa.Text, primary_key=True, server_default=""),
    Column("week", sa.Date, primary_key=True),
    Column("item_id", ID, primary_key=True),
    Column("attempts", sa.Integer, nullable=False),
    Column("right_attempts", sa.Integer, nullable=False),
)

wrong_choices = Table(
    "practice_wrong_choices",
    metadata,
    Column("book", sa.Text, primary_key=True, server_default=""),
    Column("week", sa.Date, primary_key=True),
    Column("item_id", ID, primary_key=True),
    Column("option_key", sa.BigInteger, primary_key=True),
    Column("chosen", sa.Integer, nullable=False),
)

author_items = Table(
    "practice_items",
    metadata,
    Column("book", sa.Text, primary_key=True, server_default=""),
    Column("id", ID, primary_key=True),
    Column("item", JSON, nullable=False),
    Column("created_at", TIME, nullable=False),
)

# What a language model used for feedback and drafts, which are no turns.
practice_tokens = Table(
    "practice_tokens",
    metadata,
    Column("id", ID, primary_key=True),
    _book(),
    Column("timestamp", TIME, nullable=False, index=True),
    Column("tokens_used", sa.Integer, nullable=False),
)

# What a query log holds once its session is deleted.
ERASED: dict[str, Any] = {
    "session_id": None,
    "session_hash": None,
    "question": "",
    "question_key": None,
    "question_vector": None,
    "standalone_question": None,
    "standalone_key": None,
    "retrieved": [],
    "nearest_section": None,
    "selected_text": None,
    "attachment": None,
    "page": None,
    "answer": "",
    "feedback_comment": None,
    "metadata": None,
}


def in_book(table: Table) -> sa.ColumnElement[bool]:
    """The rows of whichever book the request is about when the statement runs."""
    return table.c.book == sa.bindparam(None, callable_=context.book.get, type_=sa.Text)


def insert(table: Table, dialect: str) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that has ON CONFLICT, which the two engines spell alike."""
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)
