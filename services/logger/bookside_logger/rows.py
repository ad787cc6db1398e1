"""A turn as the rows that store it. Odd values are corrected, so that few turns are refused."""

import hashlib
import json
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from statistics import fmean
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from bookside.errors import InvalidInputError
from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.request_types import REQUEST_TYPES, name_of, type_named
from bookside.rpc import context
from bookside.v1.common_pb2 import Citation, Outcome, RequestType
from bookside.v1.logger_pb2 import Placement, Turn
from bookside.wordings import half_floats, normalise
from bookside_logger.tables import EXPIRES_AFTER

Row = dict[str, Any]

MAX_LABEL = 500
# The API takes 10,000 characters, and masking can lengthen them.
MAX_ATTACHMENT = 20_000
# Postgres limits the size of an index entry.
MAX_COUNTED_CITATIONS = 100
KNOWN_TYPES = set(map(type_named, REQUEST_TYPES))
PLACEMENTS = {
    number: name.removeprefix("PLACEMENT_").lower() for name, number in Placement.items() if number
}
OUTCOMES = {
    number: name.removeprefix("OUTCOME_").lower() for name, number in Outcome.items() if number
}


@dataclass(frozen=True)
class TurnRows:
    session: Row
    messages: list[Row]
    log: Row


def rows_of(turn: Turn, now: datetime) -> TurnRows:
    query_id, session_id = parse_id(turn.query_id), own_id(turn.session_id)
    question = clean(turn.question, MAX_ANSWER_CHARACTERS)
    if not question or turn.outcome not in OUTCOMES:
        raise InvalidInputError("a turn needs a question and an outcome")
    outcome = OUTCOMES[turn.outcome]
    answer = "" if outcome in ("failed", "abandoned") else clean(turn.answer, MAX_ANSWER_CHARACTERS)
    standalone = clean(turn.standalone_question, MAX_ANSWER_CHARACTERS)
    if question_key(standalone) == question_key(question):
        standalone = ""
    asked_at = parse_time(turn.asked_at, now)
    elapsed = max(turn.response_time_ms, 0)
    citations = [_citation(citation) for citation in turn.citations] if answer else []
    metadata = _metadata(turn.metadata_json)
    tokens_in, tokens_out = max(turn.usage.input, 0), max(turn.usage.output, 0)
    retrieved: list[Row] = [
        {
            "id": clean(passage.id),
            "rank": rank,
            "score": _score(passage.similarity_score),
            "cited": passage.mark > 0,
            "mark": passage.mark,
        }
        for rank, passage in enumerate(turn.retrieved, 1)
    ]

    def message(role: str, content: str, cited: list[Row] | None, at: datetime) -> Row:
        return {
            # Derived, so that storing the turn again changes nothing.
            "message_id": str(uuid.uuid5(uuid.UUID(query_id), role)),
            "session_id": session_id,
            "query_id": query_id,
            "role": role,
            "content": content,
            "citations": cited,
            "timestamp": at,
            "created_at": now,
        }

    messages = [message("user", question, None, asked_at)]
    if answer:
        answered_at = asked_at + timedelta(milliseconds=elapsed, microseconds=1)
        messages.append(message("assistant", answer, citations, answered_at))
    session = {
        "book": context.book.get(),
        "session_id": session_id,
        "user_id": clean(turn.user_id) or None,
        "chapter_context": clean(turn.chapter_context) or None,
        "user_agent": clean(turn.user_agent) or None,
        "metadata": metadata,
        "started_at": asked_at,
        "created_at": now,
        "last_activity": asked_at,
        "expires_at": asked_at + EXPIRES_AFTER,
    }
    log = {
        "book": context.book.get(),
        "query_id": query_id,
        "session_id": session_id,
        "session_hash": session_hash(session_id),
        "answer_id": parse_id(turn.answer_id) if turn.answer_id else None,
        "timestamp": asked_at,
        "outcome": outcome,
        "status_code": turn.status_code,
        "response_time_ms": elapsed,
        "tokens_used": min(tokens_in + tokens_out, 2**31 - 1),
        "input_tokens": tokens_in,
        "output_tokens": tokens_out,
        "chunks_retrieved": len(retrieved),
        "avg_similarity_score": fmean(row["score"] for row in retrieved) if retrieved else None,
        "confidence": _score(turn.confidence),
        "question_key": question_key(question),
        "citation_keys": [key_of(cited["url"]) for cited in citations[:MAX_COUNTED_CITATIONS]],
        "citations": citations,
        "question": question,
        "answer": answer,
        "feedback_comment": None,
        "retrieved": retrieved,
        "nearest_section": _citation(turn.nearest_section) if turn.nearest_section.url else None,
        "metadata": metadata,
        "embedding_model": clean(turn.embedding_model) or None,
        "question_vector": half_floats(turn.question_vector.values) or None,
        "selected_text": clean(turn.selected_text, MAX_ANSWER_CHARACTERS) or None,
        "attachment": clean(turn.attachment, MAX_ATTACHMENT) or None,
        "page": session["chapter_context"],
        "request_type": name_of(turn.request_type) if turn.request_type in KNOWN_TYPES else None,
        "standalone_question": standalone or None,
        "standalone_key": question_key(standalone) if standalone else None,
        "author_answer_id": parse_id(turn.author_answer_id) if turn.author_answer_id else None,
        "author_answer_placement": PLACEMENTS.get(turn.author_answer_placement),
        "near_miss": turn.near_miss,
        "pressed_offer": turn.pressed_offer,
    }
    return TurnRows(session, messages, log)


def request_type_named(stored: str | None) -> RequestType.ValueType:
    return type_named(stored or "unspecified")


def question_key(question: str) -> int:
    return key_of(normalise(question))


def session_hash(session_id: str) -> bytes:
    """Finds a session's turns for whoever has its id, and gives the id to no one else."""
    return hashlib.sha256(uuid.UUID(session_id).bytes).digest()[:16]


def key_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def parse_id(text: str) -> str:
    try:
        return str(uuid.UUID(text))
    except ValueError:
        raise InvalidInputError("an id is not a UUID") from None


def own_id(text: str) -> str:
    """An id that a caller chose, as it is stored. The same one is another in each book."""
    return id_in(context.book.get(), parse_id(text))


def id_in(book: str, id_: str) -> str:
    return str(uuid.uuid5(uuid.UUID(id_), book)) if book else id_


def parse_time(stamp: Timestamp, now: datetime) -> datetime:
    """The time sent, or `now` if it is missing or cannot be right."""
    if 0 < stamp.seconds < now.timestamp() + 86_400 and 0 <= stamp.nanos < 10**9:
        return stamp.ToDatetime(UTC)
    return now


def clean(text: str, limit: int = MAX_LABEL) -> str:
    """Postgres takes no NUL."""
    return text.replace("\0", "")[:limit]


def _score(value: float) -> float:
    return round(min(value, 1.0), 4) if value > 0 else 0.0  # NaN gives 0 too


def _citation(citation: Citation) -> Row:
    return {name: clean(getattr(citation, name), 2000) for name in ("title", "url", "chapter_id")}


def _metadata(text: str) -> Any:
    def storable(value: Any) -> Any:
        match value:
            case str():
                return value.replace("\0", "").encode(errors="replace").decode()
            case dict():
                return {storable(key): storable(item) for key, item in value.items()}
            case list():
                return [storable(item) for item in value]
            case float() if value - value != 0:  # JSONB has no NaN or infinity
                return None
        return value

    try:
        return (storable(json.loads(text)) or None) if text else None
    except (ValueError, RecursionError):
        return None
