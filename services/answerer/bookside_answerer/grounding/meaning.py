"""The embedder's opinion on what sentences mean. The checker can do without it."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import grpc

from bookside.breaker import Breaker
from bookside.errors import OverloadedError
from bookside.v1 import embedder_pb2 as pb

if TYPE_CHECKING:
    from bookside.v1.embedder_pb2_grpc import EmbedderServiceAsyncStub

log = logging.getLogger(__name__)

# Longer than a full queue takes, so that a busy embedder is waited for. The channel notices a dead
# or frozen one by itself; this is for one whose model is stuck.
STUCK_SECONDS = 30
PROBE_SECONDS = 5
BY_WORDS = "written answers are checked by their words alone"


class Meaning:
    def __init__(self, embedder: "EmbedderServiceAsyncStub") -> None:
        self._embedder = embedder
        self._has_failed = False
        self._breaker = Breaker("the entailment model", self._is_back, pause=PROBE_SECONDS)

    def close(self) -> None:
        self._breaker.close()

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
        """Only a hang trips the breaker: a call that fails by itself holds up no reader."""
        if self._breaker.down:
            return None
        try:
            async with asyncio.timeout(STUCK_SECONDS):
                reply = await self._embedder.Entail(request)
        except TimeoutError:
            self._breaker.trip(f"no reply in {STUCK_SECONDS} s, so {BY_WORDS}")
            return None
        except grpc.aio.AioRpcError as error:
            if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
                # Load may delay or refuse an answer, but never change it.
                raise OverloadedError("the embedder is busy; try again shortly") from None
            if not self._has_failed:
                log.warning(
                    "the embedder failed (%s), so %s; check BOOKSIDE_EMBEDDER_ADDR on the answerer",
                    error.code().name,
                    BY_WORDS,
                )
            self._has_failed = True
            return None
        self._has_failed = False
        return reply

    async def _is_back(self) -> bool:
        # A new text each time, since a remembered one is answered without the model.
        request = pb.EntailRequest(premise="Ready.", hypothesis=str(time.time()))
        with suppress(TimeoutError):
            async with asyncio.timeout(STUCK_SECONDS):
                with suppress(grpc.aio.AioRpcError):
                    await self._embedder.Entail(request)
                return True
        return False
