"""Embeddings from OpenAI, or from a server that speaks its API."""

import asyncio
import math
from collections.abc import Iterator, Sequence
from functools import cached_property

from prometheus_client import Counter

from bookside.errors import BooksideError, UnavailableError
from bookside.provider import Provider, ProviderError
from bookside.tokens import TokenCounter

DIMENSIONS = {
    "text-embedding-3-small": 1536,
    "text-embedding-3-large": 3072,
    "text-embedding-ada-002": 1536,
}
# OpenAI takes 2,048 inputs a request, but some compatible servers only 100.
REQUEST_INPUTS = 100
REQUEST_TOKENS = 300_000
INPUT_TOKENS = 8192
QUESTION_SECONDS = 3.0
INDEXING_SECONDS = 60.0
# Indexing waits out a rate limit, which is counted by the minute.
INDEXING_PAUSES = (1.0, 4.0, 15.0, 40.0)
RETRYABLE = {"timeout", "unreachable", "rate_limit", "server", "cut"}

TOKENS = Counter("bookside_embedding_tokens_total", "Tokens that the embedding provider counted.")


def _bytes(text: str) -> int:
    """No text has more tokens than bytes."""
    return len(text.encode())


class OpenAIModel:
    def __init__(self, name: str, *, api_key: str | None, base_url: str | None) -> None:
        if name not in DIMENSIONS:
            raise BooksideError(
                f"BOOKSIDE_EMBEDDING_MODEL: {name} is unknown; use one of {', '.join(DIMENSIONS)}"
            )
        if not (api_key or base_url):
            raise BooksideError(f"the embedding model {name} needs a key; set OPENAI_API_KEY")
        self.name = name
        self.dimensions = DIMENSIONS[name]
        self._provider = Provider(
            "embeddings",
            api_key=api_key,
            base_url=base_url,
            probe=lambda: self._request(["ping"], QUESTION_SECONDS),
        )

    async def embed(self, texts: Sequence[str], *, background: bool) -> list[list[float]]:
        send = self._for_index if background else self._for_question
        return [vector for batch in self._batches(texts) for vector in await send(batch)]

    async def close(self) -> None:
        await self._provider.close()

    @cached_property
    def _count(self) -> TokenCounter:
        return TokenCounter("cl100k_base", fallback=_bytes)

    def _batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        """Requests within the API's limits. The vocabulary is loaded only if one is near."""
        inputs = [self._cut(text) if text.strip() else "." for text in texts]
        count = self._count if sum(map(_bytes, inputs)) > REQUEST_TOKENS else _bytes
        batch: list[str] = []
        total = 0
        for text in inputs:
            size = count(text)
            if len(batch) == REQUEST_INPUTS or total + size > REQUEST_TOKENS:
                yield batch
                batch, total = [], 0
            batch.append(text)
            total += size
        if batch:
            yield batch

    def _cut(self, text: str) -> str:
        while _bytes(text) > INPUT_TOKENS and (size := self._count(text)) > INPUT_TOKENS:
            text = text[: len(text) * INPUT_TOKENS // size]
        return text

    async def _for_question(self, texts: list[str]) -> list[list[float]]:
        if not self._provider.up:
            raise UnavailableError("the embedding provider is down; see the embedder's log")
        # The request outlives a caller that gives up first, or a timeout would never be noticed.
        request = asyncio.create_task(self._reported(texts, QUESTION_SECONDS))
        request.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(request)

    async def _for_index(self, texts: list[str]) -> list[list[float]]:
        for pause in INDEXING_PAUSES:
            try:
                return await self._reported(texts, INDEXING_SECONDS)
            except ProviderError as error:
                if error.reason not in RETRYABLE:
                    raise
            await asyncio.sleep(pause)
        return await self._reported(texts, INDEXING_SECONDS)

    async def _reported(self, texts: list[str], seconds: float) -> list[list[float]]:
        try:
            vectors = await self._request(texts, seconds)
        except ProviderError as error:
            self._provider.failed(error)
            raise
        self._provider.succeeded()
        return vectors

    async def _request(self, texts: list[str], seconds: float) -> list[list[float]]:
        with self._provider.translating():
            async with asyncio.timeout(seconds):
                # The SDK would ask for base64, which not every server knows.
                reply = await self._provider.client.embeddings.create(
                    model=self.name, input=texts, encoding_format="float"
                )
            if reply.usage:
                TOKENS.inc(reply.usage.prompt_tokens or 0)
            vectors = [item.embedding for item in sorted(reply.data, key=lambda i: i.index or 0)]
            lengths = [math.hypot(*vector) for vector in vectors]
        shaped = [len(vector) for vector in vectors] == [self.dimensions] * len(texts)
        if not shaped or not all(0 < length < math.inf for length in lengths):
            raise ProviderError("cut", f"expected {len(texts)} vectors of {self.dimensions}")
        return [[x / n for x in vector] for vector, n in zip(vectors, lengths, strict=True)]
