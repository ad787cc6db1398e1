"""The embedder's opinion on what sentences mean. The checker can do without it."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import grpc

from bookside.errors import OverloadedError
from bookside.v1 import embedder_pb2 as pb

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

log = logging.getLogger(__name__)

# Longer than a full queue takes, so that a busy embedder is waited for. The channel notices a dead
# or frozen one by itself; this is for one whose model is stuck.
STUCK_SECONDS = 30
# After that, so that not every sentence waits to find out.
PAUSE_SECONDS = 30
MAX_TEXTS = 100


class Meaning:
    """Each method gives None if the embedder is down, or has no model for it."""

    def __init__(self, embedder: "EmbedderServiceAsyncStub") -> None:
        self._embedder = embedder
        self._is_down = False
        self._paused_until = -math.inf

    async def entailment(self, premise: str, hypothesis: str) -> pb.Entailment | None:
        request = pb.EntailRequest(premise=premise, hypothesis=hypothesis)
        reply = await self._call(self._embedder.Entail, request)
        return reply.entailment if reply and reply.HasField("entailment") else None

    async def nearness(self, text: str, others: Sequence[str]) -> list[float] | None:
        """Across languages, the cosine of `text` and each of the first `MAX_TEXTS` others."""
        models = await self._call(self._embedder.Describe, pb.EmbedderServiceDescribeRequest())
        if not (models and models.multilingual):
            return None
        request = pb.EmbedRequest(texts=[text, *others[:MAX_TEXTS]])
        if not (reply := await self._call(self._embedder.Embed, request)):
            return None
        own, *vectors = (vector.values for vector in reply.vectors)
        scale = reply.cosine_scale
        cosines = (math.fsum(a * b for a, b in zip(own, v, strict=True)) for v in vectors)
        return [scale.slope * cosine + scale.intercept for cosine in cosines]

    async def _call(self, method: Any, request: Any) -> Any:
        if time.monotonic() < self._paused_until:
            return None
        try:
            async with asyncio.timeout(STUCK_SECONDS):
                reply = await method(request)
        except TimeoutError:
            self._paused_until = time.monotonic() + PAUSE_SECONDS
            cause = f"no reply in {STUCK_SECONDS} s"
        except grpc.aio.AioRpcError as error:
            if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
                # Load may delay or refuse an answer, but never change it.
                raise OverloadedError("the embedder is busy; try again shortly") from None
            cause = error.code().name
        else:
            self._is_down = False
            return reply
        if not self._is_down:
            log.warning(
                "the embedder failed (%s), so written answers are checked by their words "
                "alone; check BOOKSIDE_EMBEDDER_ADDR on the answerer",
                cause,
            )
        self._is_down = True
        return None
