"""The Answer RPC."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Any

from bookside.v1.answerer_pb2 import AnswerRequest, AnswerResponse
from bookside.v1.answerer_pb2_grpc import AnswererServiceServicer
from bookside_answerer.quoted import quoted_answer

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub


class Answerer(AnswererServiceServicer):
    def __init__(self, embedder: "EmbedderServiceAsyncStub", min_confidence: float | None) -> None:
        self._embedder = embedder
        self._min_confidence = min_confidence

    async def Answer(self, request: AnswerRequest, context: Any) -> AsyncIterator[AnswerResponse]:
        answer = await quoted_answer(request, self._embedder, min_confidence=self._min_confidence)
        yield AnswerResponse(delta=answer.text)
        yield AnswerResponse(done=answer)
