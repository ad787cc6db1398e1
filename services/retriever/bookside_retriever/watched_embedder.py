"""The embedder, for calls that a reader waits on.

In a hang every reader would wait it out anew. So once it has been silent for too long, calls fail
at once until it answers a probe.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import grpc

from bookside.breaker import Breaker
from bookside.rpc.watchdog import Reply, SilenceError, Watchdog
from bookside.v1.embedder_pb2 import EmbedRequest, EmbedResponse, RerankRequest, RerankResponse

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

SILENCE_SECONDS = 5.0


class WatchedEmbedder:
    """Stands in for the embedder's stub in all that a reader waits for."""

    def __init__(self, embedder: "EmbedderServiceAsyncStub") -> None:
        self._embedder = embedder
        self._watchdog = Watchdog()
        self._breaker = Breaker("the embedder", self._is_back, pause=0)
        self.Describe = embedder.Describe

    async def Embed(self, request: EmbedRequest, **options: Any) -> EmbedResponse:
        if request.background:  # Indexing gives way to questions, so it may rightly stand still.
            return await self._embedder.Embed(request, **options)
        return await self._watched(lambda: self._embedder.Embed(request, **options))

    async def Rerank(self, request: RerankRequest, **options: Any) -> RerankResponse:
        return await self._watched(lambda: self._embedder.Rerank(request, **options))

    def close(self) -> None:
        self._breaker.close()

    async def _watched(self, start: Callable[[], Awaitable[Reply]]) -> Reply:
        if self._breaker.down:
            raise SilenceError
        try:
            return await self._watchdog.wait_for(start(), SILENCE_SECONDS)
        except SilenceError:
            self._breaker.trip(f"it has answered nothing for {SILENCE_SECONDS:g} s")
            raise

    async def _is_back(self) -> bool:
        """Any reply will do, an error too: a call that fails by itself holds up no reader."""
        # A new text each time, since a remembered one is answered without the model.
        request = EmbedRequest(texts=[str(time.time())])
        with suppress(TimeoutError):
            async with asyncio.timeout(SILENCE_SECONDS):
                with suppress(grpc.aio.AioRpcError):
                    await self._embedder.Embed(request)
                return True
        return False
