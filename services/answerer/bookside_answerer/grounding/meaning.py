"""The embedder's opinion on what sentences mean. The checker can do without it."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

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


class Meaning:
    def __init__(self, embedder: "EmbedderServiceAsyncStub") -> None:
        self._embedder = embedder
        self._is_down = False
        self._paused_until = -math.inf

    async def entailment(self, premises: Sequence[str], claim: str) -> list[pb.Entailment] | None:
        """For each premise. None if the embedder is down, or has no model for it."""
        judged = []
        for premise in premises:
            reply = await self._call(pb.EntailRequest(premise=premise, hypothesis=claim))
            if not (reply and reply.HasField("entailment")):
                return None
            judged.append(reply.entailment)
        return judged

    async def _call(self, request: pb.EntailRequest) -> pb.EntailResponse | None:
        if time.monotonic() < self._paused_until:
            return None
        try:
            async with asyncio.timeout(STUCK_SECONDS):
                reply = await self._embedder.Entail(request)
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
