"""Conditions on the query logs, shared by the report's numbers and the lists behind them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import sqlalchemy as sa

from bookside.errors import InvalidInputError
from bookside.request_types import REQUEST_TYPES
from bookside.v1.logger_pb2 import TurnFilter
from bookside_logger.rows import clean, parse_id
from bookside_logger.tables import EXPIRES_AFTER, INACTIVE_AFTER, in_book, logs, sessions

Condition = sa.ColumnElement[bool]
# The keys of a question as it was typed and with a follow-up's subject added; 0 if it needs none.
WordingKey = tuple[int, int]

MAX_DAYS = 3660
MAX_WORDS = 10


def _outcome(name: str) -> Condition:
    # Written into the statement, as a partial index is used only for a value that is known early.
    return logs.c.outcome == sa.literal_column(f"'{name}'")


IN_BOOK = in_book(logs)
ASKED = ~_outcome("small_talk")
ANSWERED = _outcome("answered")
DECLINED = _outcome("declined")
VOTED = logs.c.helpful.is_not(None)
DOWNVOTED = VOTED & logs.c.helpful.is_(False)
COMMENTED = logs.c.feedback_comment.is_not(None)
NOT_DELETED = logs.c.question_key.is_not(None)
# A quiz, a summary or "where is X" that goes wrong says nothing of what the book lacks.
# A turn that was stored with no type counts as a question.
ABOUT_A_SUBJECT = logs.c.request_type.is_(None) | logs.c.request_type.in_(
    [name for name, handling in REQUEST_TYPES.items() if handling.makes_gaps]
)
STANDALONE_KEY = sa.func.coalesce(logs.c.standalone_key, sa.literal_column("0"))
KINDS = {
    "questions": ASKED,
    **{name: _outcome(name) for name in ("answered", "declined", "failed", "abandoned")},
    "voted": VOTED,
    "upvoted": VOTED & logs.c.helpful.is_(True),
    "downvoted": DOWNVOTED,
    "commented": COMMENTED,
    "used_tokens": logs.c.tokens_used > 0,
}


@dataclass(frozen=True)
class Period:
    """Whole days in UTC, both included."""

    since: date
    until: date

    @classmethod
    def parse(cls, since: str, until: str) -> "Period":
        period = cls(_day(since), _day(until))
        if period.since > period.until:
            raise InvalidInputError(f"The first day, {since}, is after the last day, {until}.")
        if (period.until - period.since).days >= MAX_DAYS:
            raise InvalidInputError(f"A period can be at most {MAX_DAYS:,} days long.")
        return period

    @property
    def days(self) -> list[date]:
        return [self.since + timedelta(n) for n in range((self.until - self.since).days + 1)]

    @property
    def condition(self) -> Condition:
        """The book's turns in it."""
        return IN_BOOK & _from(self.since) & ~_from(self.until + timedelta(1))


def active_sessions() -> Condition:
    is_active = sessions.c.expires_at > datetime.now(UTC) - INACTIVE_AFTER + EXPIRES_AFTER
    return in_book(sessions) & is_active


def first_cited(dialect: str) -> sa.ColumnElement[Any]:
    """The key of the first section that an answer cites; 0 if it cites none."""
    first = "json_extract(citation_keys, '$[0]')" if dialect == "sqlite" else "citation_keys[1]"
    return sa.literal_column(f"coalesce({first}, 0)", sa.BigInteger)


def conditions(
    wanted: TurnFilter, gap: Collection[WordingKey] | None, dialect: str
) -> Iterator[Condition]:
    """All but the filter's words. `gap` holds the wordings of the gap that it names."""
    yield IN_BOOK
    if wanted.kind == "active":
        yield logs.c.session_id.in_(sa.select(sessions.c.session_id).where(active_sessions()))
    elif wanted.kind in KINDS:
        yield KINDS[wanted.kind]
    elif wanted.kind:
        raise InvalidInputError(f"the kind of turn should be active, {', '.join(KINDS)} or empty")
    if wanted.since and wanted.until:
        yield Period.parse(wanted.since, wanted.until).condition
    elif wanted.since:
        yield _from(_day(wanted.since))
    elif wanted.until:
        yield ~_from(_day(wanted.until) + timedelta(1))
    if wanted.HasField("wording"):
        yield logs.c.question_key == wanted.wording
    if gap is not None:
        yield DECLINED & ABOUT_A_SUBJECT & logs.c.question_key.in_({key for key, _ in gap})
        yield sa.tuple_(logs.c.question_key, STANDALONE_KEY).in_(list(gap))
    if wanted.section:
        yield ANSWERED & DOWNVOTED & ABOUT_A_SUBJECT & first_cited(dialect).in_(wanted.section[:])
    if wanted.cites:
        yield _cites(wanted.cites, dialect)
    if wanted.query_id:
        yield logs.c.query_id == parse_id(wanted.query_id)
    if wanted.author_answer_id:
        yield logs.c.author_answer_id == parse_id(wanted.author_answer_id)
    if wanted.HasField("min_ms"):
        yield (ANSWERED | DECLINED) & (logs.c.response_time_ms >= wanted.min_ms)


def with_words(text: str, dialect: str) -> list[Condition]:
    if len(words := clean(text).split()) > MAX_WORDS:
        raise InvalidInputError(f"Search for at most {MAX_WORDS} words.")
    return [_contains(word, dialect) for word in words]


def _day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise InvalidInputError("since and until should be dates, as YYYY-MM-DD") from None
    if not 1970 <= day.year <= 9000:
        raise InvalidInputError(f"The day {day} should be between the years 1970 and 9000.")
    return day


def _from(day: date) -> Condition:
    return logs.c.timestamp >= datetime.combine(day, time(), UTC)


def _cites(keys: Sequence[int], dialect: str) -> Condition:
    if dialect != "sqlite":
        return logs.c.citation_keys.bool_op("&&")(sa.literal(list(keys), logs.c.citation_keys.type))
    # Much quicker than parsing the JSON, and a key is too long to occur in another by chance.
    return sa.or_(*(sa.func.instr(logs.c.citation_keys, str(key)) > 0 for key in keys))


def _contains(word: str, dialect: str) -> Condition:
    texts = logs.c["question", "selected_text", "attachment", "answer", "feedback_comment"]
    if word.isascii():
        folded = texts if dialect == "sqlite" else [sa.func.lower(t.collate("C")) for t in texts]
        return sa.or_(*(text.contains(word.lower(), autoescape=True) for text in folded))
    # SQLite ignores the case of ASCII alone, and so does Postgres in some locales.
    cases = [
        "".join(sorted({case for case in (c, c.lower(), c.upper()) if len(case) == 1}))
        for c in word
    ]
    if dialect == "sqlite":
        glob = "".join(f"[{each}]" if each not in ("]", "^") else each for each in cases)
        return sa.or_(*(text.bool_op("GLOB")(f"*{glob}*") for text in texts))
    pattern = "".join("[" + "".join(f"\\U{ord(c):08x}" for c in each) + "]" for each in cases)
    return sa.or_(*(text.regexp_match(pattern) for text in texts))
