"""Bounds on the work in hand, so that overload is a quick refusal and not a long queue."""

import asyncio
import time
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from itertools import islice

from cachetools import TTLCache
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from bookside.rpc import context
from bookside_gateway import metrics
from bookside_gateway.books.per_book import IDLE_SECONDS, MAX_BOOKS
from bookside_gateway.http import errors

# With the search itself, under the 30 s after which the widget gives up.
MAX_WAIT_SECONDS = 20.0
# Only a queue that has stopped moving holds a search for this long.
STUCK_SECONDS = 60.0
# The models read a question once for each passage, and read only so much of a long one.
CHARACTERS_A_SEARCH, MAX_WORK = 600, 3.0
# The pace of the queue is taken from at least the first number of searches, and at most the second.
MIN_TIMED, MAX_TIMED = 16, 128
# Of the open turns, what one book may have while others are in use.
MAX_SHARE = 0.75
QUEUED_PATHS = {"/api/chat", "/api/query", "/api/query/stream", "/api/search"}


@dataclass(frozen=True, eq=False)
class _Waiter:
    work: float
    """In searches for a short question."""
    admitted: asyncio.Future[bool]
    book: str
    round: int
    """Each book has one search in a round."""


class Admission:
    """Searching needs processors, so few run at once. A written answer only waits on the model.

    The rest wait in order, if the work ahead of them will be done in time at the pace at which
    the queue is moving now. An earlier pace is no guide: it was that of another load.
    Books take turns, so a crowd waits, and is refused, behind the readers of other books.
    """

    def __init__(self, *, searches: int, waiting: int, turns: int) -> None:
        self._free_places = searches
        self._max_waiting = waiting
        self._max_turns = turns
        self._turns: Counter[str] = Counter()
        self._recent_books: TTLCache[str, bool] = TTLCache(MAX_BOOKS, IDLE_SECONDS)
        self._round = 0
        self._queue: deque[_Waiter] = deque()
        self._queued_work = 0.0
        # When each of the latest searches left the queue, and its work.
        self._timed: deque[tuple[float, float]] = deque(maxlen=MAX_TIMED)

    @property
    def is_full(self) -> bool:
        if self._free_places:
            return False
        place = self._place(self._next_round())
        if place < len(self._queue):
            return self._is_too_long(sum(each.work for each in islice(self._queue, place)))
        return place >= self._max_waiting or self._is_too_long(self._queued_work)

    def _next_round(self) -> int:
        book = context.book.get()
        own = (each.round for each in reversed(self._queue) if each.book == book)
        return next(own, self._round) + 1

    def _place(self, round_: int) -> int:
        return bisect_right(self._queue, round_, key=lambda each: each.round)

    def _is_too_long(self, work_ahead: float) -> bool:
        if len(self._timed) < MIN_TIMED:
            return False
        seconds = time.monotonic() - self._timed[0][0]
        return seconds * work_ahead / sum(work for _, work in self._timed) > MAX_WAIT_SECONDS

    def check(self) -> None:
        """Refuse before any work is done, or any allowance used, if the queue is full."""
        if self.is_full:
            raise errors.overloaded()

    @contextmanager
    def turn(self) -> Iterator[None]:
        self.check()
        book = context.book.get()
        self._recent_books[book] = True
        share = self._max_turns * (MAX_SHARE if len(self._recent_books) > 1 else 1)
        if self._turns.total() >= self._max_turns or self._turns[book] >= share:
            raise errors.overloaded()
        self._turns[book] += 1
        try:
            with metrics.OPEN_TURNS.track_inprogress():
                yield
        finally:
            self._turns -= Counter([book])

    @asynccontextmanager
    async def search(self, text: str = "") -> AsyncIterator[None]:
        """A place in which to search for `text`."""
        self.check()
        start = time.perf_counter()
        if self._free_places:
            self._free_places -= 1
        else:
            await self._wait_for_place(min(1 + len(text) / CHARACTERS_A_SEARCH, MAX_WORK))
        metrics.QUEUE_TIME.observe(time.perf_counter() - start)
        try:
            yield
        finally:
            self._hand_on_place()

    async def _wait_for_place(self, work: float) -> None:
        admitted = asyncio.get_running_loop().create_future()
        waiter = _Waiter(work, admitted, context.book.get(), self._next_round())
        self._queue.insert(self._place(waiter.round), waiter)
        self._queued_work += work
        if len(self._queue) > self._max_waiting:
            self._dequeue(self._queue[-1], admitted=False)
        try:
            await asyncio.wait([waiter.admitted], timeout=STUCK_SECONDS)
        except asyncio.CancelledError:
            if waiter.admitted.done() and waiter.admitted.result():
                self._hand_on_place()
            raise
        finally:
            if not waiter.admitted.done():
                self._dequeue(waiter, admitted=False)
        if not waiter.admitted.result():
            raise errors.overloaded()

    def _dequeue(self, waiter: _Waiter, *, admitted: bool) -> None:
        self._queue.remove(waiter)
        self._queued_work -= waiter.work
        waiter.admitted.set_result(admitted)

    def _hand_on_place(self) -> None:
        if not self._queue:
            self._free_places += 1
            self._timed.clear()
            return
        self._timed.append((time.monotonic(), self._queue[0].work))
        self._round = self._queue[0].round
        self._dequeue(self._queue[0], admitted=True)
        # A burst arrives before its pace is known. Those it cannot serve are told as soon as it is.
        while self._queue and self._is_too_long(self._queued_work - self._queue[-1].work):
            self._dequeue(self._queue[-1], admitted=False)


class Shedding:
    """Middleware that refuses before reading or routing, so that refusals do not starve answers."""

    def __init__(self, app: ASGIApp, admission: Admission) -> None:
        self.app = app
        self._admission = admission
        self._refusals = metrics.REFUSALS.labels("overload")
        wait = {"Retry-After": str(errors.RETRY_SECONDS)}
        self._busy = JSONResponse(errors.failure(503, errors.BUSY), 503, wait)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] in QUEUED_PATHS and self._admission.is_full:
            self._refusals.inc()
            # A copy, because the middleware outside adds to the list.
            headers = [*self._busy.raw_headers]
            await send({"type": "http.response.start", "status": 503, "headers": headers})
            await send({"type": "http.response.body", "body": self._busy.body})
        else:
            await self.app(scope, receive, send)
