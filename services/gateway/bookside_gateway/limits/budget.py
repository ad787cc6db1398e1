"""The language model's tokens for the day."""

from datetime import UTC, datetime

from bookside_gateway import metrics
from bookside_gateway.limits.counters import Counters

DAY_SECONDS = 24 * 60 * 60


class TokenBudget:
    def __init__(self, counters: Counters, tokens_a_day: int | None) -> None:
        self._counters = counters
        self._limit = tokens_a_day
        self._seen = ("", 0)

    async def is_spent(self) -> bool:
        if self._limit is None:
            return False
        day = _today()
        return self._note(day, await self._counters.get(day)) >= self._limit

    async def spend(self, tokens: int) -> None:
        if self._limit is not None and tokens > 0:
            day = _today()
            self._note(day, await self._counters.add(day, tokens, DAY_SECONDS), just=tokens)

    def _note(self, day: str, counted: int, *, just: int = 0) -> int:
        """The day's total, which never falls, even if Valkey is lost or comes back empty."""
        spent = max(counted, self._seen[1] + just if self._seen[0] == day else 0)
        self._seen = (day, spent)
        metrics.BUDGET_SPENT.set(spent / self._limit if self._limit else 1)
        return spent


def _today() -> str:
    return f"tokens/{datetime.now(UTC).date()}"
