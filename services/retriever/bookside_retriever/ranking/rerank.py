"""Ranking the passages for one query, and choosing between it and its rewrites."""

import math
from collections.abc import Sequence, Set
from dataclasses import dataclass, field, replace

from bookside.terms import heading_terms, passage_terms, share
from bookside.v1.common_pb2 import (
    REQUEST_TYPE_EXAMPLE,
    ROLE_EXERCISE,
    ROLE_OBJECTIVES,
    ROLE_SOLUTION,
    ROLE_WORKED_EXAMPLE,
    Passage,
    Source,
)
from bookside.v1.search_pb2 import Request, Term
from bookside_retriever.models import EmbedderCalls
from bookside_retriever.ranking import bm25
from bookside_retriever.ranking.fusion import fuse
from bookside_retriever.store.index import Index, Scope
from bookside_retriever.understanding.queries import Query

# Unless a comment says otherwise, each is set by the mean score of `make eval`.
DEPTH = 50
# Reranking is most of a turn's work. One passage fewer costs about a point; more gain nothing.
RERANK_DEPTH = 4
# How many are weighed for the reranker, beyond those that are to be returned.
SPARE = 10
# When a query fits the book with this logit, no rewrite is tried.
SURE_LOGIT = 5.0
# What the first stage's best score counts for among the reranker's logits.
FIRST_STAGE_WEIGHT = 5.0
# Enough to settle a near tie for the reader's page, and too little to hide a better passage.
PAGE_WEIGHT, ON_PAGE = 0.3, 5
# Among the best passages, one about something else must not win on a follow-up's wording.
SUBJECT_WEIGHT = 1.0
# These ask or promise in the reader's own words, and answer nothing.
NOT_ANSWERS = frozenset([ROLE_EXERCISE, ROLE_OBJECTIVES, ROLE_SOLUTION])
# For a passage under a heading that matches, and for an example when one is wanted.
HEADING_WEIGHT, EXAMPLE_WEIGHT = 0.2, 0.3
# With no reranker, a query is judged by the share of its terms, as if that were this many logits.
SHARE_LOGITS = 12.0
# What a query loses if its best passage has none of the terms that it requires.
OFF_SUBJECT_LOGITS = 6.0


def _is_example(passage: Passage) -> bool:
    return passage.role == ROLE_WORKED_EXAMPLE or "```" in passage.content


@dataclass(frozen=True)
class Ranking:
    query: Query
    vector: list[float]
    passages: list[Passage]
    """Best first."""
    scores: dict[str, float]
    cosines: dict[str, float]
    logits: dict[str, float] = field(default_factory=dict)
    fit: float = 0
    """How well the book answers the query, in logits."""


@dataclass(frozen=True)
class Ranker:
    index: Index
    models: EmbedderCalls
    scope: Scope
    limit: int
    page: str = ""
    """The file of the page to favour."""
    request: Request = field(default_factory=Request)
    left_out: Set[int] = NOT_ANSWERS
    """The roles of the passages that it never gives."""

    async def _vector(self, text: str) -> list[float]:
        [vector] = await self.models.embed([text])
        return vector if self.models.last.model == self.index.catalog.embedding_model else []

    async def first_stage(self, query: Query) -> Ranking:
        index, scope = self.index, self.scope
        vector = await self._vector(query.text)
        weights = bm25.query_vector(query.terms, defining=query.defining)
        dense = await index.nearest(vector, scope, DEPTH) if vector else []
        scores = fuse(dense, await index.matching(weights, scope, DEPTH), DEPTH)
        if self.page:
            on_page = replace(scope, file_path=self.page)
            near = await index.nearest(vector, on_page, ON_PAGE) if vector else []
            for key in dict(near) | dict(await index.matching(weights, on_page, ON_PAGE)):
                scores[key] = scores.get(key, 0) + PAGE_WEIGHT
        ids, wanted = sorted(scores, key=lambda key: (-scores[key], key)), self.limit + SPARE
        passages: list[Passage] = []
        for start in range(0, len(ids), wanted):
            if len(passages) < self.limit + RERANK_DEPTH:
                found = await index.passages(ids[start : start + wanted])
                passages += [passage for passage in found if passage.role not in self.left_out]
        wants_example = self.request.type == REQUEST_TYPE_EXAMPLE
        for passage in passages:
            heading = set(heading_terms(passage.section_title, index.catalog.language))
            scores[passage.id] += (
                SUBJECT_WEIGHT * self.share(query.required, passage)
                + HEADING_WEIGHT * share(query.terms, heading)
                + EXAMPLE_WEIGHT * (wants_example and _is_example(passage))
            )
        passages.sort(key=lambda passage: -scores[passage.id])
        return Ranking(query, vector, passages, scores, dict(dense))

    def share(self, terms: Sequence[Term], passage: Passage) -> float:
        return share(terms, passage_terms(passage, self.index.catalog.language)) if terms else 0

    async def rank(self, query: Query) -> Ranking:
        ranking = await self.first_stage(query)
        if not (passages := ranking.passages):
            return replace(ranking, fit=-math.inf)
        logits = await self.models.rerank(query.text, passages[:RERANK_DEPTH])
        best = sorted(
            passages[: len(logits)],
            key=lambda passage: (
                -logits[passage.id] - FIRST_STAGE_WEIGHT * ranking.scores[passage.id]
            ),
        )
        passages = best + passages[len(best) :]
        fit = logits.get(
            passages[0].id, SHARE_LOGITS * (self.share(query.terms, passages[0]) - 0.5)
        )
        if query.required:
            fit -= OFF_SUBJECT_LOGITS * (1 - self.share(query.required, passages[0]))
        return replace(ranking, passages=passages, logits=logits, fit=fit - query.penalty)

    async def best_of(self, queries: Sequence[Query]) -> Ranking:
        best = await self.rank(queries[0])
        tried = {queries[0].text.casefold()}
        for rewrite in queries[1:]:
            if best.fit < SURE_LOGIT - rewrite.penalty and rewrite.text.casefold() not in tried:
                tried.add(rewrite.text.casefold())
                best = max(best, await self.rank(rewrite), key=lambda ranking: ranking.fit)
        return best

    async def sources(self, ranking: Ranking, first: Sequence[Passage] = ()) -> list[Source]:
        """The ranking's best, after those that come `first` whatever their scores."""
        found = list({p.id: p for p in [*first, *ranking.passages]}.values())[: self.limit]
        cosines = ranking.cosines
        if ranking.vector and (unknown := [p.id for p in found if p.id not in cosines]):
            cosines = cosines | await self.index.similarities(ranking.vector, unknown)
        scale = self.models.last.cosine_scale
        return [
            Source(
                passage=passage,
                similarity_score=min(max(cosines.get(passage.id, 0), 0), 1),
                nearness=(scale.slope or 1) * cosines[passage.id] + scale.intercept
                if passage.id in cosines
                else 0,
                search_score=ranking.scores.get(passage.id, 0),
                on_page=passage.file_path == self.page,
                rerank_score=ranking.logits.get(passage.id),
            )
            for passage in found
        ]
