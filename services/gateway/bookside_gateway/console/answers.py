"""The author's answers as the API takes and gives them."""

import re
from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import quote
from uuid import UUID

from pydantic import AwareDatetime, Field, field_validator

from bookside.v1 import logger_pb2 as pb
from bookside.wordings import without_punctuation
from bookside_gateway.console.links import Part
from bookside_gateway.schemas.fields import Body, Text

# With its label and link, an answer is then within the API's 10,000 characters.
MAX_TEXT = 9000
MAX_URL = 900
MAX_QUESTION = 2000
MAX_WORDINGS = 20
MAX_EXCLUDED = 100
# A browser reads `//host` and `/\host` as another site, and first drops tabs and line breaks.
ADDRESS = re.compile(r"/(?![/\\\t\n\r])|https?://[^/\s]", re.IGNORECASE)


class AnswerDraft(Body):
    """An answer that is being written."""

    question: str = Field(min_length=1, max_length=MAX_QUESTION)
    other_wordings: list[Annotated[Text, Field(max_length=MAX_QUESTION)]] = Field(
        [], max_length=MAX_WORDINGS, description="Other ways to ask it, which it must also take."
    )
    excluded_wordings: list[Annotated[Text, Field(max_length=MAX_QUESTION)]] | None = Field(
        None,
        max_length=MAX_EXCLUDED,
        description="Questions that it is not for. If absent, those that were saved are kept.",
    )
    answer: str = Field("", max_length=MAX_TEXT, description="Markdown.")
    url: str | None = Field(
        None,
        max_length=MAX_URL,
        description="Where to read more: a path on the book's site, or a web address.",
    )

    @field_validator("url")
    @classmethod
    def _is_address(cls, url: str) -> str:
        if not ADDRESS.match(url):
            raise ValueError("should be a path such as /docs/intro#setup, or start with https://")
        if len(url := re.sub(r"[\s<>]", lambda found: quote(found[0]), url)) > MAX_URL:
            raise ValueError(f"should have at most {MAX_URL} characters")
        return url

    def message(self, answer_id: UUID) -> pb.AuthorAnswer:
        seen = {"", without_punctuation(self.question)}

        def unseen(texts: list[str]) -> list[str]:
            new = {key: text for text in texts if (key := without_punctuation(text)) not in seen}
            seen.update(new)
            return list(new.values())

        return pb.AuthorAnswer(
            id=str(answer_id),
            question=self.question,
            other_wordings=unseen(self.other_wordings),
            excluded_wordings=unseen(self.excluded_wordings or []),
            answer=self.answer,
            url=self.url or "",
        )


class NewAnswer(AnswerDraft):
    answer: str = Field(min_length=1, max_length=MAX_TEXT, description="Markdown.")
    updated_at: AwareDatetime | None = Field(
        None,
        description="That of the answer which was edited. If it has been saved since, the reply "
        "is 409 and nothing changes.",
    )


class PreviewRequest(AnswerDraft):
    id: UUID | None = Field(None, description="The saved answer that this draft would replace.")


class AuthorAnswer(Part):
    id: UUID
    question: str
    other_wordings: list[str]
    excluded_wordings: list[str]
    answer: str
    url: str | None
    updated_at: datetime


class AuthorAnswerList(Part):
    answers: list[AuthorAnswer] = Field(description="The latest written first.")


class TakenQuestion(Part):
    question: str
    count: int = Field(description="How often it was asked.")
    query_id: UUID = Field(description="The latest turn that asked it.")
    alone: bool = Field(description="Whether it is an own wording, and not merely similar.")


class Preview(Part):
    takes: list[TakenQuestion] = Field(description="The commonest first.")
    checked: int = Field(description="How many different logged questions were tried.")


def answer_of(stored: pb.AuthorAnswer) -> AuthorAnswer:
    return AuthorAnswer(
        id=UUID(stored.id),
        question=stored.question,
        other_wordings=list(stored.other_wordings),
        excluded_wordings=list(stored.excluded_wordings),
        answer=stored.answer,
        url=stored.url or None,
        updated_at=stored.updated_at.ToDatetime(UTC),
    )
