"""The bank of practice items as the author reads and changes it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self
from uuid import UUID, uuid4

from pydantic import Field, StrictBool, StrictInt, model_validator

from bookside.citations import cite
from bookside.errors import InvalidInputError, NotFoundError
from bookside.limits import MAX_ANSWER_CHARACTERS
from bookside.practice import (
    DEFAULT_ITEMS,
    MAX_ITEMS,
    MAX_OPTION,
    MAX_OPTIONS,
    MAX_PROMPT,
    option_key,
)
from bookside.v1 import attempts_pb2 as stored
from bookside.v1 import practice_pb2 as pb
from bookside.v1.common_pb2 import Citation
from bookside_gateway.console.links import Link, Part
from bookside_gateway.console.records import from_logger
from bookside_gateway.http.errors import explained
from bookside_gateway.schemas.fields import Body, Text
from bookside_gateway.schemas.requests import MAX_CONTEXT
from bookside_gateway.turn.book import Book
from bookside_gateway.turn.practice import NOT_SET, Practice

SECONDS = 120.0
# Room for the longest solution that the bank takes from a book, so that any item can be edited.
MAX_SOLUTION = 5 * MAX_ANSWER_CHARACTERS
UNKNOWN = "No such item. It may have been deleted, or have left the book."
SPENT = "Today's tokens are spent. Draft tomorrow, or raise BOOKSIDE_DAILY_TOKEN_BUDGET."


class NewItem(Body):
    """Markdown. With options it is a choice, and without them it is open."""

    prompt: str = Field(min_length=1, max_length=MAX_PROMPT)
    options: list[Annotated[Text, Field(min_length=1, max_length=MAX_OPTION)]] = Field(
        [], max_length=MAX_OPTIONS
    )
    key: StrictInt | None = Field(None, ge=0, description="The right option's index, from 0.")
    answer: str = Field("", max_length=MAX_SOLUTION, description="A solution or an explanation.")
    url: str = Field(max_length=MAX_CONTEXT, description="The page or section that teaches it.")

    @model_validator(mode="after")
    def _markable(self) -> Self:
        if not self.options and self.key is not None:
            raise InvalidInputError("A key needs options. Add them, or leave the key out.")
        if len(self.options) == 1 or len(set(self.options)) < len(self.options):
            raise InvalidInputError("A choice needs at least two options, all different.")
        if self.options and (self.key is None or self.key >= len(self.options)):
            raise InvalidInputError("Say which option is right: key is its index, from 0.")
        return self


class DraftRequest(Body):
    chapter_context: str = Field(
        max_length=MAX_CONTEXT, description="A page, a section, a chapter id or a folder."
    )
    whole_chapter: StrictBool = Field(
        False, description="Take the chapter under which the outline lists that page."
    )
    count: StrictInt = Field(DEFAULT_ITEMS, ge=1, le=MAX_ITEMS)


class WrongChoice(Part):
    choice: int
    count: int


class BankItem(Part):
    id: UUID
    kind: Literal["choice", "open"]
    prompt: str
    options: list[str]
    key: int | None = Field(description="A choice's right index.")
    answer: str
    section: Link
    origin: Literal["exercise", "term", "author", "model"]
    status: Literal["live", "struck", "draft", "orphaned"] = Field(
        description="Readers get only a live one. An orphaned one's page has left the book."
    )
    edited: bool = Field(description="Whether it is the book's, as the author reworded it.")
    attempts: int
    right: int
    commonest_wrong: WrongChoice | None


class ItemList(Part):
    items: list[BankItem]


def item_of(item: pb.Item, counts: stored.ItemCounts | None = None) -> BankItem:
    counts = counts or stored.ItemCounts()
    others = ((at, text) for at, text in enumerate(item.options) if at != item.key)
    wrong = {at: counts.wrong_options.get(option_key(text), 0) for at, text in others}
    worst = max(wrong, key=wrong.__getitem__, default=0)
    fields = {
        "id": item.id,
        "kind": "choice" if item.options else "open",
        "prompt": item.prompt,
        "options": list(item.options),
        "key": item.key if item.options else None,
        "answer": item.answer,
        "section": item.section,
        "origin": pb.ItemOrigin.Name(item.origin).removeprefix("ITEM_ORIGIN_").lower(),
        "status": pb.ItemStatus.Name(item.status).removeprefix("ITEM_STATUS_").lower(),
        "edited": item.is_edited,
        "attempts": counts.attempts,
        "right": counts.right,
        "commonest_wrong": {"choice": worst, "count": wrong[worst]} if wrong.get(worst) else None,
    }
    return BankItem.model_validate(fields)


@dataclass(frozen=True)
class Listing:
    items: list[pb.Item]
    authored: Sequence[pb.Item]
    can_draft: bool

    def item(self, item_id: UUID) -> pb.Item:
        if found := next((item for item in self.items if item.id == str(item_id)), None):
            return found
        raise NotFoundError(UNKNOWN)


@dataclass(frozen=True)
class Items:
    practice: Practice
    book: Book

    async def _authored(self) -> Sequence[pb.Item]:
        call = self.practice.store.ListAuthorItems(stored.ListAuthorItemsRequest(), timeout=SECONDS)
        return (await from_logger(call)).items

    async def listing(self) -> Listing:
        request = pb.ListItemsRequest(authored=await self._authored())

        async def read() -> list[pb.ListItemsResponse]:
            return [p async for p in self.practice.answerer.ListItems(request, timeout=SECONDS)]

        parts = await explained(read(), NOT_SET)
        items = [item for part in parts for item in part.items]
        return Listing(items, request.authored, parts[0].can_draft)

    async def counted(
        self, weeks: stored.CountAttemptsRequest
    ) -> tuple[Listing, stored.CountAttemptsResponse]:
        counting = from_logger(self.practice.store.CountAttempts(weeks, timeout=SECONDS))
        return await asyncio.gather(self.listing(), counting)

    async def all(self) -> ItemList:
        listing, counts = await self.counted(stored.CountAttemptsRequest())
        by_id = {each.item_id: each for each in counts.items}
        return ItemList(items=[item_of(item, by_id.get(item.id)) for item in listing.items])

    async def _put(self, items: Sequence[pb.Item]) -> None:
        request = stored.PutAuthorItemsRequest(items=items)
        await from_logger(self.practice.store.PutAuthorItems(request, timeout=SECONDS))

    async def _saved(self, item: pb.Item) -> BankItem:
        await self._put([item])
        return next(each for each in (await self.all()).items if str(each.id) == item.id)

    async def _section(self, url: str) -> Citation:
        if not (passages := await self.book.passages(url)):
            raise InvalidInputError(f"url: the book has no page or section “{url[:200]}”.")
        section = cite(passages[0])
        if "#" not in url:
            section.title, section.url = passages[0].title, section.url.partition("#")[0]
        return section

    async def save(self, written: NewItem, item_id: UUID | None = None) -> BankItem:
        """An edit leaves a draft a draft, and a struck item struck."""
        item = pb.Item(id=str(uuid4()), origin=pb.ITEM_ORIGIN_AUTHOR, status=pb.ITEM_STATUS_LIVE)
        if item_id:
            listing = await self.listing()
            item = self._own_version(listing, item_id)
        item.prompt, item.options[:], item.answer = written.prompt, written.options, written.answer
        item.ClearField("key")
        item.MergeFrom(pb.Item(key=written.key))
        item.section.CopyFrom(await self._section(written.url))
        return await self._saved(item)

    @staticmethod
    def _own_version(listing: Listing, item_id: UUID) -> pb.Item:
        shown = listing.item(item_id)
        bare = pb.Item(id=shown.id, origin=shown.origin, status=shown.status)
        return next((item for item in listing.authored if item.id == shown.id), bare)

    async def set_status(self, item_id: UUID, status: pb.ItemStatus.ValueType) -> BankItem:
        item = self._own_version(await self.listing(), item_id)
        item.status = status
        return await self._saved(item)

    async def delete(self, item_id: UUID) -> None:
        if all(item.id != str(item_id) for item in await self._authored()):
            raise NotFoundError("No item or change of yours has that id. Strike one of the book's.")
        request = stored.DeleteAuthorItemRequest(id=str(item_id))
        await from_logger(self.practice.store.DeleteAuthorItem(request, timeout=SECONDS))

    async def draft(self, wanted: DraftRequest) -> ItemList:
        if await self.practice.budget.is_spent():
            raise InvalidInputError(SPENT)
        request = pb.DraftItemsRequest(
            page=wanted.chapter_context,
            whole_chapter=wanted.whole_chapter,
            count=wanted.count,
            authored=await self._authored(),
        )
        call = self.practice.answerer.DraftItems(request, timeout=SECONDS)
        drafted = await explained(call, "The language model or the answerer is down. Try again.")
        await self.practice.spend(drafted.usage)
        await self._put(drafted.items)
        return ItemList(items=list(map(item_of, drafted.items)))
