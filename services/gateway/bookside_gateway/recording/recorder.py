"""What a turn needs of the record. A logger that is down fails no turn."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import grpc
from google.protobuf.message import DecodeError

from bookside.errors import OverloadedError
from bookside.rpc import context
from bookside.rpc.client import connect
from bookside.v1.logger_pb2 import (
    GetSessionRequest,
    GetSessionResponse,
    RecordTurnRequest,
    TokensUsedRequest,
    Turn,
)
from bookside.v1.logger_pb2_grpc import LoggerServiceStub
from bookside_gateway.recording.delivery import BUSY_SECONDS, Delivery
from bookside_gateway.recording.masking import masked
from bookside_gateway.recording.outbox import Outbox, outbox_path
from bookside_gateway.recording.settings import RecordingSettings

if TYPE_CHECKING:
    from bookside.v1.logger_pb2_grpc import LoggerServiceAsyncStub

HISTORY_TURNS = 5
DRAIN_SECONDS = 5.0
TOKENS_SECONDS = 2.0


class Recorder:
    def __init__(
        self, logger: "LoggerServiceAsyncStub", delivery: Delivery, outbox: Outbox
    ) -> None:
        self._logger = logger
        self._outbox = outbox
        self.delivery = delivery

    async def history(self, session_id: str) -> GetSessionResponse:
        """The session's last few turns, oldest first; none if the logger is down."""
        if self.delivery.down:
            return GetSessionResponse()
        if (context.book.get(), session_id) in self.delivery.held_back:
            raise OverloadedError("the logger has yet to take the session's last turn")
        request = GetSessionRequest(session_id=session_id, recent_turns=HISTORY_TURNS)
        reply = await self.delivery.read(self._logger.GetSession(request, timeout=BUSY_SECONDS))
        return reply or GetSessionResponse()

    async def record(self, turn: Turn) -> None:
        """Return when the masked turn is in the database or the outbox."""
        await self.delivery.deliver(RecordTurnRequest(turn=masked(turn)))

    async def tokens_stored(self, since: datetime, *, all_books: bool = False) -> int | None:
        """Of the turns that the logger has, from every gateway; None if it cannot say."""
        if self.delivery.down:
            return None
        # A turn on its way from the outbox would be counted twice, or not at all.
        await self.delivery.catch_up()
        request = TokensUsedRequest(all_books=all_books)
        request.since.FromDatetime(since)
        try:
            return (await self._logger.TokensUsed(request, timeout=TOKENS_SECONDS)).tokens
        except grpc.aio.AioRpcError:
            return None

    async def tokens_waiting(self, since: datetime, *, all_books: bool = False) -> int:
        """Of the turns in this gateway's outbox."""
        book = None if all_books else context.book.get()

        def add_up() -> int:
            tokens = 0
            # The replay reports a damaged record or outbox.
            with suppress(sqlite3.Error):
                for request in self._outbox.requests("RecordTurn", book):
                    with suppress(DecodeError):
                        turn = RecordTurnRequest.FromString(request).turn
                        if turn.asked_at.ToDatetime(UTC) >= since:
                            tokens += turn.usage.input + turn.usage.output
            return tokens

        return await asyncio.to_thread(add_up) if self.delivery.depth else 0


@asynccontextmanager
async def open_recorder(settings: RecordingSettings) -> AsyncIterator[Recorder]:
    with closing(Outbox(outbox_path(settings.data_dir))) as outbox:
        async with connect("logger", settings) as channel:
            logger = LoggerServiceStub(channel)
            delivery = Delivery(logger, outbox, settings.outbox_max_mb * 1e6)
            replaying = asyncio.create_task(delivery.run())
            try:
                yield Recorder(logger, delivery, outbox)
            finally:
                replaying.cancel()
                await asyncio.wait([replaying])
                await delivery.drain(DRAIN_SECONDS)
                delivery.close()
