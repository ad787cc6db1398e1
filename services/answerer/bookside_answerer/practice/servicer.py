"""The RPCs of practice."""

from collections.abc import AsyncIterator, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from bookside.errors import InvalidInputError, NotFoundError
from bookside.moved_pages import page_of
from bookside.practice import DEFAULT_ITEMS, MAX_ITEMS
from bookside.v1 import common_pb2 as common
from bookside.v1 import practice_pb2 as pb
from bookside.v1.common_pb2 import Passage
from bookside.v1.practice_pb2_grpc import PracticeServiceServicer
from bookside_answerer.practice import scope
from bookside_answerer.practice.choosing import choose, memories
from bookside_answerer.practice.marking import mark
from bookside_answerer.practice.sections import TEACHING
from bookside_answerer.practice.shelf import Shelf

if TYPE_CHECKING:
    from bookside_answerer.practice.model import Model

# With the longest solutions, still within one gRPC message.
BATCH = 20
MAX_DRAFTED_PAGES = 40
CHANGED = "This question has been changed or withdrawn. Go on to the next."
NO_MODEL = "Drafting needs a language model. Set OPENAI_API_KEY or OPENAI_BASE_URL."


def _count(asked: int) -> int:
    if not 0 <= asked <= MAX_ITEMS:
        raise InvalidInputError(f"count should be from 1 to {MAX_ITEMS}")
    return asked or DEFAULT_ITEMS


def _teaching(passages: Sequence[Passage]) -> list[Passage]:
    """Never an exercise or a solution, which a model would give away."""
    return [p for p in passages if p.role in (*TEACHING, common.ROLE_SUMMARY)]


class Practice(PracticeServiceServicer):
    def __init__(self, shelf: Shelf, min_confidence: float, model: "Model | None") -> None:
        self._shelf, self._min_confidence, self._model = shelf, min_confidence, model

    async def ChooseItems(self, request: pb.ChooseItemsRequest, _: Any) -> pb.ChooseItemsResponse:
        count, bank = _count(request.count), await self._shelf.bank()
        part = None
        if request.HasField("found"):
            part = scope.searched(request.found, self._min_confidence)
        elif request.page:
            whole = request.whole_chapter
            part = await scope.named(request.page, bank, self._shelf, whole_chapter=whole)
        part = part or scope.WHOLE_BOOK
        entries, known = bank.entries(request.authored), memories(request.history)
        now = datetime.now(UTC)
        reply = pb.ChooseItemsResponse(title=part.title)
        for item in choose(entries, part, known, count=count, review=request.review, now=now):
            reply.items.add(
                id=item.id,
                prompt=item.prompt,
                options=item.options,
                section=item.section,
                version=item.version,
            )
        return reply

    async def Mark(self, request: pb.MarkRequest, _: Any) -> pb.MarkResponse:
        bank = await self._shelf.bank()
        item = bank.live(request.item_id, request.authored)
        if not item or item.version != request.version:
            raise NotFoundError(CHANGED)
        reply = mark(item, request, request.language or bank.book.language)
        # A model's remarks would tell a reader whether they have a hidden solution.
        is_hidden = bank.book.hides_solutions and item.origin == pb.ITEM_ORIGIN_EXERCISE
        if self._model and request.with_feedback and request.text and not is_hidden:
            section = _teaching(await self._shelf.page(item.section.url))
            reply.feedback = await self._model.feedback(item, request.text, section, reply.usage)
        return reply

    async def ListItems(
        self, request: pb.ListItemsRequest, _: Any
    ) -> AsyncIterator[pb.ListItemsResponse]:
        items = [entry.item for entry in (await self._shelf.bank()).entries(request.authored)]
        for at in range(0, len(items) or 1, BATCH):
            yield pb.ListItemsResponse(items=items[at : at + BATCH], can_draft=bool(self._model))

    async def DraftItems(self, request: pb.DraftItemsRequest, _: Any) -> pb.DraftItemsResponse:
        if not self._model:
            raise InvalidInputError(NO_MODEL)
        count, bank, whole = _count(request.count), await self._shelf.bank(), request.whole_chapter
        if not (part := await scope.named(request.page, bank, self._shelf, whole_chapter=whole)):
            raise NotFoundError(f"The book has no page or folder {request.page[:200]!r}.")
        pages = part.pages | set(map(page_of, part.sections))
        files = [file for file, address in bank.addresses.items() if address in pages]
        files = files[:: 1 + len(files) // MAX_DRAFTED_PAGES]
        passages = _teaching([p for file in files for p in await self._shelf.page(file)])
        passages = [p for p in passages if part.pages or p.url in part.sections]
        if not passages:
            raise InvalidInputError("That part of the book has no running text to draft from.")
        existing = [e.item for e in bank.entries(request.authored) if part.holds(e)]
        return await self._model.drafts(passages, existing, count)
