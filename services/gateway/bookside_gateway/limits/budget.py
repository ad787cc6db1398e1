"""The language model's tokens for the day."""

import asyncio
import logging
import math
import time
from datetime import UTC, datetime

from bookside_gateway import metrics
from bookside_gateway.books.per_book import PerBook, book_settings
from bookside_gateway.books.schemas import own_budget
from bookside_gateway.limits.counters import Counters
from bookside_gateway.recording.recorder import Recorder

log = logging.getLogger(__name__)

DAY_SECONDS = 24 * 60 * 60
# How soon a gateway learns from the logger what the others have spent.
FRESH_SECONDS = 30
# Until the logger has said what was spent before this start: enough to get through its outage.
UNCHECKED_SHARE = 0.1


class TokenBudget:
    """The gateway's budget, which all books share, and within it a book's own."""

    def __init__(self, counters: Counters, recorder: Recorder, tokens_a_day: int | None) -> None:
        self._limit = tokens_a_day
        self._of_all = _Spending(counters, recorder, None)
        self._of_book = PerBook(lambda: _Spending(counters, recorder, book_settings.get().id))

    async def is_spent(self) -> bool:
        own = own_budget(book_settings.get())
        is_over = self._limit is not None and await self._of_all.has_reached(self._limit)
        self._show()
        return is_over or (own is not None and await self._of_book().has_reached(own))

    async def spend(self, tokens: int) -> None:
        if tokens > 0 and self._limit is not None:
            await self._of_all.add(tokens)
            self._show()
        if tokens > 0 and own_budget(book_settings.get()) is not None:
            await self._of_book().add(tokens)

    def _show(self) -> None:
        if self._limit is not None:
            metrics.BUDGET_SPENT.set(self._of_all.spent / self._limit if self._limit else 1)


class _Spending:
    """The counters are prompt, but are lost with a process. The record of turns lasts.

    The record is read only while questions come, so an idle database sleeps.
    """

    def __init__(self, counters: Counters, recorder: Recorder, book_id: str | None) -> None:
        """With no `book_id`, that of all books."""
        self._counters = counters
        self._recorder = recorder
        self._book_id = book_id
        self._seen = (_midnight(), 0)
        self._is_checked = False
        self._read_at = -math.inf
        self._reading = asyncio.Lock()

    @property
    def spent(self) -> int:
        return self._seen[1]

    async def has_reached(self, limit: int) -> bool:
        day = _midnight()
        if not (self._is_checked and self._reading.locked()):
            async with self._reading:
                if time.monotonic() - self._read_at > FRESH_SECONDS:
                    await self._read_record(day)
        spent = self._note(day, await self._counters.get(self._key(day)))
        return spent >= limit * (1 if self._is_checked else UNCHECKED_SHARE)

    async def add(self, tokens: int) -> None:
        day = _midnight()
        self._note(day, tokens + (self._seen[1] if self._seen[0] == day else 0))
        self._note(day, await self._counters.add(self._key(day), tokens, DAY_SECONDS))

    def _key(self, day: datetime) -> str:
        return f"tokens/{day.date()}" + (f"/{self._book_id}" if self._book_id else "")

    async def _read_record(self, day: datetime) -> None:
        is_first = self._read_at == -math.inf
        of_all = self._book_id is None
        stored = await self._recorder.tokens_stored(day, all_books=of_all)
        # In an outage, what joins the outbox after the first look is counted as it is spent.
        if stored is not None or is_first:
            waiting = await self._recorder.tokens_waiting(day, all_books=of_all)
            self._note(day, (stored or 0) + waiting)
        if stored is not None:
            self._is_checked = True
        elif is_first:
            log.warning(
                "the logger cannot say how many tokens were used today; until it can, the book is "
                "quoted once %d%% of BOOKSIDE_DAILY_TOKEN_BUDGET is spent",
                UNCHECKED_SHARE * 100,
            )
        self._read_at = time.monotonic()

    def _note(self, day: datetime, counted: int) -> int:
        """The day's total, which never falls, even if Valkey is lost or comes back empty."""
        self._seen = max(self._seen, (day, counted))
        return self.spent


def _midnight() -> datetime:
    return datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
