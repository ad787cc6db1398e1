"""What the service needs of an embedding model, and the local one."""

from collections.abc import Sequence
from functools import partial
from typing import Protocol

from bookside_embedder.local_models import Encoder
from bookside_embedder.profiles import EmbeddingProfile
from bookside_embedder.workers import Lane


class EmbeddingModel(Protocol):
    async def embed(
        self, texts: Sequence[str], *, background: bool, passages: bool = False
    ) -> list[list[float]]:
        """A vector of length 1 for each text."""

    async def close(self) -> None: ...


class LocalModel:
    def __init__(self, profile: EmbeddingProfile, questions: Lane, threads: int) -> None:
        self._encoder = Encoder(profile)
        self._questions = questions
        self._indexing = Lane(threads, background=True)

    async def embed(
        self, texts: Sequence[str], *, background: bool, passages: bool = False
    ) -> list[list[float]]:
        lane, task = (self._indexing, "index") if background else (self._questions, "embed")
        return await lane.map(task, partial(self._encoder.embed, passage=passages), texts)

    async def close(self) -> None:
        self._indexing.close()
