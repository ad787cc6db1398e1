"""Storing the answers that the author wrote."""

import hashlib
from datetime import UTC, datetime

import sqlalchemy as sa

from bookside.errors import InvalidInputError, NotFoundError
from bookside.rpc import context
from bookside.v1.logger_pb2 import (
    AuthorAnswer,
    ListAuthorAnswersResponse,
    PutAuthorAnswerRequest,
    PutAuthorAnswerResponse,
)
from bookside.wordings import without_punctuation
from bookside_logger import tables
from bookside_logger.rows import parse_id
from bookside_logger.tables import author_answers

# Every gateway holds them all, and they travel in one gRPC message of at most 4 MiB.
MAX_ANSWERS = 1000
MAX_BYTES = 2_000_000
UNKNOWN = "No such answer. It may have been deleted."

_OWN = tables.in_book(author_answers)
_WRITTEN = ("question", "other_wordings", "excluded_wordings", "answer", "url")
_FIELDS = author_answers.c[("id", *_WRITTEN, "updated_at")]
_ALL = (
    sa.select(*_FIELDS)
    .where(_OWN)
    .order_by(author_answers.c.created_at.desc(), author_answers.c.id)
)
_SAVES = sa.select(*author_answers.c["id", "updated_at"]).where(_OWN).order_by(author_answers.c.id)


def list_all(connection: sa.Connection, known_version: str) -> ListAuthorAnswersResponse:
    saves = [f"{answer_id} {at}" for answer_id, at in connection.execute(_SAVES)]
    version = hashlib.blake2b(str(saves).encode(), digest_size=8).hexdigest()
    answers = _read(connection) if saves and version != known_version else []
    return ListAuthorAnswersResponse(answers=answers, version=version)


def put(connection: sa.Connection, request: PutAuthorAnswerRequest) -> PutAuthorAnswerResponse:
    """Needs the exclusive lock, so that two replicas cannot both add an answer to one question."""
    answer = request.answer
    answer_id, now = parse_id(answer.id), datetime.now(UTC)
    if not (answer.question.strip() and answer.answer.strip()):
        raise InvalidInputError("an answer needs a question and a text")
    stored = _read(connection)
    others = [each for each in stored if each.id != answer_id]
    current = next((each for each in stored if each.id == answer_id), None)
    if request.must_exist and not current:
        raise NotFoundError(UNKNOWN)
    if (
        current
        and request.HasField("if_updated_at")
        and request.if_updated_at != current.updated_at
    ):
        # A retry finds its own save, which is no conflict.
        differs = any(getattr(current, name) != getattr(answer, name) for name in _WRITTEN)
        return PutAuthorAnswerResponse(answer=current, conflict=differs)
    if len(others) >= MAX_ANSWERS or sum(a.ByteSize() for a in [answer, *others]) > MAX_BYTES:
        raise InvalidInputError(
            f"There is room for {MAX_ANSWERS:,} answers and {MAX_BYTES / 1e6:g} MB of their text. "
            "Move some into the book, and delete them here."
        )
    taken = {without_punctuation(text) for a in others for text in (a.question, *a.other_wordings)}
    for text in (answer.question, *answer.other_wordings):
        if without_punctuation(text) in taken:
            raise InvalidInputError(f"“{text[:200]}” already has an answer. Edit that one.")
    values = {
        "question": answer.question,
        "other_wordings": list(answer.other_wordings),
        "excluded_wordings": list(answer.excluded_wordings),
        "answer": answer.answer,
        "url": answer.url or None,
        "updated_at": now,
    }
    connection.execute(
        tables.insert(author_answers, connection.dialect.name)
        .values(id=answer_id, book=context.book.get(), created_at=now, **values)
        .on_conflict_do_update(index_elements=["id"], set_=values, where=_OWN)
    )
    if not (saved := connection.execute(_ALL.where(author_answers.c.id == answer_id)).first()):
        raise InvalidInputError("that id is in use; give the answer another")
    return PutAuthorAnswerResponse(answer=AuthorAnswer(**saved._mapping))


def delete(connection: sa.Connection, answer_id: str) -> None:
    statement = author_answers.delete().where(author_answers.c.id == answer_id, _OWN)
    if not connection.execute(statement).rowcount:
        raise NotFoundError(UNKNOWN)


def _read(connection: sa.Connection) -> list[AuthorAnswer]:
    return [AuthorAnswer(**row._mapping) for row in connection.execute(_ALL)]
