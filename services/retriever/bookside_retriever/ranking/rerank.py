"""Ranking the passages for one reading, and choosing among rival readings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bookside.terms import heading_terms, passage_terms, share
from bookside.v1.common_pb2 import (
    REQUEST_TYPE_EXAMPLE,
    REQUEST_TYPE_QUIZ,
    ROLE_EXERCISE,
    Passage,
    Source,
)
from bookside.v1.search_pb2 import VARIANT_SOLUTION, Request, Term
from bookside_retriever.models import Models
from bookside_retriever.ranking import bm25
from bookside_retriever.ranking.fusion import fuse
from bookside_retriever.store.index import Index, Scope, without_solutions
from bookside_retriever.understanding.readings import Reading

# Unless a comment says otherwise, each is set by the mean score of `make eval`.
DEPTH = 50
# Reranking is most of a turn's work. It reads this many passages, and stops if one has this logit
# or was far ahead already.
FIRST_READ, ENOUGH_LOGIT = 2, 5.0
# Otherwise it reads on to this many: for a reading, and for its rival.
RERANK_DEPTH, RIVAL_DEPTH = 5, 3
# But not to one that the first stage put this far behind. At 0.27, wiki-hi loses over a point.
CONTENDER_GAP = 0.4
# When a reading fits the book with this logit, no rival is tried.
SURE_LOGIT = 5.0
# What the first stage's best score counts for among the reranker's logits.
FIRST_STAGE_WEIGHT = 5.0
# Enough to settle a near tie for the reader's page, and too little to hide a better passage.
PAGE_WEIGHT = 0.3
# Among the best passages, one about something else must not win on a follow-up's wording.
SUBJECT_WEIGHT = 1.0
# An exercise asks in the reader's own words, and answers nothing.
EXERCISE_WEIGHT = -0.15
# For a passage beside another that matches, under a heading that does, or with code for an example.
NEIGHBOUR_WEIGHT, HEADING_WEIGHT, LISTING_WEIGHT = 0.2, 0.2, 0.3
# One passage is far ahead with this lead, and this share of the question's terms.
SURE_LEAD, SURE_SHARE = 0.25, 0.75
# With no reranker, a reading is judged by the share of its terms, as if that were this many logits.
SHARE_LOGITS = 12.0
# What a reading loses if its best passage has none of the terms that it requires.
OFF_SUBJECT_LOGITS = 6.0


@dataclass(frozen=True)
class Ranking:
    reading: Reading
    vector: list[float]
    passages: list[Passage]
    """Best first."""
    scores: dict[str, float]
    cosines: dict[str, float]
    logits: dict[str, float] = field(default_factory=dict)
    fit: float = 0
    """How well the book answers the reading, in logits."""


@dataclass(frozen=True)
class Ranker:
    index: Index
    models: Models
    scope: Scope
    limit: int
    page: str = ""
    """The file of the page to favour."""
    request: Request = field(default_factory=Request)

    async def _vector(self, text: str) -> list[float]:
        [vector] = await self.models.embed([text])
        return vector if self.models.last.model == self.index.catalog.embedding_model else []

    async def first_stage(self, reading: Reading) -> Ranking:
        index, scope = self.index, self.scope
        vector = await self._vector(reading.text)
        weights = bm25.query_vector(reading.terms, defining=reading.defining)
        dense = await index.nearest(vector, scope, DEPTH) if vector else []
        scores = fuse(dense, await index.matching(weights, scope, DEPTH), DEPTH)
        if self.page:
            on_page = replace(scope, file_path=self.page)
            near = await index.nearest(vector, on_page, RERANK_DEPTH) if vector else []
            for key in dict(near) | dict(await index.matching(weights, on_page, RERANK_DEPTH)):
                scores[key] = scores.get(key, 0) + PAGE_WEIGHT
        ids = sorted(scores, key=lambda key: (-scores[key], key))[: self.limit + 2 * RERANK_DEPTH]
        passages = await index.passages(ids)
        if self.request.variant != VARIANT_SOLUTION:
            passages = without_solutions(passages)
        placed = {(p.file_path, p.position): scores[p.id] for p in passages}
        for passage in passages:
            beside = (placed.get((passage.file_path, passage.position + n), 0) for n in (-1, 1))
            heading = set(heading_terms(passage.section_title, index.catalog.language))
            scores[passage.id] += (
                SUBJECT_WEIGHT * self._share(reading.required, passage)
                + NEIGHBOUR_WEIGHT * max(beside)
                + HEADING_WEIGHT * share(reading.terms, heading)
                + EXERCISE_WEIGHT
                * (passage.role == ROLE_EXERCISE and self.request.type != REQUEST_TYPE_QUIZ)
                + LISTING_WEIGHT
                * (self.request.type == REQUEST_TYPE_EXAMPLE and "```" in passage.content)
            )
        passages.sort(key=lambda passage: -scores[passage.id])
        return Ranking(reading, vector, passages, scores, dict(dense))

    def _share(self, terms: Sequence[Term], passage: Passage) -> float:
        return share(terms, passage_terms(passage, self.index.catalog.language)) if terms else 0

    def _is_settled(self, ranking: Ranking) -> bool:
        first, *others = (ranking.scores[passage.id] for passage in ranking.passages)
        held = self._share(ranking.reading.terms, ranking.passages[0])
        return first - max(others, default=0) >= SURE_LEAD and held >= SURE_SHARE

    async def rank(self, reading: Reading, depth: int = RERANK_DEPTH) -> Ranking:
        ranking = await self.first_stage(reading)
        if not (passages := ranking.passages):
            return replace(ranking, fit=-math.inf)
        logits = await self.models.rerank(reading.text, passages[:FIRST_READ])
        if logits and max(logits.values()) < ENOUGH_LOGIT and not self._is_settled(ranking):
            least = ranking.scores[passages[0].id] - CONTENDER_GAP
            contenders = [p for p in passages[FIRST_READ:depth] if ranking.scores[p.id] > least]
            logits |= await self.models.rerank(reading.text, contenders)
        best = sorted(
            passages[: len(logits)],
            key=lambda passage: (
                -logits[passage.id] - FIRST_STAGE_WEIGHT * ranking.scores[passage.id]
            ),
        )
        passages = best + passages[len(best) :]
        fit = logits.get(
            passages[0].id, SHARE_LOGITS * (self._share(reading.terms, passages[0]) - 0.5)
        )
        if reading.required:
            fit -= OFF_SUBJECT_LOGITS * (1 - self._share(reading.required, passages[0]))
        return replace(ranking, passages=passages, logits=logits, fit=fit - reading.handicap)

    async def best_of(self, readings: Sequence[Reading]) -> Ranking:
        best = await self.rank(readings[0])
        tried = {readings[0].text.casefold()}
        for rival in readings[1:]:
            if best.fit < SURE_LOGIT - rival.handicap and rival.text.casefold() not in tried:
                tried.add(rival.text.casefold())
                best = max(
                    best, await self.rank(rival, RIVAL_DEPTH), key=lambda ranking: ranking.fit
                )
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
                rerank_score=ranking.logits.get(passage.id),
            )
            for passage in found
        ]
