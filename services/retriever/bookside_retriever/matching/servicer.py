"""MatcherService: embeds questions and the author's answers, and compares them."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from bookside.errors import InvalidInputError
from bookside.v1.embedder_pb2 import EmbedRequest
from bookside.v1.matcher_pb2 import MatchRequest, MatchResponse
from bookside.v1.matcher_pb2_grpc import MatcherServiceServicer
from bookside.v1.search_pb2 import SearchRequest, SearchResponse

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

MAX_QUESTIONS = 100
MIN_COSINE = 0.8

Search = Callable[[SearchRequest, Any], Awaitable[SearchResponse]]


class Matcher(MatcherServiceServicer):
    def __init__(self, embedder: "EmbedderServiceAsyncStub", search: Search) -> None:
        self._embedder, self._search = embedder, search

    async def Match(self, request: MatchRequest, context: Any) -> MatchResponse:
        if len(request.questions) > MAX_QUESTIONS:
            raise InvalidInputError(f"at most {MAX_QUESTIONS} questions can be matched at once")
        known = [(a.id, text) for a in request.answers for text in (a.question, *a.other_wordings)]
        if not known:
            return MatchResponse(answer_ids=[""] * len(request.questions))
        texts = [text for _, text in known] + [question.text for question in request.questions]
        rows = []
        for start in range(0, len(texts), 256):
            batch = EmbedRequest(texts=texts[start : start + 256], background=request.background)
            rows += [vector.values for vector in (await self._embedder.Embed(batch)).vectors]
        vectors = np.array(rows, np.float32)
        cosines = vectors[len(known) :] @ vectors[: len(known)].T
        return MatchResponse(
            answer_ids=[
                known[row.argmax()][0] if row.max() >= MIN_COSINE else "" for row in cosines
            ]
        )
