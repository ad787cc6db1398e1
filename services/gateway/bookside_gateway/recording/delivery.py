"""Getting records to the logger: at once if it is up, and else from the outbox when it is."""

import asyncio
import logging
import sqlite3
from collections import Counter as Tally
from collections.abc import Awaitable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Literal, NamedTuple
from uuid import uuid4

import grpc
from google.protobuf.message import DecodeError
from prometheus_client import Counter, Gauge

from bookside.breaker import Breaker
from bookside.errors import BooksideError, OverloadedError
from bookside.rpc import context
from bookside.rpc.client import connect
from bookside.rpc.watchdog import Reply, Watchdog
from bookside.v1.logger_pb2 import GetSessionRequest, RecordFeedbackRequest, RecordTurnRequest
from bookside.v1.logger_pb2_grpc import LoggerServiceStub
from bookside_gateway.recording.outbox import Outbox, Record, outbox_path
from bookside_gateway.recording.settings import RecordingSettings

if TYPE_CHECKING:
    from bookside.v1.logger_pb2_grpc import LoggerServiceAsyncStub

log = logging.getLogger(__name__)

DEPTH = Gauge("bookside_outbox_depth", "Turns and votes that wait on disk for the logger.")
DROPPED = Counter(
    "bookside_outbox_dropped_total", "Turns and votes that will never be stored.", ["reason"]
)
for _reason in ("full", "disk", "rejected"):
    DROPPED.labels(_reason)

# Longer than the six seconds in which pings find a frozen replica, and its calls move to another.
SILENCE_SECONDS = 8.0
# The longest wait for a busy logger. At 15 s it would report its database as down.
BUSY_SECONDS = 12.0
RETRY_SECONDS = 0.5
# How often to look for records left by another gateway that shares the folder.
IDLE_SECONDS = 5.0
CATCH_UP_SECONDS = 2.0
# A channel may take this long to notice that the logger is back.
RECONNECT_SECONDS = 1.3
BATCH = 64
OUTAGE = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
# A hang is an outage before any deadline passes, so a deadline that does pass means load.
BUSY = (grpc.StatusCode.RESOURCE_EXHAUSTED, grpc.StatusCode.DEADLINE_EXCEEDED)

Request = RecordTurnRequest | RecordFeedbackRequest
REQUESTS: dict[str, type[Request]] = {
    "RecordTurn": RecordTurnRequest,
    "RecordFeedback": RecordFeedbackRequest,
}
Result = Literal["stored", "rejected", "busy", "failed"]


