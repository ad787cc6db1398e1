"""What the service needs of an embedding model, and the local one."""

from collections.abc import Sequence
from typing import Protocol

from bookside_embedder.local_models import Encoder
from bookside_embedder.workers import Lane


class EmbeddingModel(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def dimensions(self) -> int: ...

    async def embed(self, texts: Sequence[str], *, background: bool) -> list[list[float]]:
        """A vector of length 1 for each text."""

    async def close(self) -> None: ...


class LocalModel:
    def __init__(self, questions: Lane, threads: int) -> None:
        self._encoder = Encoder()
        self._questions = questions
        self._indexing = Lane(threads, background=True)
        self.name = self._encoder.name
        self.dimensions = self._encoder.dimensions

    async def embed(self, texts: Sequence[str], *, background: bool) -> list[list[float]]:
        lane, task = (self._indexing, "index") if background else (self._questions, "embed")
        return await lane.map(task, self._encoder.embed, texts)

    async def close(self) -> None:
        self._indexing.close()
