"""The embedder's opinion on what sentences mean. The checker can do without it."""

import logging
import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import grpc

from bookside.v1 import embedder_pb2 as pb

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

log = logging.getLogger(__name__)

CALL_SECONDS = 2
# After a failure, so that not every sentence waits to find out.
PAUSE_SECONDS = 30
MAX_TEXTS = 100


class Meaning:
    """Each method gives None if the embedder is down, or has no model for it."""

    def __init__(self, embedder: "EmbedderServiceAsyncStub") -> None:
        self._embedder = embedder
        self._failed_at: float | None = None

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
        if self._failed_at and time.monotonic() < self._failed_at + PAUSE_SECONDS:
            return None
        try:
            reply = await method(request, timeout=CALL_SECONDS)
        except grpc.aio.AioRpcError as error:
            if not self._failed_at:
                log.warning(
                    "the embedder failed (%s), so written answers are checked by their words "
                    "alone; check BOOKSIDE_EMBEDDER_ADDR on the answerer",
                    error.code().name,
                )
            self._failed_at = time.monotonic()
            return None
        self._failed_at = None
        return reply
