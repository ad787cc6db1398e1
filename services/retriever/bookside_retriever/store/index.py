"""What searching needs of an indexed book, wherever it is stored."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from cachetools import LRUCache

from bookside.v1.common_pb2 import ROLE_SOLUTION, Passage
from bookside_retriever.store.catalog import Catalog, Page
from bookside_retriever.store.points import PASSAGE_ID, passage_of
from bookside_retriever.store.protocol import Edition, Where

__all__ = ["Catalog", "Index", "Page", "Scope", "without_solutions"]

REMEMBERED_PAGES = 512


def without_solutions(passages: Iterable[Passage]) -> list[Passage]:
    return [passage for passage in passages if passage.role != ROLE_SOLUTION]


@dataclass(frozen=True)
class Scope:
    """The passages that a search may return. An empty module or page means any."""

    version: str = ""
    module_id: str = ""
    file_path: str = ""

    def holds(self, passage: Passage) -> bool:
        return self.module_id in ("", passage.module_id)


class Index:
    """One whole edition of the book. It does not change while a search uses it."""

    def __init__(self, edition: Edition, *, hide_solutions: bool = False) -> None:
        self.catalog = edition.catalog.without_solutions if hide_solutions else edition.catalog
        self._collection = edition.collection
        self._hides_solutions = hide_solutions
        self._ids_by_page: LRUCache[Scope, list[str]] = LRUCache(REMEMBERED_PAGES)

    def _shown(self, passages: Iterable[Passage]) -> list[Passage]:
        """All text leaves the index through here."""
        return without_solutions(passages) if self._hides_solutions else list(passages)

    def _where(self, scope: Scope) -> Where:
        where = {"module_id": scope.module_id, "file_path": scope.file_path}
        where = {field: value for field, value in where.items() if value}
        # A filter that every point passes would still be paid for on each one.
        if self.catalog.versions != {scope.version}:
            where["version"] = scope.version
        return where

    async def nearest(
        self, vector: Sequence[float], scope: Scope, limit: int
    ) -> list[tuple[str, float]]:
        """Passage ids with their cosines, best first."""
        return await self._collection.nearest(vector, self._where(scope), limit)

    async def matching(
        self, weights: Mapping[int, float], scope: Scope, limit: int
    ) -> list[tuple[str, float]]:
        """Passage ids with the dot product of their sparse vector and `weights`, best first."""
        if not weights:
            return []
        return await self._collection.matching(weights, self._where(scope), limit)

    async def similarities(self, vector: Sequence[float], ids: Sequence[str]) -> dict[str, float]:
        """The cosines of the given passages, leaving out unknown ids."""
        ids = _possible(ids)
        return await self._collection.similarities(vector, ids) if ids else {}

    async def passages(self, ids: Sequence[str]) -> list[Passage]:
        """The passages in the order asked for, leaving out unknown ids."""
        ids = _possible(ids)
        found = await self._collection.payloads(ids) if ids else {}
        return self._shown(passage_of(key, found[key]) for key in ids if key in found)

    async def page(self, page: Page) -> list[Passage]:
        """A page's passages in reading order."""
        where = self._where(Scope(page.version, file_path=page.file_path))
        passages = [passage_of(*point) async for point in self._collection.scan(where)]
        return self._shown(sorted(passages, key=lambda passage: passage.position))

    async def around(self, passage: Passage, *, before: int, after: int) -> list[str]:
        """The ids of the passage and of its neighbours on its page, in reading order."""
        page = Scope(passage.version, file_path=passage.file_path)
        if (ids := self._ids_by_page.get(page)) is None:
            scanned = self._collection.scan(self._where(page), ["position"])
            placed = [(payload["position"], key) async for key, payload in scanned]
            ids = self._ids_by_page[page] = [key for _, key in sorted(placed)]
        at = ids.index(passage.id)
        return ids[max(at - before, 0) : at + after + 1]

    async def solution(self, exercise: Passage) -> list[Passage]:
        """In reading order; empty if the exercise has none, or it is hidden."""
        ids = self.catalog.solutions.get(exercise.exercise.id, [])
        return sorted(await self.passages(ids), key=lambda passage: passage.position)

    async def beside(self, passage: Passage, step: int) -> Passage | None:
        """The passage before it on its page, for a `step` of -1, or the one after it."""
        ids = await self.around(passage, before=step < 0, after=step > 0)
        return next(iter(await self.passages([key for key in ids if key != passage.id])), None)


def _possible(ids: Sequence[str]) -> list[str]:
    """Qdrant refuses a whole request for one id that is no UUID, and ids come from callers."""
    return [key for key in ids if PASSAGE_ID.fullmatch(key)]
