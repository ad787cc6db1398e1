"""The answerer's RPCs. A reply is the author's, or else a model's, or else quoted."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from itertools import islice
from typing import TYPE_CHECKING, Any

import grpc

from bookside.errors import InvalidInputError
from bookside.languages import translation
from bookside.v1 import answerer_pb2 as pb
from bookside.v1.answerer_pb2_grpc import AnswererServiceServicer
from bookside.v1.common_pb2 import Passage
from bookside.v1.retriever_pb2 import GetPageRequest, RetrieverServiceDescribeRequest
from bookside_answerer import offers
from bookside_answerer.authored import authors_reply, with_similar
from bookside_answerer.practice.quiz import quiz_reply
from bookside_answerer.practice.servicer import Practice
from bookside_answerer.quoted.answer import quoted_answer

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub
    from bookside_answerer.written.writer import Writer

# Bounds the work of finding a book's starters.
PAGES_TRIED = 8


class Answerer(AnswererServiceServicer):
    def __init__(
        self,
        retriever: "RetrieverServiceAsyncStub",
        min_confidence: float,
        writer: "Writer | None",
        practice: Practice,
    ) -> None:
        self._practice = practice
        self._retriever, self._min_confidence, self._writer = retriever, min_confidence, writer

    async def Answer(
        self, request: pb.AnswerRequest, context: Any
    ) -> AsyncIterator[pb.AnswerResponse]:
        if not request.found.HasField("request"):
            raise InvalidInputError("`found` has no `request`; send the reply of Search whole")
        written, said = request.author_text, False
        linked = await self._page(written.url) if written.url.startswith("/") else ()
        if written.is_own_wording:
            answer = authors_reply(request, linked)
        elif request.HasField("practice"):
            answer = await quiz_reply(request, self._practice)
        elif self._writer and not request.quote_only and (writing := self._writer.begin(request)):
            async with aclosing(writing.stream()) as events:
                async for event in events:
                    said = not event.withdrawn
                    yield event
            answer = writing.answer or quoted_answer(request, min_confidence=self._min_confidence)
            answer.usage.CopyFrom(writing.usage)
            answer.also_retrieved.extend(writing.also_retrieved)
        else:
            answer = quoted_answer(request, min_confidence=self._min_confidence)
        if written.id and not written.is_own_wording:
            answer = with_similar(answer, request, linked)
        if not said:
            yield pb.AnswerResponse(delta=answer.text)
        yield pb.AnswerResponse(done=answer)

    async def ListOffers(
        self, request: pb.ListOffersRequest, context: Any
    ) -> pb.ListOffersResponse:
        asked = RetrieverServiceDescribeRequest(with_pages=not request.page)
        book = await self._retriever.Describe(asked)
        code = translation(request.language or book.language).code
        if request.page:
            page = await self._page(request.page)
            return pb.ListOffersResponse(
                offers=offers.for_page(page, book.language, code) if page else ()
            )
        pages = [await self._page(p.url) for p in islice(offers.spread(book.pages), PAGES_TRIED)]
        return pb.ListOffersResponse(
            offers=offers.for_book(list(filter(None, pages)), book.language, code)
        )

    async def _page(self, name: str) -> Sequence[Passage]:
        """Empty for a page that the book lacks."""
        try:
            return (await self._retriever.GetPage(GetPageRequest(page=name))).passages
        except grpc.aio.AioRpcError as error:
            if error.code() != grpc.StatusCode.NOT_FOUND:
                raise
            return ()
