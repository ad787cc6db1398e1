"""Telling a hung embedder from a busy one.

A deadline on each call cannot: under load it cuts off calls that are only waiting their turn, and
in a hang every reader waits it out anew. So a call waits for as long as other calls are being
answered, and once none is, calls fail at once until the embedder answers a probe.
"""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import Context
from typing import TYPE_CHECKING, Any, TypeVar

import grpc

from bookside.v1.embedder_pb2 import EmbedRequest, EmbedResponse, RerankRequest, RerankResponse

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

log = logging.getLogger(__name__)

Reply = TypeVar("Reply")

SILENCE_SECONDS = 5.0


class Watchdog:
    """Stands in for the embedder's stub in all that a reader waits for."""

    def __init__(self, embedder: "EmbedderServiceAsyncStub") -> None:
        self._embedder = embedder
        self._answered_at = -math.inf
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
        if not self._probing:
            began, call = time.monotonic(), asyncio.ensure_future(start())
            try:
                while not call.done() and (patience := self._patience(began)) > 0:
                    await asyncio.wait([call], timeout=patience)
                if call.done():
                    reply, self._answered_at = call.result(), time.monotonic()
                    return reply
            finally:
                call.cancel()
        if not self._probing:
            log.warning("the embedder has answered nothing for %g s", SILENCE_SECONDS)
            # In a context of its own, to outlive this question's deadline.
            self._probing = asyncio.create_task(self._probe(), context=Context())
        raise grpc.aio.AioRpcError(
            grpc.StatusCode.UNAVAILABLE,
            grpc.aio.Metadata(),
            grpc.aio.Metadata(),
            "the embedder does not answer",
        )

    def _patience(self, began: float) -> float:
        return max(began, self._answered_at) + SILENCE_SECONDS - time.monotonic()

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
