"""One search's calls to the embedder. When it fails, the search goes on by words alone."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

import grpc

from bookside.errors import OverloadedError
from bookside.terms import folder_names
from bookside.v1.common_pb2 import Passage
from bookside.v1.embedder_pb2 import EmbedRequest, EmbedResponse, RerankRequest

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

log = logging.getLogger(__name__)


def do_without(error: grpc.aio.AioRpcError, consequence: str) -> None:
    """Unless the embedder is only busy: load may delay or refuse an answer, but never change it."""
    if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
        raise OverloadedError("the embedder is busy; try again shortly") from None
    log.warning("%s; the embedder failed: %s", consequence, error.code().name)


class EmbedderCalls:
    def __init__(self, embedder: "EmbedderServiceAsyncStub", language: str = "") -> None:
        """`language` is the book's, which chooses the models."""
        self._embedder, self._language = embedder, language
        self._vectors: dict[str, list[float]] = {}
        self._failed = False
        self.last = EmbedResponse()
        """The latest reply, which says what the models are; empty if there was none."""

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """A vector for each text, or an empty one for each."""
        new = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        if new and not self._failed:
            try:
                self.last = await self._embedder.Embed(
                    EmbedRequest(texts=new, language=self._language)
                )
                self._vectors |= zip(new, (list(v.values) for v in self.last.vectors), strict=True)
            except grpc.aio.AioRpcError as error:
                do_without(error, "searching by words alone")
                self._failed = True
        return [self._vectors.get(text, []) for text in texts]

    async def rerank(self, query: str, passages: Sequence[Passage]) -> dict[str, float]:
        """Logits by passage id; none if reranking is off."""
        if self._failed or not (self.last.reranks and passages):
            return {}
        texts = [" > ".join(filter(None, [folder_names(p), p.search_text])) for p in passages]
        request = RerankRequest(query=query, texts=texts, language=self._language)
        try:
            reply = await self._embedder.Rerank(request)
        except grpc.aio.AioRpcError as error:
            do_without(error, "not reranking")
            self._failed = True
            return {}
        return {passage.id: score for passage, score in zip(passages, reply.scores, strict=False)}
