"""Vectors that outlast a request, since the author's questions are the same for every reader."""

import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache

from bookside.errors import UnavailableError
from bookside_retriever.models import Models
from bookside_retriever.understanding.regression import Floats

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

# By a hash of the model and the text, so that no reader's words are kept.
Cache = LRUCache[bytes, Floats]

# Room for a thousand answers with their wordings, and for the questions of a preview.
MAX_CACHED = 8192
# Small, so that readers' questions get the embedder between the batches.
BATCH = 32


class CachedModels(Models):
    """For one request. Its first text is always embedded, which shows a change of model."""

    def __init__(self, embedder: "EmbedderServiceAsyncStub", cache: Cache) -> None:
        super().__init__(embedder)
        self._cache = cache

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return [vector.tolist() for vector in await self.vectors(texts)]

    async def vectors(self, texts: Sequence[str]) -> list[Floats]:
        if not self.last.model:
            await super().embed(texts[:1])
        keys = {
            text: hashlib.blake2b(f"{self.last.model}\0{text}".encode(), digest_size=16).digest()
            for text in texts
        }
        found = {text: self._cache[key] for text, key in keys.items() if key in self._cache}
        new = [text for text in keys if text not in found]
        for start in range(0, len(new), BATCH):
            batch = new[start : start + BATCH]
            for text, vector in zip(batch, await super().embed(batch), strict=True):
                if not vector:
                    raise UnavailableError("the embedder is down")
                found[text] = self._cache[keys[text]] = np.array(vector, np.float32)
        return [found[text] for text in texts]

    def on_scale(self, cosine: float) -> float:
        """As the default model would have it, which the weights were fitted to."""
        scale = self.last.cosine_scale
        return cosine * (scale.slope or 1) + scale.intercept
