"""A logged turn as the API gives it, and as a row for `bookside eval`."""

import json
from datetime import UTC, datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from bookside.moved_pages import Pages
from bookside.request_types import name_of
from bookside.v1 import logger_pb2 as pb
from bookside.v1.common_pb2 import Outcome
from bookside_gateway.console.links import Link, Part
from bookside_gateway.recording.masking import mask_session_ids


class Turn(Part):
    query_id: UUID
    asked_at: datetime
    question: str
    standalone_question: str | None = Field(
        description="For a follow-up or a question on a selection, the question with its subject."
    )
    selected_text: str | None
    attachment: str | None = Field(description="Code or a log that the reader pasted.")
    page: str | None = Field(description="The page that the reader was on.")
    request_type: str | None = Field(description="Null for a turn that release 1.0 stored.")
    answer: str
    outcome: Literal["answered", "declined", "small_talk", "failed", "abandoned"]
    sources: list[Link] = Field(description="Mark `[n]` in the answer is the nth.")
    nearest_section: Link | None
    author_answer_id: UUID | None = Field(description="Set if the reader got the author's answer.")
    author_answer_placement: Literal["alone", "beside", "leading"] | None = Field(
        description="`alone` for one of its own wordings. For a similar question, `beside` the "
        "book's answer, or `leading` the reply where the book had none."
    )
    helpful: bool | None = Field(description="The reader's vote.")
    comment: str | None
    response_time_ms: int
    tokens_used: int


class Turns(Part):
    turns: list[Turn] = Field(description="Newest first.")
    next: str | None = Field(description="The next page's `cursor`; null on the last page.")
    searched_to: datetime | None = Field(
        description="A search reads 20,000 turns a page. If those did not fill it, this is the "
        "time that it reached, and `next` goes on from there."
    )


class WholeTurn(Turn):
    earlier: list[Turn] = Field(
        description="Up to 50 turns before it, oldest first; none once the session has expired."
    )


def turn_of(logged: pb.LoggedTurn, pages: Pages) -> Turn:
    placement = pb.Placement.Name(logged.author_answer_placement).removeprefix("PLACEMENT_").lower()
    nearest = logged.nearest_section
    return Turn.model_validate(
        {
            "query_id": logged.query_id,
            "asked_at": logged.asked_at.ToDatetime(UTC),
            "question": logged.question,
            "standalone_question": logged.standalone_question or None,
            "selected_text": logged.selected_text or None,
            "attachment": logged.attachment or None,
            "page": logged.page or None,
            "request_type": name_of(logged.request_type) if logged.request_type else None,
            "answer": logged.answer,
            "outcome": Outcome.Name(logged.outcome).removeprefix("OUTCOME_").lower(),
            "sources": [pages.current(link) for link in logged.citations],
            "nearest_section": pages.current(nearest) if nearest.url else None,
            "author_answer_id": logged.author_answer_id or None,
            "author_answer_placement": placement if logged.author_answer_placement else None,
            "helpful": logged.helpful if logged.HasField("helpful") else None,
            # Release 1.0 stored comments with any session id that they held.
            "comment": mask_session_ids(logged.comment) or None,
            "response_time_ms": logged.response_time_ms,
            "tokens_used": logged.tokens_used,
        }
    )


def eval_row(turn: WholeTurn, *, page: str, text: str) -> str:
    """One line of JSON. With neither a page nor a text, the row expects a decline."""
    asked: dict[str, object] = {
        "question": turn.question,
        "history": [each.question for each in turn.earlier],
        "selected_text": turn.selected_text,
    }
    row = {name: value for name, value in asked.items() if value} | {"page": page, "text": text}
    return json.dumps(row) + "\n"
