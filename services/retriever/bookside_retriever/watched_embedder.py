"""The embedder, for calls that a reader waits on.

In a hang every reader would wait it out anew. So once it has been silent for too long, calls fail
at once until it answers a probe.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context
from typing import TYPE_CHECKING, Any

import grpc

from bookside.rpc.watchdog import Reply, SilenceError, Watchdog
from bookside.v1.embedder_pb2 import EmbedRequest, EmbedResponse, RerankRequest, RerankResponse

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

log = logging.getLogger(__name__)

SILENCE_SECONDS = 5.0


class WatchedEmbedder:
    """Stands in for the embedder's stub in all that a reader waits for."""

    def __init__(self, embedder: "EmbedderServiceAsyncStub") -> None:
        self._embedder = embedder
        self._watchdog = Watchdog()
        self._probing: asyncio.Task[None] | None = None
        self.Describe = embedder.Describe

    async def Embed(self, request: EmbedRequest, **options: Any) -> EmbedResponse:
        if request.background:  # Indexing gives way to questions, so it may rightly stand still.
            return await self._embedder.Embed(request, **options)
        return await self._watched(lambda: self._embedder.Embed(request, **options))

    async def Rerank(self, request: RerankRequest, **options: Any) -> RerankResponse:
        return await self._watched(lambda: self._embedder.Rerank(request, **options))

    def close(self) -> None:
        if self._probing:
            self._probing.cancel()

    async def _watched(self, start: Callable[[], Awaitable[Reply]]) -> Reply:
        if self._probing:
            raise SilenceError
        try:
            return await self._watchdog.wait_for(start(), SILENCE_SECONDS)
        except SilenceError:
            if not self._probing:
                log.warning("the embedder has answered nothing for %g s", SILENCE_SECONDS)
                # In a context of its own, to outlive this question's deadline.
                self._probing = asyncio.create_task(self._probe(), context=Context())
            raise

    async def _probe(self) -> None:
        """Any reply ends it, an error too: a call that fails by itself holds up no reader."""
        while self._probing:
            # A new text each time, since a remembered one is answered without the model.
            request = EmbedRequest(texts=[str(time.time())])
            with suppress(TimeoutError):
                async with asyncio.timeout(SILENCE_SECONDS):
                    with suppress(grpc.aio.AioRpcError):
                        await self._embedder.Embed(request)
                self._probing = None
