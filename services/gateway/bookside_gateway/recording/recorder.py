"""What a turn needs of the record. Nothing here can fail a turn."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import TYPE_CHECKING

import grpc

from bookside.rpc.client import connect
from bookside.v1.common_pb2 import PastTurn
from bookside.v1.logger_pb2 import GetSessionRequest, RecordTurnRequest, Turn
from bookside.v1.logger_pb2_grpc import LoggerServiceStub
from bookside_gateway.recording.delivery import Delivery
from bookside_gateway.recording.masking import masked
from bookside_gateway.recording.outbox import Outbox, outbox_path
from bookside_gateway.recording.settings import RecordingSettings

if TYPE_CHECKING:
    from bookside.v1.logger_pb2_grpc import LoggerServiceAsyncStub

HISTORY_TURNS = 5
# Short, but enough for a database that has slept to wake.
HISTORY_SECONDS = 1.0
DRAIN_SECONDS = 5.0


class Recorder:
    def __init__(self, logger: "LoggerServiceAsyncStub", delivery: Delivery) -> None:
        self._logger = logger
        self.delivery = delivery

    @property
    def dropping(self) -> bool:
        """Whether the latest turn or vote was lost, reaching neither the logger nor the outbox."""
        return self.delivery.dropping

    async def history(self, session_id: str) -> list[PastTurn]:
        """The session's last few turns, oldest first; none if the logger is down or slow."""
        if self.delivery.down:
            return []
        request = GetSessionRequest(session_id=session_id, recent_turns=HISTORY_TURNS)
        try:
            return list((await self._logger.GetSession(request, timeout=HISTORY_SECONDS)).turns)
        except grpc.aio.AioRpcError as error:
            self.delivery.note(error)
            return []

    async def record(self, turn: Turn) -> None:
        """Return when the masked turn is in the database or the outbox."""
        await self.delivery.deliver(RecordTurnRequest(turn=masked(turn)))


@asynccontextmanager
async def open_recorder(settings: RecordingSettings) -> AsyncIterator[Recorder]:
    with closing(Outbox(outbox_path(settings.data_dir))) as outbox:
        async with connect("logger", settings) as channel:
            logger = LoggerServiceStub(channel)
            delivery = Delivery(logger, outbox, settings.outbox_max_mb * 1e6)
            replaying = asyncio.create_task(delivery.run())
            try:
                yield Recorder(logger, delivery)
            finally:
                replaying.cancel()
                await asyncio.wait([replaying])
                await delivery.drain(DRAIN_SECONDS)
