"""One edition's points in a collection on a Qdrant server."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any, Self, cast

from qdrant_client import AsyncQdrantClient, models
from qdrant_client.http.exceptions import UnexpectedResponse

from bookside.errors import BooksideError
from bookside_retriever.store import protocol
from bookside_retriever.store.catalog import Catalog
from bookside_retriever.store.protocol import DENSE, SPARSE, Payload, Point, Where
from bookside_retriever.store.remote.client import explained

CATALOG_ID = 0
"""The point that holds the catalog. It has no vector, so no search finds it."""
SCAN_STEP = 512


def having(where: Where) -> models.Filter | None:
    if not where:
        return None
    return models.Filter(
        must=[
            models.FieldCondition(key=key, match=models.MatchValue(value=value))
            for key, value in where.items()
        ]
    )


async def create_without_vectors(client: AsyncQdrantClient, name: str, copies: int | None) -> None:
    """A collection for payloads alone, unless it is there."""
    with explained():
        if not await client.collection_exists(name):
            try:
                await client.create_collection(name, vectors_config={}, replication_factor=copies)
            except UnexpectedResponse:
                # Another replica may have been quicker.
                if not await client.collection_exists(name):
                    raise


def _sparse(weights: Mapping[int, float]) -> models.SparseVector:
    return models.SparseVector(indices=list(weights), values=list(weights.values()))


class RemoteCollection:
    def __init__(self, client: AsyncQdrantClient, name: str) -> None:
        self._client, self.name = client, name

    @classmethod
    async def create(
        cls, client: AsyncQdrantClient, name: str, dimensions: int, copies: int | None
    ) -> Self:
        dense = models.VectorParams(size=dimensions, distance=models.Distance.COSINE)
        graph = models.HnswConfigDiff(m=protocol.HNSW_M, ef_construct=protocol.HNSW_EF_CONSTRUCT)
        with explained():
            await client.create_collection(
                name,
                vectors_config={DENSE: dense},
                sparse_vectors_config={SPARSE: models.SparseVectorParams()},
                hnsw_config=graph,
                replication_factor=copies,
            )
            # Qdrant Cloud refuses a filter on a field that has no index.
            for field in protocol.FILTERED_FIELDS:
                await client.create_payload_index(name, field, models.PayloadSchemaType.KEYWORD)
        return cls(client, name)

    async def replication_factor(self) -> int | None:
        with explained():
            return (await self._client.get_collection(self.name)).config.params.replication_factor

    async def _query(
        self, vector: Any, using: str, only: models.Filter | None, limit: int
    ) -> list[tuple[str, float]]:
        with explained():
            found = await self._client.query_points(
                self.name,
                query=vector,
                using=using,
                query_filter=only,
                search_params=models.SearchParams(hnsw_ef=protocol.HNSW_EF),
                limit=limit,
                with_payload=False,
            )
        return [(str(point.id), point.score) for point in found.points]

    async def nearest(
        self, vector: Sequence[float], where: Where, limit: int
    ) -> list[tuple[str, float]]:
        return await self._query(list(vector), DENSE, having(where), limit)

    async def matching(
        self, weights: Mapping[int, float], where: Where, limit: int
    ) -> list[tuple[str, float]]:
        return await self._query(_sparse(weights), SPARSE, having(where), limit)

    async def similarities(self, vector: Sequence[float], ids: Sequence[str]) -> dict[str, float]:
        only = models.Filter(must=[models.HasIdCondition(has_id=list(ids))])
        return dict(await self._query(list(vector), DENSE, only, len(ids)))

    async def payloads(self, ids: Sequence[str]) -> dict[str, Payload]:
        with explained():
            records = await self._client.retrieve(self.name, ids)
        return {str(record.id): record.payload or {} for record in records}

    async def vectors(self, ids: Sequence[str]) -> dict[str, Sequence[float]]:
        with explained():
            records = await self._client.retrieve(
                self.name, ids, with_payload=False, with_vectors=[DENSE]
            )
        return {str(record.id): cast(Any, record.vector)[DENSE] for record in records}

    async def scan(
        self, where: Where, fields: list[str] | None = None
    ) -> AsyncIterator[tuple[str, Payload]]:
        offset = None
        while True:
            with explained():
                records, offset = await self._client.scroll(
                    self.name, having(where), SCAN_STEP, offset=offset, with_payload=fields or True
                )
            for record in records:
                if record.id != CATALOG_ID:
                    yield str(record.id), record.payload or {}
            if offset is None:
                return

    async def put(self, points: Sequence[Point]) -> None:
        converted = [
            models.PointStruct(
                id=p.id, vector={DENSE: list(p.dense), SPARSE: _sparse(p.sparse)}, payload=p.payload
            )
            for p in points
        ]
        with explained():
            await self._client.upsert(self.name, converted)

    async def delete(self, ids: Sequence[str]) -> None:
        with explained():
            await self._client.delete(self.name, models.PointIdsList(points=list(ids)))

    async def write_catalog(self, catalog: Catalog) -> None:
        point = models.PointStruct(id=CATALOG_ID, vector={}, payload={"catalog": catalog.to_json()})
        with explained():
            await self._client.upsert(self.name, [point])

    async def read_catalog(self) -> Catalog:
        place = f"the Qdrant collection {self.name}"
        with explained():
            records = await self._client.retrieve(self.name, [CATALOG_ID])
        if not records or "catalog" not in (payload := records[0].payload or {}):
            raise BooksideError(
                f"{place} was not made by Bookside; set BOOKSIDE_QDRANT_COLLECTION to a free name"
            )
        return Catalog.from_json(payload["catalog"], place)
