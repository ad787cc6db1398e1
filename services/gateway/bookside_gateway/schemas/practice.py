"""The bodies and replies of a reader's practice."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import Field, StrictBool, StrictInt, model_validator
from typing_extensions import TypedDict

from bookside.errors import InvalidInputError
from bookside.practice import DEFAULT_ITEMS, MAX_ITEMS, MAX_OPTIONS
from bookside.v1 import practice_pb2 as pb
from bookside.v1.attempts_pb2 import GetSetResponse
from bookside_gateway.schemas.fields import Body, Id
from bookside_gateway.schemas.requests import MAX_ATTACHMENT, MAX_CONTEXT, LearnerId

VERDICTS: dict[int, Literal["right", "wrong"]] = {
    pb.RESULT_RIGHT: "right",
    pb.RESULT_WRONG: "wrong",
}


class PracticeRequest(Body):
    chapter_context: str | None = Field(
        None,
        max_length=MAX_CONTEXT,
        description="A page, a section, a chapter id or a folder. An unknown one is ignored.",
    )
    whole_chapter: StrictBool = Field(
        False, description="Take the chapter under which the outline lists that page."
    )
    topic: str | None = Field(
        None, max_length=500, description="Such as `friction` or `chapter 2`. It wins over a page."
    )
    count: StrictInt = Field(DEFAULT_ITEMS, ge=1, le=MAX_ITEMS, description="The most to give.")
    learner_id: LearnerId = None
    review: StrictBool = Field(False, description="Give only what is missed or due again.")
    retry: UUID | None = Field(None, description="A `practice_id`: give what was missed in it.")


class Attempt(Body):
    """Has exactly one of `choice`, `text` and `action`."""

    item_id: UUID
    choice: StrictInt | None = Field(None, ge=0, lt=MAX_OPTIONS, description="An index from 0.")
    text: str | None = Field(
        None, max_length=MAX_ATTACHMENT, description="Working on an open item. It is not stored."
    )
    action: Literal["hint", "reveal", "knew", "missed"] | None = None
    learner_id: LearnerId = None

    @model_validator(mode="after")
    def _one_of(self) -> Self:
        if [self.choice, self.text, self.action].count(None) != 2:
            raise InvalidInputError("Send exactly one of choice, text and action.")
        return self


class Item(TypedDict):
    """`prompt` and `options` are Markdown. An open item has no options."""

    id: Id
    kind: Literal["choice", "open"]
    prompt: str
    options: list[str]


class PracticeSet(TypedDict):
    practice_id: Id
    title: Annotated[str, Field(description="The part of the book; empty for all of it.")]
    items: Annotated[list[Item], Field(description="Empty if there is nothing to ask.")]


class Section(TypedDict):
    title: str
    url: str


class Marked(TypedDict):
    verdict: Annotated[
        Literal["right", "wrong"] | None,
        Field(description="Null for a hint, a reveal, and working that the reader is to mark."),
    ]
    answer: Annotated[
        str | None, Field(description="The right option or the solution, if there is one to give.")
    ]
    key: Annotated[int | None, Field(description="A choice's right index, once it is answered.")]
    hint: str | None
    more_hints: bool
    feedback: Annotated[str | None, Field(description="A language model's, on `text`.")]
    sources: Annotated[list[Section], Field(description="The section that teaches the item.")]


class Score(TypedDict):
    asked: Annotated[int, Field(description="Items that were answered or revealed.")]
    right: Annotated[int, Field(description="Those that were right the first time.")]
    reread: Annotated[list[Section], Field(description="The sections that teach the others.")]


def item_of(item: pb.Item) -> Item:
    kind: Literal["choice", "open"] = "choice" if item.options else "open"
    return {"id": item.id, "kind": kind, "prompt": item.prompt, "options": list(item.options)}


def set_of(practice_id: str, chosen: pb.ChooseItemsResponse) -> PracticeSet:
    items = list(map(item_of, chosen.items))
    return {"practice_id": practice_id, "title": chosen.title, "items": items}


def marked_of(marked: pb.MarkResponse, attempt: Attempt) -> Marked:
    return {
        "verdict": None if attempt.action == "reveal" else VERDICTS.get(marked.result),
        "answer": marked.answer or None,
        "key": marked.key if marked.HasField("key") else None,
        "hint": marked.hint or None,
        "more_hints": marked.has_more_hints,
        "feedback": marked.feedback or None,
        "sources": [{"title": marked.section.title, "url": marked.section.url}],
    }


def score_of(held: GetSetResponse) -> Score:
    results = {past.item_id: past.result for past in held.attempts if past.result}
    asked: Sequence[pb.Item] = [item for item in held.items if item.id in results]
    missed = [item.section for item in asked if results[item.id] != pb.RESULT_RIGHT]
    titles = {section.url: section.title for section in missed}
    reread: list[Section] = [{"title": title, "url": url} for url, title in titles.items()]
    return {"asked": len(asked), "right": len(asked) - len(missed), "reread": reread}
