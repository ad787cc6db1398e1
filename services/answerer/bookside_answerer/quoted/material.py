"""What every kind of quoted answer starts from, and what it makes."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import grpc

from bookside.languages import Language, letters
from bookside.v1.answerer_pb2 import AnswerRequest
from bookside.v1.common_pb2 import Passage, PastTurn
from bookside.v1.retriever_pb2 import GetPageRequest
from bookside.v1.search_pb2 import Request, SearchRequest, SearchResponse
from bookside_answerer.quoted.error_copy import book_copy
from bookside_answerer.quoted.excerpts import Excerpt
from bookside_answerer.quoted.relevance import Candidate, candidates, language_of

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

log = logging.getLogger(__name__)


@contextmanager
def _doing_without() -> Iterator[None]:
    """Load may delay or refuse an answer, but never change it: a refusal is the turn's."""
    try:
        yield
    except grpc.aio.AioRpcError as error:
        if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
            raise
        log.warning("quoting what is at hand; the retriever failed: %s", error.code().name)


@dataclass(frozen=True)
class Material:
    asked: AnswerRequest
    retriever: "RetrieverServiceAsyncStub"

    @property
    def found(self) -> SearchResponse:
        return self.asked.found

    @property
    def request(self) -> Request:
        return self.asked.found.request

    @property
    def history(self) -> Sequence[PastTurn]:
        return self.asked.question.history

    @property
    def language(self) -> Language:
        """The book's."""
        return language_of(self.found)

    @cached_property
    def candidates(self) -> list[Candidate]:
        return candidates(self.found)

    @cached_property
    def error_copy(self) -> Candidate | None:
        return book_copy(self.found)

    @cached_property
    def _said(self) -> str:
        return letters(" ".join(turn.answer for turn in self.history))

    def was_said(self, markdown: str) -> bool:
        return letters(markdown) in self._said

    async def page(self, name: str) -> Sequence[Passage]:
        """A page's passages, or a section's; none if the retriever fails."""
        with _doing_without():
            return (await self.retriever.GetPage(GetPageRequest(page=name))).passages
        return []

    async def search(self, request: SearchRequest) -> SearchResponse:
        """Empty if the retriever fails."""
        with _doing_without():
            return await self.retriever.Search(request)
        return SearchResponse()


@dataclass
class Quote:
    """An answer as it is put together. With no passages, it is a remark of the tutor's own."""

    paragraphs: list[str] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    """In the order of their marks."""
    shown: dict[str, list[Excerpt]] = field(default_factory=dict)
    """What is quoted of each, by passage id."""
    follow_ups: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n\n".join(self.paragraphs)

    def mark(self, passage: Passage, *shown: Excerpt) -> str:
        if passage.id not in self.shown:
            self.passages.append(passage)
        self.shown.setdefault(passage.id, []).extend(shown)
        return f"[{list(self.shown).index(passage.id) + 1}]"
