"""What a turn needs of the record. Nothing here can fail a turn."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import TYPE_CHECKING

import grpc
from fastapi import APIRouter

from bookside.rpc.client import connect
from bookside.v1.common_pb2 import PastTurn
from bookside.v1.logger_pb2 import GetSessionRequest, RecordTurnRequest, Turn
from bookside.v1.logger_pb2_grpc import LoggerServiceStub
from bookside.v1.retriever_pb2_grpc import RetrieverServiceStub
from bookside_gateway.journal.admin import admin_routes
from bookside_gateway.journal.courier import Courier
from bookside_gateway.journal.masking import masked
from bookside_gateway.journal.outbox import Outbox, outbox_path
from bookside_gateway.journal.routes import reader_routes
from bookside_gateway.journal.settings import JournalSettings

if TYPE_CHECKING:
    from bookside.v1.logger_pb2_grpc import LoggerServiceAsyncStub

HISTORY_TURNS = 5
# Short, but enough for a database that has slept to wake.
HISTORY_SECONDS = 1.0
DRAIN_SECONDS = 5.0


class Journal:
    def __init__(
        self, logger: "LoggerServiceAsyncStub", courier: Courier, router: APIRouter
    ) -> None:
        self._logger = logger
        self._courier = courier
        self.router = router

    async def history(self, session_id: str) -> list[PastTurn]:
        """The session's last few turns, oldest first; none if the logger is down or slow."""
        if self._courier.down:
            return []
        request = GetSessionRequest(session_id=session_id, recent_turns=HISTORY_TURNS)
        try:
            return list((await self._logger.GetSession(request, timeout=HISTORY_SECONDS)).turns)
        except grpc.aio.AioRpcError as error:
            self._courier.note(error)
            return []

    async def record(self, turn: Turn) -> None:
        """Return when the masked turn is in the database or the outbox."""
        await self._courier.deliver(RecordTurnRequest(turn=masked(turn)))


@asynccontextmanager
async def open_journal(settings: JournalSettings) -> AsyncIterator[Journal]:
    with closing(Outbox(outbox_path(settings.data_dir))) as outbox:
        async with (
            connect("logger", settings) as to_logger,
            connect("retriever", settings) as to_retriever,
        ):
            logger, retriever = LoggerServiceStub(to_logger), RetrieverServiceStub(to_retriever)
            courier = Courier(logger, outbox, settings.outbox_max_mb * 1e6)
            router = APIRouter()
            router.include_router(reader_routes(logger, courier))
            router.include_router(admin_routes(logger, retriever, courier, settings))
            replaying = asyncio.create_task(courier.run())
            try:
                yield Journal(logger, courier, router)
            finally:
                replaying.cancel()
                await asyncio.wait([replaying])
                await courier.drain(DRAIN_SECONDS)
