"""Finding the passages for a question: understand it, gather candidates, take a second look."""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING

import grpc

from bookside.v1.common_pb2 import Passage, Source
from bookside.v1.embedder_pb2 import EmbedRequest, EmbedResponse, RerankRequest
from bookside.v1.search_pb2 import Intent, SearchRequest, SearchResponse
from bookside_retriever import terms
from bookside_retriever.fusion import fuse
from bookside_retriever.index import Index, Scope
from bookside_retriever.understanding import Query, understand

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

log = logging.getLogger(__name__)

DEPTH = 50
RERANKED = 12
FIRST_STAGE_WORTH = 6.0
PAGE_FAVOUR = 0.15
EMBED_SECONDS, RERANK_SECONDS = 5, 15
ADDED_WEIGHT = 0.6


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
    weights = terms.sparse_vector(
        {term.stem: term.rarity * (ADDED_WEIGHT if term.added else 1) for term in query.terms}
    )
    dense = await index.nearest(vector, scope, DEPTH) if vector else []
    scores = fuse(dense, await index.matching(weights, scope, DEPTH), DEPTH)
    if query.page:
        on_page = replace(scope, file_path=query.page)
        near = await index.nearest(vector, on_page, RERANKED) if vector else []
        for key in dict(near) | dict(await index.matching(weights, on_page, RERANKED)):
            scores[key] = scores.get(key, 0) + PAGE_FAVOUR
    return scores, dict(dense)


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
    if query.intent == Intent.INTENT_GO_ON:
        found, cosines = list(query.pinned), {}
    else:
        scores, cosines = await _candidates(query, vector, scope, index)
        for passage in query.pinned:
            scores.pop(passage.id, None)
        reranked = RERANKED if embedded.reranks else 0
        ids = sorted(scores, key=lambda key: (-scores[key], key))[: max(limit, reranked)]
        found = await index.passages(ids)
        if reranked:
            logits = await _rerank(query.text, [*query.pinned, *found[:reranked]], embedder)
        if logits:
            found[:reranked] = sorted(
                found[:reranked], key=lambda p: -logits[p.id] - FIRST_STAGE_WORTH * scores[p.id]
            )
        found = [*query.pinned, *found]
    found = found[:limit]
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
