"""Finding the passages for a question."""

import math
from collections import defaultdict
from typing import TYPE_CHECKING

from bookside.v1.common_pb2 import Source
from bookside.v1.embedder_pb2 import EmbedRequest
from bookside.v1.search_pb2 import SearchRequest, SearchResponse
from bookside_retriever import terms
from bookside_retriever.index import Index, Scope

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub


async def search(
    request: SearchRequest, index: Index, embedder: "EmbedderServiceAsyncStub", *, passages: int
) -> SearchResponse:
    """`passages` is how many to return when the request names no limit."""
    catalog = index.catalog
    page = catalog.find_page(request.chapter_context)
    scope = Scope(page.version if page else "", catalog.find_module(request.module_filter))
    embedded = await embedder.Embed(EmbedRequest(texts=[request.query]))
    vector = list(embedded.vectors[0].values)
    weights = {
        term: math.log(1 + catalog.size / catalog.vocabulary[term])
        for term in terms.terms(request.query)
        if term in catalog.vocabulary
    }
    fused: dict[str, float] = defaultdict(float)
    for ranking in (
        await index.nearest(vector, scope, 50),
        await index.matching(terms.sparse_vector(weights), scope, 50),
    ):
        for rank, (passage_id, _) in enumerate(ranking):
            fused[passage_id] += 1 / (10 + rank)
    ids = sorted(fused, key=lambda i: -fused[i])[: request.limit or passages]
    cosines = await index.similarities(vector, ids)
    return SearchResponse(
        sources=[
            Source(passage=passage, similarity_score=min(max(cosines[passage.id], 0), 1))
            for passage in await index.passages(ids)
        ],
        standalone_query=request.query,
        query_vector=embedded.vectors[0],
        embedding_model=embedded.model,
    )
