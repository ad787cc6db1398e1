"""Embeddings from OpenAI, or from a server that speaks its API."""

import asyncio
import math
from collections.abc import Iterator, Sequence
from functools import cached_property

from prometheus_client import Counter

from bookside.errors import BooksideError, UnavailableError
from bookside.provider import Provider, ProviderError
from bookside.tokens import TokenCounter
from bookside_embedder.profiles import EmbeddingProfile

# OpenAI takes 2,048 inputs a request, but some compatible servers only 100.
REQUEST_INPUTS = 100
REQUEST_TOKENS = 300_000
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
    def __init__(
        self, profile: EmbeddingProfile, *, api_key: str | None, base_url: str | None
    ) -> None:
        if not (api_key or base_url):
            raise BooksideError(
                f"the embedding model {profile.name} needs a key; set OPENAI_API_KEY"
            )
        self._profile = profile
        self._provider = Provider(
            "embeddings",
            api_key=api_key,
            base_url=base_url,
            probe=lambda: self._request(["ping"], QUESTION_SECONDS),
        )

    async def embed(
        self, texts: Sequence[str], *, background: bool, passages: bool = False
    ) -> list[list[float]]:
        send = self._for_index if background else self._for_question
        prefix = self._profile.passage_prefix if passages else self._profile.query_prefix
        batches = self._batches([prefix + text for text in texts])
        return [vector for batch in batches for vector in await send(batch)]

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
        window = self._profile.window
        while _bytes(text) > window and (size := self._count(text)) > window:
            text = text[: len(text) * window // size]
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
                    model=self._profile.name, input=texts, encoding_format="float"
                )
            if reply.usage:
                TOKENS.inc(reply.usage.prompt_tokens or 0)
            vectors = [item.embedding for item in sorted(reply.data, key=lambda i: i.index or 0)]
            lengths = [math.hypot(*vector) for vector in vectors]
        dimensions = self._profile.dimensions
        shaped = [len(vector) for vector in vectors] == [dimensions] * len(texts)
        if not shaped or not all(0 < length < math.inf for length in lengths):
            raise ProviderError("cut", f"expected {len(texts)} vectors of {dimensions}")
        return [[x / n for x in vector] for vector, n in zip(vectors, lengths, strict=True)]
