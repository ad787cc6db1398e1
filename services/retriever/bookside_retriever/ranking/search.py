"""Finding the passages for a question: understand it, gather candidates, take a second look."""

import logging
import re
from dataclasses import replace
from typing import TYPE_CHECKING

import grpc

from bookside.v1.common_pb2 import Passage, Source
from bookside.v1.embedder_pb2 import EmbedRequest, EmbedResponse, RerankRequest
from bookside.v1.search_pb2 import Intent, SearchRequest, SearchResponse
from bookside.words import wants_code
from bookside_retriever.ranking import bm25
from bookside_retriever.ranking.fusion import fuse
from bookside_retriever.store.index import Index, Scope
from bookside_retriever.understanding.query import Query, understand

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

log = logging.getLogger(__name__)

DEPTH = 50
# Passages that get a second look. Twelve take half as long again, and score the same.
RERANK_DEPTH = 8
# What the first stage's best score is worth in the reranker's logits. Flat from 4 to 8.
FIRST_STAGE_WEIGHT = 6.0
# Enough to settle a near tie for the reader's page, and too little to hide a better passage.
PAGE_FAVOUR = 0.15
# Among the best passages, one about something else must not win on a follow-up's wording.
SUBJECT_WEIGHT = 1.0
# The first stage is trusted alone with this lead, and this share of the question's terms.
SURE_LEAD, SURE_SHARE = 0.25, 0.75
# For a reader who asks how to make a thing, code that does it beats prose that tells them to.
CODE_WEIGHT = 1.0
_LISTING = re.compile(r"(`{3,})(.*?)\1", re.DOTALL)
EMBED_SECONDS, RERANK_SECONDS = 5, 15


async def _embed(text: str, index: Index, embedder: "EmbedderServiceAsyncStub") -> EmbedResponse:
    """The text's vector, or none if it cannot be had, which leaves the search to BM25."""
    try:
        reply = await embedder.Embed(EmbedRequest(texts=[text]), timeout=EMBED_SECONDS)
    except grpc.aio.AioRpcError as error:
        log.warning("searching by words alone; the embedder failed: %s", error.code().name)
        return EmbedResponse()
    if reply.model != index.catalog.embedding_model:
        log.warning("searching by words alone until `bookside ingest` embeds with %s", reply.model)
        return EmbedResponse(reranks=reply.reranks)
    return reply


async def _rerank(
    text: str, passages: list[Passage], embedder: "EmbedderServiceAsyncStub"
) -> dict[str, float]:
    request = RerankRequest(query=text, texts=[passage.search_text for passage in passages])
    try:
        reply = await embedder.Rerank(request, timeout=RERANK_SECONDS)
    except grpc.aio.AioRpcError as error:
        log.warning("not reranking; the embedder failed: %s", error.code().name)
        return {}
    return {passage.id: score for passage, score in zip(passages, reply.scores, strict=False)}


async def _candidates(
    query: Query, vector: list[float], scope: Scope, index: Index
) -> tuple[dict[str, float], dict[str, float]]:
    """Fused scores and known cosines, by passage id."""
    weights = bm25.query_vector(query.terms)
    dense = await index.nearest(vector, scope, DEPTH) if vector else []
    scores = fuse(dense, await index.matching(weights, scope, DEPTH), DEPTH)
    if query.page:
        on_page = replace(scope, file_path=query.page)
        near = await index.nearest(vector, on_page, RERANK_DEPTH) if vector else []
        for key in dict(near) | dict(await index.matching(weights, on_page, RERANK_DEPTH)):
            scores[key] = scores.get(key, 0) + PAGE_FAVOUR
    return scores, dict(dense)


def _is_settled(query: Query, best: list[Passage], scores: dict[str, float]) -> bool:
    """Whether one passage is far ahead and holds most of the question, so reranking is wasted."""
    if query.pinned or not best:
        return True
    lead = scores[best[0].id] - max((scores[other.id] for other in best[1:]), default=0)
    return lead >= SURE_LEAD and bm25.share(query.terms, best[0].search_text) >= SURE_SHARE


def _shows_how(query: Query, passage: Passage) -> float:
    """The share of the question in the passage's code, read under its headings."""
    code = " ".join(match[2] for match in _LISTING.finditer(passage.content))
    rarest = sorted(query.terms, key=lambda term: term.rarity)[-1:]
    if not bm25.share(rarest, code):
        return 0
    return bm25.share(query.terms, " ".join([*passage.trail, code]))


async def _rerank_best(
    query: Query,
    best: list[Passage],
    scores: dict[str, float],
    reranker: "EmbedderServiceAsyncStub | None",
) -> tuple[list[Passage], dict[str, float]]:
    """The best passages in their final order, and the reranker's logits if it read them."""
    logits: dict[str, float] = {}
    if reranker and not _is_settled(query, best, scores):
        logits = await _rerank(query.text, best, reranker)
    show = wants_code(query.text)

    def worth(passage: Passage) -> float:
        on_subject = bm25.share(query.required, passage.search_text)
        first = scores[passage.id] + SUBJECT_WEIGHT * on_subject
        if show:
            first += CODE_WEIGHT * _shows_how(query, passage)
        return logits.get(passage.id, 0) + FIRST_STAGE_WEIGHT * first

    return sorted(best, key=worth, reverse=True), logits


async def search(
    request: SearchRequest, index: Index, embedder: "EmbedderServiceAsyncStub", *, passages: int
) -> SearchResponse:
    """`passages` is how many to return when the request names no limit."""
    limit = request.limit or passages
    page = index.catalog.find_page(request.chapter_context)
    scope = Scope(page.version if page else "", index.catalog.find_module(request.module_filter))
    query = await understand(request, page.file_path if page else "", scope, index)
    embedded = await _embed(query.text, index, embedder)
    vector = list(embedded.vectors[0].values) if embedded.vectors else []
    logits: dict[str, float] = {}
    cosines: dict[str, float] = {}
    found = list(query.pinned)
    if query.intent != Intent.INTENT_GO_ON:
        scores, cosines = await _candidates(query, vector, scope, index)
        for passage in query.pinned:
            scores.pop(passage.id, None)
        ids = sorted(scores, key=lambda key: (-scores[key], key))[: max(limit, RERANK_DEPTH)]
        ranked = await index.passages(ids)
        reranker = embedder if embedded.reranks else None
        best, logits = await _rerank_best(query, ranked[:RERANK_DEPTH], scores, reranker)
        found = (found + best + ranked[RERANK_DEPTH:])[:limit]
    if vector and (unknown := [passage.id for passage in found if passage.id not in cosines]):
        cosines |= await index.similarities(vector, unknown)
    return SearchResponse(
        sources=[
            Source(
                passage=passage,
                similarity_score=min(max(cosines.get(passage.id, 0), 0), 1),
                rerank_score=logits.get(passage.id),
            )
            for passage in found
        ],
        standalone_query=query.text,
        query_vector=embedded.vectors[0] if vector else None,
        embedding_model=embedded.model,
        terms=query.terms,
        intent=query.intent,
    )
