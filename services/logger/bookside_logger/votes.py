"""One vote an answer. The latest wins, in whatever order votes and their turn arrive."""

from datetime import datetime

import sqlalchemy as sa

from bookside.errors import InvalidInputError
from bookside.rpc import context
from bookside_logger import tables
from bookside_logger.rows import own_id
from bookside_logger.tables import deleted_books, early_votes, in_book, logs

# Anyone can vote on a made-up id, so the votes that wait for a turn are bounded.
MAX_EARLY_VOTES = 100_000


def record(
    connection: sa.Connection, *, query_id: str, helpful: bool, comment: str | None, at: datetime
) -> None:
    """Needs the exclusive lock, or a replica that is storing the turn could miss the vote."""
    if connection.scalar(
        sa.select(logs.c.query_id).where(logs.c.query_id == query_id, in_book(logs))
    ):
        _apply(connection, query_id, helpful, comment, at)
        return
    is_since = (deleted_books.c.name == context.book.get()) & (deleted_books.c.deleted_at >= at)
    if connection.scalar(sa.select(deleted_books.c.name).where(is_since)):
        return
    if connection.scalars(sa.select(sa.func.count()).where(in_book(early_votes))).one() >= (
        MAX_EARLY_VOTES
    ):
        raise InvalidInputError("its turn is unknown, and too many such votes are waiting")
    vote = {"helpful": helpful, "comment": comment, "voted_at": at}
    connection.execute(
        tables.insert(early_votes, connection.dialect.name)
        .values(query_id=own_id(query_id), book=context.book.get(), **vote)
        .on_conflict_do_update(
            index_elements=["query_id"], set_=vote, where=early_votes.c.voted_at <= at
        )
    )


def attach_early(connection: sa.Connection, query_ids: dict[str, str]) -> None:
    """Move votes into the logs of turns that have just been stored.

    `query_ids` maps the id under which each vote waits to its turn's.
    """
    waiting = early_votes.c.query_id.in_(query_ids)
    for vote in connection.execute(early_votes.select().where(waiting)).all():
        _apply(connection, query_ids[vote.query_id], vote.helpful, vote.comment, vote.voted_at)
    connection.execute(early_votes.delete().where(waiting))


def _apply(
    connection: sa.Connection, query_id: str, helpful: bool, comment: str | None, at: datetime
) -> None:
    # An empty question marks a deleted conversation, which takes no more words.
    kept_comment = sa.case((logs.c.question != "", sa.literal(comment, sa.Text)))
    connection.execute(
        logs.update()
        .where(logs.c.query_id == query_id, logs.c.voted_at.is_(None) | (logs.c.voted_at <= at))
        .values(helpful=helpful, feedback_comment=kept_comment, voted_at=at)
    )
