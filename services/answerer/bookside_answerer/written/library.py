"""What one question's writer reads from the retriever.

Load may delay or refuse an answer, but never change it. So these calls have no deadline but the
turn's, and a retriever's refusal is the turn's. The channel notices one that is dead or frozen.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import grpc

from bookside.v1 import retriever_pb2 as pb
from bookside_answerer.written import outline

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

T = TypeVar("T")


async def _unless_failing(call: Awaitable[T]) -> T | None:
    try:
        return await call
    except grpc.aio.AioRpcError as error:
        if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
            raise
        return None


@dataclass(frozen=True)
class Library:
    """Each method gives nothing while the retriever is down."""

    retriever: "RetrieverServiceAsyncStub"
    count: Callable[[str], int]
    outline_tokens: int

    async def book(self, *, with_outline: bool) -> pb.RetrieverServiceDescribeResponse | None:
        asked = pb.RetrieverServiceDescribeRequest(with_pages=with_outline)
        return await _unless_failing(self.retriever.Describe(asked))

    async def outline(self) -> str:
        if not (book := await self.book(with_outline=True)):
            return ""
        listed = outline.listed(book.outline, self.count, self.outline_tokens)
        return f"{book.title}\n\n{listed}".strip()

    async def passages(self, ids: Sequence[str]) -> pb.GetPassagesResponse:
        asked = pb.GetPassagesRequest(ids=ids)
        reply = await _unless_failing(self.retriever.GetPassages(asked)) if ids else None
        return reply or pb.GetPassagesResponse()

    async def page_title(self, name: str) -> str:
        asked = pb.GetPageRequest(page=name.partition("#")[0])
        reply = await _unless_failing(self.retriever.GetPage(asked)) if name else None
        return reply.passages[0].title if reply else ""
