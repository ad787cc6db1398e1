"""The Answer RPC: a written answer if a model gives one, else the quoted answer."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from bookside.errors import InvalidInputError
from bookside.v1.answerer_pb2 import Answer, AnswerRequest, AnswerResponse
from bookside.v1.answerer_pb2_grpc import AnswererServiceServicer

if TYPE_CHECKING:
    from bookside_answerer.written.writer import Writer

Quoter = Callable[[AnswerRequest], Awaitable[Answer]]


class Answerer(AnswererServiceServicer):
    def __init__(self, quote: Quoter, writer: "Writer | None") -> None:
        self._quote = quote
        self._writer = writer

    async def Answer(self, request: AnswerRequest, context: Any) -> AsyncIterator[AnswerResponse]:
        if not request.found.HasField("request"):
            raise InvalidInputError("`found` has no `request`; send the reply of Search whole")
        said = False
        if self._writer and not request.quote_only and (writing := self._writer.begin(request)):
            async with aclosing(writing.stream()) as texts:
                async for text in texts:
                    said = True
                    yield AnswerResponse(delta=text)
            answer = writing.answer or await self._quote(request)
            answer.usage.CopyFrom(writing.usage)
            answer.also_retrieved.extend(writing.also_retrieved)
        else:
            answer = await self._quote(request)
        if not said:
            yield AnswerResponse(delta=answer.text)
        yield AnswerResponse(done=answer)
