"""MatcherService: for each question, the author's answer whose wording is nearest in meaning."""

from typing import TYPE_CHECKING, Any

import numpy as np

from bookside.errors import InvalidInputError, UnavailableError
from bookside.v1.matcher_pb2 import MatchRequest, MatchResponse
from bookside.v1.matcher_pb2_grpc import MatcherServiceServicer
from bookside_retriever.models import EmbedderCalls
from bookside_retriever.servicer import MAX_QUERY_CHARACTERS

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

MAX_QUESTIONS, BATCH = 100, 32
MIN_COSINE = 0.7


class Matcher(MatcherServiceServicer):
    def __init__(self, embedder: "EmbedderServiceAsyncStub") -> None:
        self._embedder = embedder

    async def Match(self, request: MatchRequest, context: Any) -> MatchResponse:
        if len(request.questions) > MAX_QUESTIONS:
            raise InvalidInputError(f"at most {MAX_QUESTIONS} questions can be matched at once")
        known = [(text, a.id) for a in request.answers for text in (a.question, *a.other_wordings)]
        texts = [*request.questions, *(text for text, _ in known)]
        if not all(0 < len(text.strip()) <= MAX_QUERY_CHARACTERS for text in texts):
            raise InvalidInputError(
                f"a question must have 1 to {MAX_QUERY_CHARACTERS:,} characters"
            )
        if not (known and request.questions):
            return MatchResponse(answer_ids=[""] * len(request.questions))
        models, vectors = EmbedderCalls(self._embedder), []
        for start in range(0, len(texts), BATCH):
            vectors += await models.embed(texts[start : start + BATCH])
        if not all(vectors):
            raise UnavailableError("the embedder is down")
        asked, wordings = np.split(np.array(vectors), [len(request.questions)])
        scale = models.last.cosine_scale
        cosines = (asked @ wordings.T) * (scale.slope or 1) + scale.intercept
        return MatchResponse(
            answer_ids=[
                known[row.argmax()][1] if row.max() >= MIN_COSINE else "" for row in cosines
            ]
        )
