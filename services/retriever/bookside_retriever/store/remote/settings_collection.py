"""A book's settings on a Qdrant server. Each is a point, so that two writers need no lock."""

import uuid

from qdrant_client import AsyncQdrantClient, models
from qdrant_client.http.exceptions import UnexpectedResponse

from bookside.v1.retriever_pb2 import BookSettings
from bookside_retriever.store.book_settings import DEFAULT_BOOK, from_fields, to_fields
from bookside_retriever.store.remote.client import explained
from bookside_retriever.store.remote.collection import create_without_vectors


def _point_id(setting: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"bookside:{DEFAULT_BOOK}/{setting}"))


class SettingsCollection:
    def __init__(self, client: AsyncQdrantClient, name: str, copies: int | None) -> None:
        self._client, self._name, self._copies = client, name, copies

    async def read(self) -> BookSettings:
        ids = [_point_id(name) for name in BookSettings.DESCRIPTOR.fields_by_name]
        with explained():
            try:
                records = await self._client.retrieve(
                    self._name, ids, consistency=models.ReadConsistencyType.MAJORITY
                )
            except UnexpectedResponse as error:
                if error.status_code != 404:
                    raise
                records = []
        fields = {p["setting"]: p["value"] for record in records if (p := record.payload)}
        return from_fields(fields, f"the Qdrant collection {self._name}")

    async def write(self, change: BookSettings) -> None:
        points = [
            models.PointStruct(
                id=_point_id(name),
                vector={},
                payload={"book": DEFAULT_BOOK, "setting": name, "value": value},
            )
            for name, value in to_fields(change).items()
        ]
        await create_without_vectors(self._client, self._name, self._copies)
        with explained():
            await self._client.upsert(self._name, points, ordering=models.WriteOrdering.STRONG)
