"""The classifier for the embedder's model. Training takes seconds, so it is kept on disk."""

import asyncio
import hashlib
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import grpc
import numpy as np
from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from bookside.errors import OverloadedError
from bookside.rpc import context
from bookside.v1.embedder_pb2 import EmbedderServiceDescribeRequest, EmbedRequest
from bookside_retriever.models import do_without
from bookside_retriever.understanding import classifier, regression
from bookside_retriever.understanding.classifier import Classifier
from bookside_retriever.understanding.examples import examples
from bookside_retriever.understanding.regression import Floats

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

log = logging.getLogger(__name__)

# Small, so that even a slow machine answers each batch before the embedder is taken to be hung.
BATCH = 32
# How long a starting retriever holds back its health for an embedder that does not answer.
EMBEDDER_SECONDS = 2


@cache
def _recipe() -> bytes:
    """All that the weights depend on, but for the model."""
    code = [Path(module.__file__ or "").read_bytes() for module in (classifier, regression)]
    return hashlib.sha256(b"".join([*code, repr(examples()).encode()])).digest()


async def _kept(model: str, learn: Callable[[], Awaitable[dict[str, Floats]]]) -> dict[str, Floats]:
    name = hashlib.sha256(_recipe() + model.encode()).hexdigest()[:24]
    file = user_cache_path("bookside") / f"classifier-{name}.safetensors"
    try:
        return load_file(file)
    except (OSError, SafetensorError):
        weights = await learn()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        save_file(weights, partial := file.with_suffix(f".{os.getpid()}"))
        partial.replace(file)
    except (OSError, SafetensorError) as error:
        log.info("the classifier will be trained again at the next start: %s", error)
    return weights


class Classifiers:
    def __init__(self, embedder: "EmbedderServiceAsyncStub") -> None:
        self._embedder = embedder
        self._training: dict[str, asyncio.Task[dict[str, Floats]]] = {}
        self._has_looked = False

    @property
    def ready(self) -> bool:
        """Whether a question would not wait for training. Without an embedder, words will do."""
        return self._has_looked and all(task.done() for task in self._training.values())

    async def _learn(self, model: str) -> dict[str, Floats]:
        if not model:
            return await asyncio.to_thread(classifier.learn_words)
        texts, vectors = [example.text for example in examples()], []
        for start in range(0, len(texts), BATCH):
            request = EmbedRequest(texts=texts[start : start + BATCH])
            reply = await self._embedder.Embed(request)
            if reply.model != model:
                raise LookupError(f"its model changed to {reply.model}")
            vectors.append(np.array([vector.values for vector in reply.vectors], np.float32))
        return await asyncio.to_thread(classifier.learn_vectors, np.concatenate(vectors))

    async def _train(self, model: str) -> dict[str, Floats]:
        try:
            return await _kept(model, lambda: self._learn(model))
        except Exception:
            del self._training[model]  # So that the next question trains again.
            raise

    async def _weights(self, model: str) -> dict[str, Floats]:
        if model not in self._training:
            # In a context of its own: it outlives the question that began it, and its deadline.
            self._training[model] = asyncio.create_task(self._train(model), context=Context())
        return await asyncio.shield(self._training[model])

    async def get(self, model: str) -> Classifier:
        """With no model, or if the embedder fails, one that reads words alone."""
        by_words = await self._weights("")
        # A question that comes in spite of the health check keeps half of its time for the search.
        left = context.timeout_within(None)
        try:
            async with asyncio.timeout(left and left / 2):
                return Classifier(by_words, await self._weights(model) if model else None)
        except TimeoutError:
            log.warning("understanding by words alone; the classifier is still being trained")
        except grpc.aio.AioRpcError as error:
            do_without(error, "understanding by words alone")
        except LookupError as error:
            log.warning("understanding by words alone; the embedder failed: %s", error)
        return Classifier(by_words, None)

    async def _train_for_embedder(self) -> bool:
        """False if it has not come up yet. After a failure, the next question trains again."""
        try:
            described = await self._embedder.Describe(
                EmbedderServiceDescribeRequest(), timeout=EMBEDDER_SECONDS, wait_for_ready=True
            )
        except grpc.aio.AioRpcError as error:
            return error.code() != grpc.StatusCode.DEADLINE_EXCEEDED
        with suppress(OverloadedError):
            await self.get(described.model)
        return True

    async def prepare(self) -> None:
        """Train as soon as the embedder is up, so that the first question need not wait."""
        try:
            await self.get("")
            while not await self._train_for_embedder():
                self._has_looked = True
            self._has_looked = True
            await asyncio.Future()
        finally:
            for task in self._training.values():
                task.cancel()
