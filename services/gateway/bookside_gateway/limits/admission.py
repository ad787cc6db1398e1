"""Bounds on the work in hand, so that overload is a quick refusal and not a long queue."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from bookside_gateway import metrics
from bookside_gateway.http import errors

MAX_WAIT_SECONDS = 10.0
QUEUED_PATHS = {"/api/chat", "/api/query", "/api/query/stream", "/api/search"}


class Admission:
    """Searching needs processors, so few run at once. A written answer only waits on the model."""

    def __init__(self, *, searches: int, waiting: int, turns: int) -> None:
        self._places = asyncio.Semaphore(searches)
        self._queue_room = searches + waiting
        self._turn_room = turns

    @property
    def is_full(self) -> bool:
        return self._queue_room <= 0

    def check(self) -> None:
        """Refuse before any work is done, or any allowance used, if the queue is full."""
        if self.is_full:
            raise errors.overloaded()

    @contextmanager
    def turn(self) -> Iterator[None]:
        self.check()
        if self._turn_room <= 0:
            raise errors.overloaded()
        self._turn_room -= 1
        try:
            with metrics.OPEN_TURNS.track_inprogress():
                yield
        finally:
            self._turn_room += 1

    @asynccontextmanager
    async def search(self) -> AsyncIterator[None]:
        self.check()
        self._queue_room -= 1
        try:
            await self._wait_for_place()
            try:
                yield
            finally:
                self._places.release()
        finally:
            self._queue_room += 1

    async def _wait_for_place(self) -> None:
        start = time.perf_counter()
        try:
            async with asyncio.timeout(MAX_WAIT_SECONDS):
                await self._places.acquire()
        except TimeoutError:
            raise errors.overloaded() from None
        metrics.QUEUE_TIME.observe(time.perf_counter() - start)


class Shedding:
    """Middleware that refuses before reading or routing, so that refusals do not starve answers."""

    def __init__(self, app: ASGIApp, admission: Admission) -> None:
        self.app = app
        self._admission = admission
        self._refusals = metrics.REFUSALS.labels("overload")
        wait = {"Retry-After": str(errors.RETRY_SECONDS)}
        self._busy = JSONResponse(errors.failure(503, errors.BUSY), 503, wait)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._admission.is_full and scope["path"] in QUEUED_PATHS:
            self._refusals.inc()
            # A copy, because the middleware outside adds to the list.
            headers = [*self._busy.raw_headers]
            await send({"type": "http.response.start", "status": 503, "headers": headers})
            await send({"type": "http.response.body", "body": self._busy.body})
        else:
            await self.app(scope, receive, send)
