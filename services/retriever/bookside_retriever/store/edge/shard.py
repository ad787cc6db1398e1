"""One edition's points in a Qdrant Edge shard.

Edge holds the GIL, so threads would gain nothing: it is called directly, in short steps.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, cast

import qdrant_edge as edge

from bookside_retriever.store import protocol
from bookside_retriever.store.protocol import DENSE, SPARSE, Payload, Point, Where

SCAN_STEP = 256
GRAPH_FROM_KB = 3000
"""Below about 2,000 vectors of 384 numbers, comparing them all is as quick as walking a graph."""

# The graph is walked with one byte a number, which halves a search and the time to build it.
# The cosines that come back are worked out again from the full vectors.
_WALK = edge.SearchParams(
    protocol.HNSW_EF, quantization=edge.QuantizationSearchParams(rescore=True)
)
_EXACT = edge.SearchParams(exact=True, quantization=edge.QuantizationSearchParams(ignore=True))


def _filter(where: Where) -> edge.Filter | None:
    if not where:
        return None
    return edge.Filter(
        must=[edge.FieldCondition(key, edge.MatchValue(value)) for key, value in where.items()]
    )


def _sparse(weights: Mapping[int, float]) -> edge.SparseVector:
    return edge.SparseVector(list(weights), list(weights.values()))


class Shard:
    def __init__(self, shard: edge.EdgeShard) -> None:
        self._shard = shard

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(edge.EdgeShard.load(str(folder)))

    @classmethod
    def create(cls, folder: Path, dimensions: int) -> Self:
        folder.mkdir(parents=True)
        # Cold pages are read when first used. Otherwise a whole 32 MB file is, holes included.
        dense = edge.EdgeVectorParams(dimensions, edge.Distance.Cosine, memory=edge.Memory.Cold)
        bytewise = edge.ScalarQuantizationConfig(edge.ScalarType.Int8, memory=edge.Memory.Pinned)
        config = edge.EdgeConfig(
            vectors={DENSE: dense},
            sparse_vectors={SPARSE: edge.EdgeSparseVectorParams()},
            hnsw_config=edge.HnswIndexConfig(
                protocol.HNSW_M, protocol.HNSW_EF_CONSTRUCT, GRAPH_FROM_KB
            ),
            quantization_config=bytewise,
            optimizers=edge.EdgeOptimizersConfig(
                default_segment_number=1, indexing_threshold=GRAPH_FROM_KB
            ),
            max_search_threads=1,
            # A shard is flushed before it is published, and never written to afterwards.
            wal_enabled=False,
        )
        shard = edge.EdgeShard.create(str(folder), config)
        for field in protocol.FILTERED_FIELDS:
            shard.update(
                edge.UpdateOperation.create_field_index(field, edge.PayloadSchemaType.Keyword)
            )
        return cls(shard)

    def _query(
        self,
        vector: Any,
        using: str,
        only: edge.Filter | None,
        limit: int,
        params: edge.SearchParams = _WALK,
    ) -> list[tuple[str, float]]:
        query = edge.Query.Nearest(vector, using=using)
        request = edge.QueryRequest(limit, query=query, filter=only, params=params)
        return [(str(point.id), point.score) for point in self._shard.query(request)]

    async def nearest(
        self, vector: Sequence[float], where: Where, limit: int
    ) -> list[tuple[str, float]]:
        return self._query(list(vector), DENSE, _filter(where), limit)

    async def matching(
        self, weights: Mapping[int, float], where: Where, limit: int
    ) -> list[tuple[str, float]]:
        return self._query(_sparse(weights), SPARSE, _filter(where), limit)

    async def similarities(self, vector: Sequence[float], ids: Sequence[str]) -> dict[str, float]:
        only = edge.Filter(must=[edge.HasIdCondition(set(ids))])
        return dict(self._query(list(vector), DENSE, only, len(ids), _EXACT))

    async def payloads(self, ids: Sequence[str]) -> dict[str, Payload]:
        records = self._shard.retrieve(list(ids), with_payload=True, with_vector=False)
        return {str(record.id): record.payload or {} for record in records}

    async def vectors(self, ids: Sequence[str]) -> dict[str, Sequence[float]]:
        records = self._shard.retrieve(list(ids), with_payload=False, with_vector=[DENSE])
        named = {str(record.id): cast(Any, record.vector) or {} for record in records}
        return {key: vectors[DENSE] for key, vectors in named.items() if DENSE in vectors}

    async def scan(
        self, where: Where, fields: list[str] | None = None
    ) -> AsyncIterator[tuple[str, Payload]]:
        offset = None
        while True:
            request = edge.ScrollRequest(offset, SCAN_STEP, _filter(where), fields or True, False)
            records, offset = self._shard.scroll(request)
            for record in records:
                yield str(record.id), record.payload or {}
            if offset is None:
                return
            await asyncio.sleep(0)

    def put(self, points: Sequence[Point]) -> None:
        converted = [
            edge.Point(p.id, {DENSE: list(p.dense), SPARSE: _sparse(p.sparse)}, p.payload)
            for p in points
        ]
        self._shard.update(edge.UpdateOperation.upsert_points(converted))

    def delete(self, ids: Sequence[str]) -> None:
        self._shard.update(edge.UpdateOperation.delete_points(list(ids)))

    def count(self) -> int:
        return self._shard.count(edge.CountRequest())

    def needs_graph(self, dimensions: int) -> bool:
        """Whether too many points lie outside the graph, to be compared one by one."""
        info = self._shard.info()
        # A point's sparse vector always counts as indexed, and its dense one if it is in the graph.
        outside = 2 * info.points_count - info.indexed_vectors_count
        return outside * dimensions * 4 > GRAPH_FROM_KB * 1024

    def flush(self) -> None:
        self._shard.flush()

    def close(self) -> None:
        self._shard.close()
