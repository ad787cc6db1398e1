"""Practice: sets, attempts, their counts by week, and the author's items."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "4"
down_revision = "3"

ID = sa.Uuid(as_uuid=False).with_variant(sa.String(36), "sqlite")
JSON = sa.JSON(none_as_null=True).with_variant(postgresql.JSONB(none_as_null=True), "postgresql")
TIME = sa.DateTime(timezone=True)
LINKED = sa.text("learner IS NOT NULL")


def upgrade() -> None:
    op.create_table(
        "practice_sets",
        sa.Column("practice_id", ID, primary_key=True),
        sa.Column("book", sa.Text, nullable=False, server_default=""),
        sa.Column("learner", sa.LargeBinary, index=True),
        sa.Column("items", JSON, nullable=False),
        sa.Column("created_at", TIME, nullable=False, index=True),
    )

    op.create_table(
        "practice_attempts",
        sa.Column("practice_id", ID, primary_key=True),
        sa.Column("item_id", ID, primary_key=True),
        sa.Column("book", sa.Text, nullable=False, server_default=""),
        sa.Column("learner", sa.LargeBinary),
        sa.Column("result", sa.Text),
        sa.Column("hints", sa.Integer, nullable=False),
        sa.Column("timestamp", TIME, nullable=False, index=True),
        sa.CheckConstraint("result IN ('right', 'wrong', 'shown')", name="known_result"),
        sa.Index("ix_practice_attempts_learner", "learner", "timestamp"),
        sa.Index(
            "ix_practice_attempts_linked", "timestamp", sqlite_where=LINKED, postgresql_where=LINKED
        ),
    )
    op.create_table(
        "practice_counts",
        sa.Column("book", sa.Text, primary_key=True, server_default=""),
        sa.Column("week", sa.Date, primary_key=True),
        sa.Column("item_id", ID, primary_key=True),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("right_attempts", sa.Integer, nullable=False),
    )

    op.create_table(
        "practice_wrong_choices",
        sa.Column("book", sa.Text, primary_key=True, server_default=""),
        sa.Column("week", sa.Date, primary_key=True),
        sa.Column("item_id", ID, primary_key=True),
        sa.Column("option_key", sa.BigInteger, primary_key=True),
        sa.Column("chosen", sa.Integer, nullable=False),
    )

    op.create_table(
        "practice_items",
        sa.Column("book", sa.Text, primary_key=True, server_default=""),
        sa.Column("id", ID, primary_key=True),
        sa.Column("item", JSON, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
    )
    op.create_table(
        "practice_tokens",
        sa.Column("id", ID, primary_key=True),
        sa.Column("book", sa.Text, nullable=False, server_default=""),
        sa.Column("timestamp", TIME, nullable=False, index=True),
        sa.Column("tokens_used", sa.Integer, nullable=False),
    )
