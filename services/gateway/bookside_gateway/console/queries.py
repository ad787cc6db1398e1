"""What the console's routes take in their query strings."""

from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Literal
from urllib.parse import urlencode
from uuid import UUID

from pydantic import Field, field_validator

from bookside.errors import InvalidInputError
from bookside.v1.logger_pb2 import ListTurnsRequest, TurnFilter
from bookside_gateway.schemas.fields import Body

Key = Annotated[int, Field(ge=-(2**63), lt=2**63)]
Kind = Literal[
    "downvoted",
    "declined",
    "commented",
    "upvoted",
    "voted",
    "answered",
    "failed",
    "abandoned",
    "questions",
    "used_tokens",
    "active",
]
FROM_THE_REPORT = "As the report gives it in a `turns` field."


class Period(Body):
    days: int = Field(30, ge=1, le=3660, description="The period's length, if `since` is absent.")
    since: date | None = Field(None, description="Its first day, in UTC.")
    until: date | None = Field(None, description="Its last day; today if absent.")

    def dates(self) -> tuple[str, str]:
        until = self.until or datetime.now(UTC).date()
        if until.year < 1970:
            raise InvalidInputError("The last day should be in 1970 or later.")
        return str(self.since or until - timedelta(self.days - 1)), str(until)


class ReportQuery(Period):
    format: Literal["json", "csv"] = "json"


class TurnQuery(Body):
    filter: Kind | None = Field(
        None,
        description="`questions` is all but small talk, and `active` is the turns of sessions "
        "with a question in the last 30 minutes.",
    )
    q: str = Field(
        "",
        max_length=200,
        description="Up to ten words. Each must occur, in any case, in the question, selection, "
        "attachment, answer or comment.",
    )
    since: date | None = Field(None, description="The first day, in UTC.")
    until: date | None = Field(None, description="The last day.")
    wording: Key | None = Field(None, description=FROM_THE_REPORT)
    gap: Key | None = Field(None, description=FROM_THE_REPORT)
    cites: list[Key] = Field([], max_length=100, description=FROM_THE_REPORT)
    section: list[Key] = Field([], max_length=100, description=FROM_THE_REPORT)
    answer: UUID | None = Field(None, description="Turns that got this author's answer.")
    min_ms: int | None = Field(None, ge=0, lt=2**31, description="The least response time.")
    limit: int = Field(50, ge=1, le=200, description="How many turns a page holds.")
    cursor: str = Field("", max_length=100, description="The `next` of the page before.")

    @field_validator("filter", mode="before")
    @classmethod
    def _all_is_none(cls, kind: object) -> object:
        return None if kind == "all" else kind

    def request(self) -> ListTurnsRequest:
        wanted = TurnFilter(
            kind=self.filter or "",
            words=self.q,
            since=str(self.since or ""),
            until=str(self.until or ""),
            wording=self.wording,
            gap=self.gap,
            cites=self.cites,
            section=self.section,
            author_answer_id=str(self.answer or ""),
            min_ms=self.min_ms,
        )
        return ListTurnsRequest(filter=wanted, limit=self.limit, cursor=self.cursor)

    def string(self, **changes: object) -> str:
        """As a query string, from its first page unless `changes` names a cursor."""
        return query_string(**self.model_dump(exclude_defaults=True) | {"cursor": ""} | changes)


def query_string(**fields: object) -> str:
    given = {name: value for name, value in fields.items() if value not in (None, "", [])}
    return urlencode(given, doseq=True)
