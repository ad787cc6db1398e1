"""What the retriever needs of a place to keep the index: Qdrant Edge, or a Qdrant server.

Each edition of the book has a collection of its own, which never changes once it is published.
"""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from bookside.v1.retriever_pb2 import BookSettings
from bookside_retriever.store.catalog import Catalog

DENSE, SPARSE = "dense", "bm25"
FILTERED_FIELDS = ("version", "module_id", "file_path")
HNSW_M, HNSW_EF_CONSTRUCT, HNSW_EF = 32, 200, 128

Payload = dict[str, Any]
Where = Mapping[str, str]
"""Values that a point's payload must have."""


@dataclass(frozen=True)
class Point:
    id: str
    dense: Sequence[float]
    sparse: Mapping[int, float]
    payload: Payload


class Collection(Protocol):
    async def nearest(
        self, vector: Sequence[float], where: Where, limit: int
    ) -> list[tuple[str, float]]: ...

    async def matching(
        self, weights: Mapping[int, float], where: Where, limit: int
    ) -> list[tuple[str, float]]: ...

    async def similarities(
        self, vector: Sequence[float], ids: Sequence[str]
    ) -> dict[str, float]: ...

    async def payloads(self, ids: Sequence[str]) -> dict[str, Payload]: ...

    async def vectors(self, ids: Sequence[str]) -> dict[str, Sequence[float]]: ...

    def scan(
        self, where: Where, fields: list[str] | None = None
    ) -> AsyncIterator[tuple[str, Payload]]:
        """Every matching point's id, with these fields of its payload or with all."""


@dataclass(frozen=True)
class Edition:
    name: str
    catalog: Catalog
    collection: Collection


class PendingEdition(Protocol):
    """The next edition, which no search sees yet. One that is never published is a leftover."""

    @property
    def is_copy(self) -> bool:
        """Whether it began with the points of the current edition, and not empty."""

    async def put(self, points: Sequence[Point]) -> None: ...

    async def delete(self, ids: Sequence[str]) -> None: ...

    def leftovers(self) -> AbstractAsyncContextManager[list[Collection]]:
        """What unfinished syncs stored. It is deleted when the block ends without an error."""

    async def publish(self, catalog: Catalog) -> None:
        """Make it the current edition, in one step."""


class Store(Protocol):
    @property
    def ready(self) -> bool:
        """Whether there is an edition that can be searched now."""

    @property
    def current(self) -> Edition | None: ...

    @property
    def settings(self) -> BookSettings:
        """At least as new as those that `current` was published with."""

    async def update_settings(self, change: BookSettings) -> None:
        """Store the fields that are present. It does not wait for the write lock."""

    def pinned(self) -> AbstractAsyncContextManager[Edition | None]:
        """The current edition, which stays readable even if another is published meanwhile."""

    def write_lock(self) -> AbstractAsyncContextManager[None]:
        """Wait to be the only writer. `current` is up to date on entry."""

    def draft(
        self, dimensions: int, *, may_copy: bool
    ) -> AbstractAsyncContextManager[PendingEdition]: ...

    async def erase(self) -> None:
        """Once no one is writing, delete the editions, and last the settings."""


class Stores(Protocol):
    """A store for each book. The default book's name is empty."""

    async def settings_of(self, book: str) -> BookSettings:
        """Empty if none are stored."""

    async def all_settings(self) -> dict[str, BookSettings]:
        """Of the books that have a name."""

    def open(self, book: str) -> AbstractAsyncContextManager[Store]:
        """Opening stores nothing. A process has a book open at most once at a time."""