class Delivery:
    def __init__(self, logger: "LoggerServiceAsyncStub", outbox: Outbox, max_bytes: float) -> None:
        self._logger = logger
        self._outbox = outbox
        self._max_bytes = max_bytes
        self._sending: set[asyncio.Task[bool]] = set()
        self._wake = asyncio.Event()
        self._round_over = asyncio.Event()
        # Apart, because a database whose writes hang can go on answering reads.
        self._reads, self._writes = Watchdog(), Watchdog()
        self._breaker = Breaker("the logger", self._is_back, pause=RETRY_SECONDS)
        self.dropping = False
        """Whether the latest record was lost, reaching neither the logger nor the outbox."""
        self.held_back: set[tuple[str, str]] = set()
        """The book and id of each session whose latest turn the logger was too busy to take."""
        self.depth = outbox.depth()
        self.last_error = ""

    @property
    def down(self) -> bool:
        return self._breaker.down

    def close(self) -> None:
        self._breaker.close()

    async def deliver(self, request: Request) -> bool:
        """Whether the record is safe. It is delivered even if the caller is cancelled."""
        task = asyncio.create_task(self._deliver(request))
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)
        return await asyncio.shield(task)

    async def read(self, call: Awaitable[Reply]) -> Reply | None:
        """A reply that an answer depends on. A turn does without it only if the logger fails."""
        try:
            return await self._reads.wait_for(call, SILENCE_SECONDS)
        except grpc.aio.AioRpcError as error:
            if error.code() in BUSY:
                raise OverloadedError("the logger is busy") from None
            self._note(error)
            return None

    async def catch_up(self) -> None:
        """Give waiting records a moment to arrive, before reading what they belong to."""
        if self.depth:
            self._round_over.clear()
            self._wake.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._round_over.wait(), CATCH_UP_SECONDS)

    async def run(self) -> None:
        while True:
            self._wake.clear()
            try:
                await self.replay()
            except sqlite3.Error as error:
                log.error("cannot read the outbox: %s", error)
            if not self.depth:
                self.held_back.clear()
            self._round_over.set()
            pause = RETRY_SECONDS if self.depth else IDLE_SECONDS
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._wake.wait()

    async def _is_back(self) -> bool:
        """While records wait, their replay is the probe: reads may work while writes hang."""
        if self.depth:
            return False
        request = GetSessionRequest(session_id=str(uuid4()), recent_turns=1)
        try:
            await self._reads.wait_for(self._logger.GetSession(request), SILENCE_SECONDS)
        except grpc.aio.AioRpcError as error:
            return error.code() not in OUTAGE
        return True

    async def replay(self) -> Tally[Result]:
        """Send records until none is left or none gets through."""
        tally: Tally[Result] = Tally()
        while records := await asyncio.to_thread(self._outbox.peek, 1 if self.down else BATCH):
            results = await asyncio.gather(*map(self._resend, records))
            tally.update(results)
            ids = list(zip((record.id for record in records), results, strict=True))
            done = [i for i, result in ids if result in ("stored", "rejected")]
            # After any failure a record goes to the back, so that none can block the rest.
            failed = [i for i, result in ids if result in ("busy", "failed")]
            await asyncio.to_thread(self._outbox.settle, done=done, failed=failed)
            self._count(max(self.depth - len(done), 0))
            if "stored" in results:
                self.dropping = False
                self._breaker.reset()
            if not done:
                break
        self._count(await asyncio.to_thread(self._outbox.depth))
        return tally

    async def drain(self, seconds: float) -> None:
        """Before stopping, hand over all that the logger will take."""
        await asyncio.gather(*self._sending)
        with suppress(TimeoutError, sqlite3.Error):
            async with asyncio.timeout(seconds):
                await self.replay()
                if self.depth:
                    await asyncio.sleep(RECONNECT_SECONDS)
                    await self.replay()
        if self.depth:
            log.warning(
                "%d records stay in the outbox until the next start or `bookside replay`",
                self.depth,
            )

    async def _deliver(self, request: Request) -> bool:
        context.limit_to(None)  # the turn's own deadline may have passed
        method = type(request).__name__.removesuffix("Request")
        result = "failed" if self.down else await self._send(method, request)
        if result in ("stored", "rejected"):
            self.dropping = False
            return result == "stored"
        # Anyone can send votes, so they may not take the room that turns need.
        room = self._max_bytes if method == "RecordTurn" else self._max_bytes / 2
        try:
            kept = await asyncio.to_thread(
                self._outbox.put,
                method,
                request.SerializeToString(),
                book=context.book.get(),
                max_bytes=room,
            )
        except sqlite3.Error as error:
            self.dropping = True
            return _drop("disk", f"cannot write to the outbox: {error}")
        self.dropping = not kept
        if not kept:
            return _drop("full", "the outbox is full; start the logger or raise its limit")
        if result == "busy" and isinstance(request, RecordTurnRequest):
            self.held_back.add((context.book.get(), request.turn.session_id))
        self._count(self.depth + 1)
        if self.depth == 1:
            self._wake.set()
        return True

    async def _resend(self, record: Record) -> Result:
        try:
            request = REQUESTS[record.method].FromString(record.request)
        except (KeyError, DecodeError):
            _drop("rejected", "it is damaged")
            return "rejected"
        with context.for_book(record.book):
            result = await self._send(record.method, request)
        if result != "busy" and isinstance(request, RecordTurnRequest):
            self.held_back.discard((record.book, request.turn.session_id))
        return result

    async def _send(self, method: str, request: Request) -> Result:
        try:
            call = getattr(self._logger, method)(request, timeout=BUSY_SECONDS)
            await self._writes.wait_for(call, SILENCE_SECONDS)
        except grpc.aio.AioRpcError as error:
            if error.code() == grpc.StatusCode.INVALID_ARGUMENT:
                _drop("rejected", error.details() or "")
                return "rejected"
            self._note(error)
            return "busy" if error.code() in BUSY else "failed"
        return "stored"

    def _note(self, error: grpc.aio.AioRpcError) -> None:
        """Spare readers the wait after an outage, until a replay or a probe gets through."""
        self.last_error = error.code().name
        if error.code() in OUTAGE:
            self._breaker.trip(f"{self.last_error}; turns wait in the outbox")

    def _count(self, depth: int) -> None:
        self.depth = depth
        DEPTH.set(depth)


class Replayed(NamedTuple):
    stored: int
    rejected: int
    left: int
    error: str


async def replay_outbox(settings: RecordingSettings) -> Replayed:
    """Replay the outbox of a gateway that is not running."""
    if not (path := outbox_path(settings.data_dir)).exists():
        raise BooksideError(f"there is no outbox at {path}; pass a gateway's folder as --data-dir")
    with closing(Outbox(path)) as outbox:
        async with connect("logger", settings) as channel:
            with closing(Delivery(LoggerServiceStub(channel), outbox, max_bytes=0)) as delivery:
                tally = await delivery.replay()
    return Replayed(tally["stored"], tally["rejected"], delivery.depth, delivery.last_error)


def _drop(reason: str, why: str) -> bool:
    DROPPED.labels(reason).inc()
    log.error("a record is dropped: %s", why)
    return False
