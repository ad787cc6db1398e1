"""What searching needs of an indexed book, wherever it is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from bookside.v1.common_pb2 import Passage


@dataclass(frozen=True)
class Scope:
    """The passages that a search may return. An empty module or page means any."""

    version: str = ""
    module_id: str = ""
    file_path: str = ""


@dataclass(frozen=True)
class Page:
    file_path: str
    version: str


class Catalog(Protocol):
    """What is known of the book without asking the store."""

    @property
    def embedding_model(self) -> str: ...

    @property
    def size(self) -> int:
        """How many passages the book has."""

    @property
    def vocabulary(self) -> Mapping[str, int]:
        """For each term, how many passages hold it."""

    def find_page(self, name: str) -> Page | None:
        """The page with this chapter id, path or URL path."""

    def find_module(self, name: str) -> str:
        """The id of the module with this id or folder; "" for "" or `all`.

        Raises InvalidInputError, listing the known modules, for any other name.
        """


class Index(Protocol):
    """One whole edition of the book. It does not change while a search uses it."""

    @property
    def catalog(self) -> Catalog: ...

    async def nearest(
        self, vector: Sequence[float], scope: Scope, limit: int
    ) -> list[tuple[str, float]]:
        """Passage ids with their cosines, best first."""

    async def matching(
        self, weights: Mapping[int, float], scope: Scope, limit: int
    ) -> list[tuple[str, float]]:
        """Passage ids with the dot product of their sparse vector and `weights`, best first."""

    async def similarities(self, vector: Sequence[float], ids: Sequence[str]) -> dict[str, float]:
        """The cosines of the given passages."""

    async def passages(self, ids: Sequence[str]) -> list[Passage]:
        """The passages in the order asked for, leaving out unknown ids."""

    async def page(self, page: Page) -> list[Passage]:
        """A page's passages in reading order."""
