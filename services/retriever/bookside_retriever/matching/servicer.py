"""MatcherService: an answer by the author's own wording, or else by the nearest in meaning."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from bookside.errors import InvalidInputError
from bookside.rpc.context import book as current_book
from bookside.v1.logger_pb2 import Wording
from bookside.v1.matcher_pb2 import MatchRequest, MatchResponse
from bookside.v1.matcher_pb2_grpc import MatcherServiceServicer
from bookside_retriever.matching.wordings import Wordings, may_get_similar
from bookside_retriever.models import EmbedderCalls

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

MAX_QUESTIONS, BATCH = 100, 16
# Lower takes more rewordings, and more questions that only resemble the author's.
# benchmarks/author_answers.py prints both for each value.
MIN_COSINE = 0.6
# 1,000 answers can have 21 wordings each, and some excluded.
KEPT_VECTORS, KEPT_VERSIONS = 30_000, 64

Vector = NDArray[np.float32]


class Matcher(MatcherServiceServicer):
    def __init__(
        self,
        embedder: "EmbedderServiceAsyncStub",
        language: Callable[[], Awaitable[str]] | None = None,
    ) -> None:
        """`language` gives that of the request's book."""
        self._embedder, self._language = embedder, language
        self._versions: LRUCache[tuple[str, str], Wordings] = LRUCache(KEPT_VERSIONS)
        self._vectors: LRUCache[tuple[str, str], Vector] = LRUCache(KEPT_VECTORS)

    async def Match(self, request: MatchRequest, context: Any) -> MatchResponse:
        asked = [*(Wording(question=text) for text in request.questions), *request.asked]
        if len(asked) > MAX_QUESTIONS or not all(each.question.strip() for each in asked):
            raise InvalidInputError(f"send at most {MAX_QUESTIONS} questions, and no empty one")
        version = current_book.get(), request.version
        if request.answers or not request.version:
            wordings = self._versions[version] = Wordings(request.answers)
        elif version in self._versions:
            wordings = self._versions[version]
        else:
            return MatchResponse(needs_answers=True)
        own = list(map(wordings.own, asked))
        reply = MatchResponse(answer_ids=own, is_own_wording=map(bool, own))
        rest = [n for n, each in enumerate(asked) if not own[n] and may_get_similar(each)]
        if rest and wordings.texts:
            near = await self._near([asked[n] for n in rest], wordings, quick=request.quick)
            reply.embedder_down = near is None
            for n, cosines in zip(rest, near or [{}] * len(rest), strict=True):
                skip = request.recent_answer_ids if asked[n].is_follow_up else ()
                reply.answer_ids[n] = wordings.similar(asked[n], cosines, skip=skip)
        return reply

    async def _near(
        self, asked: Sequence[Wording], wordings: Wordings, *, quick: bool
    ) -> list[dict[str, float]] | None:
        """For each question, the cosines that reach the threshold; None if the embedder is down."""
        models = EmbedderCalls(self._embedder, await self._language() if self._language else "")
        # Its reply names the model and its scale. The embedder remembers the text's vector.
        if not (await _embed(models, wordings.texts[:1])):
            return None
        model, scale = models.last.model, models.last.cosine_scale
        new = [text for text in wordings.texts if (model, text) not in self._vectors]
        texts = [each.standalone_question or each.question for each in asked]
        if quick:
            new = wordings.by_shared_words(new, " ".join(texts))[:BATCH]
        given = {
            text: np.frombuffer(each.vector, "<f2").astype(np.float32)
            for text, each in zip(texts, asked, strict=True)
            if each.vector and each.embedding_model == model
        }
        needed = [*new, *(text for text in texts if text not in given)]
        made = await _embed(models, needed)
        if made.keys() != set(needed) or models.last.model != model:
            return None
        self._vectors.update({(model, text): made[text] for text in new})
        known = [text for text in wordings.texts if (model, text) in self._vectors]
        questions = np.array([given[text] if text in given else made[text] for text in texts])
        cosines = questions @ np.array([self._vectors[model, text] for text in known]).T
        cosines = cosines * (scale.slope or 1) + scale.intercept
        return [{known[n]: row[n] for n in np.flatnonzero(row >= MIN_COSINE)} for row in cosines]


async def _embed(models: EmbedderCalls, texts: Sequence[str]) -> dict[str, Vector]:
    """In small batches, so that readers' questions can come between."""
    vectors: list[list[float]] = []
    for start in range(0, len(texts), BATCH):
        vectors += await models.embed(texts[start : start + BATCH])
    return {text: np.array(v, np.float32) for text, v in zip(texts, vectors, strict=True) if v}
