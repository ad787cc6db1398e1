"""Getting a book's vectors from the embedder, at its full rate yet behind readers' questions."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import grpc

from bookside.errors import BooksideError, UnavailableError
from bookside.v1.embedder_pb2 import EmbedderServiceDescribeRequest, EmbedRequest

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

BATCH = 16
IN_FLIGHT = 3
"""The embedder has its next batches while the last one is being stored."""
PATIENCE_SECONDS = 15
"""For an embedder that is starting or restarting."""
LOAD_SECONDS = 1800
"""The first book in a language may need its models downloaded."""
BATCH_SECONDS = 300
RETRYABLE = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
)


@dataclass(frozen=True)
class Model:
    name: str
    dimensions: int
    language: str = ""
    """By which the embedder is asked for it."""


def is_sound(vector: Sequence[float], model: Model) -> bool:
    """Edge would store a vector of zeros or NaNs without a word."""
    return len(vector) == model.dimensions and 0 < math.hypot(*vector) < math.inf


@contextmanager
def _naming_the_embedder() -> Iterator[None]:
    try:
        yield
    except grpc.aio.AioRpcError as error:
        kind = UnavailableError if error.code() in RETRYABLE else BooksideError
        raise kind(
            f"the retriever got no vectors from the embedder ({error.details()}); "
            "check the embedder and BOOKSIDE_EMBEDDER_ADDR, then ingest again"
        ) from None


async def model_of(embedder: "EmbedderServiceAsyncStub", language: str = "") -> Model:
    request = EmbedderServiceDescribeRequest()
    with _naming_the_embedder():
        await embedder.Describe(request, timeout=PATIENCE_SECONDS, wait_for_ready=True)
        request.language = language or "en"
        described = await embedder.Describe(request, timeout=LOAD_SECONDS)
    return Model(described.model, described.dimensions, request.language)


async def _embed_batch(
    texts: Sequence[str], embedder: "EmbedderServiceAsyncStub", model: Model
) -> list[list[float]]:
    with _naming_the_embedder():
        request = EmbedRequest(texts=texts, background=True, language=model.language)
        reply = await embedder.Embed(request, timeout=BATCH_SECONDS)
    if reply.model != model.name:
        raise BooksideError(
            f"the embedder changed from {model.name} to {reply.model} during the ingest; "
            "give all its replicas one model, then ingest again"
        )
    vectors = [list(vector.values) for vector in reply.vectors]
    if len(vectors) != len(texts) or not all(is_sound(vector, model) for vector in vectors):
        raise BooksideError(f"{model.name} gave unusable vectors; check the embedder's model")
    return vectors


async def embed_all(
    texts: Sequence[str], embedder: "EmbedderServiceAsyncStub", model: Model
) -> AsyncGenerator[list[list[float]]]:
    """The texts' vectors in order, a batch at a time."""
    calls: deque[asyncio.Task[list[list[float]]]] = deque()
    batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))

    def ask(count: int) -> None:
        for batch in islice(batches, count):
            calls.append(asyncio.create_task(_embed_batch(batch, embedder, model)))

    try:
        ask(IN_FLIGHT)
        while calls:
            vectors = await calls.popleft()
            ask(1)
            yield vectors
    finally:
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
