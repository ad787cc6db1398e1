"""The books' settings on a Qdrant server. Each is a point, so that two writers need no lock."""

import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qdrant_client import AsyncQdrantClient, models
from qdrant_client.http.exceptions import UnexpectedResponse

from bookside.books import DEFAULT, public_name
from bookside.v1.retriever_pb2 import BookSettings
from bookside_retriever.store.book_settings import from_fields, to_fields
from bookside_retriever.store.remote.client import IN_ORDER, explained
from bookside_retriever.store.remote.collection import SCAN_STEP, create_without_vectors


def _point_id(book: str, setting: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"bookside:{public_name(book)}/{setting}"))


def _point_ids(book: str) -> list[models.ExtendedPointId]:
    return [_point_id(book, name) for name in BookSettings.DESCRIPTOR.fields_by_name]


@contextmanager
def _unless_absent() -> Iterator[None]:
    with explained():
        try:
            yield
        except UnexpectedResponse as error:
            if error.status_code != 404:
                raise


class SettingsCollection:
    def __init__(self, client: AsyncQdrantClient, name: str, copies: int | None) -> None:
        self._client, self._name, self._copies = client, name, copies
        self._place = f"the Qdrant collection {name}"

    async def read(self, book: str) -> BookSettings:
        records = []
        with _unless_absent():
            records = await self._client.retrieve(self._name, _point_ids(book))
        fields = {p["setting"]: p["value"] for record in records if (p := record.payload)}
        return from_fields(fields, self._place)

    async def read_named(self) -> dict[str, BookSettings]:
        books: dict[str, dict[str, Any]] = defaultdict(dict)
        offset = None
        with _unless_absent():
            while True:
                records, offset = await self._client.scroll(
                    self._name, limit=SCAN_STEP, offset=offset
                )
                for payload in filter(None, (record.payload for record in records)):
                    books[payload["book"]][payload["setting"]] = payload["value"]
                if offset is None:
                    break
        books.pop(DEFAULT, None)
        return {book: from_fields(fields, self._place) for book, fields in books.items()}

    async def write(self, book: str, change: BookSettings) -> None:
        points = [
            models.PointStruct(
                id=_point_id(book, name),
                vector={},
                payload={"book": public_name(book), "setting": name, "value": value},
            )
            for name, value in to_fields(change).items()
        ]
        await create_without_vectors(self._client, self._name, self._copies)
        with explained():
            await self._client.upsert(self._name, points, ordering=IN_ORDER)

    async def delete(self, book: str) -> None:
        points = models.PointIdsList(points=_point_ids(book))
        with _unless_absent():
            await self._client.delete(self._name, points, ordering=IN_ORDER)
