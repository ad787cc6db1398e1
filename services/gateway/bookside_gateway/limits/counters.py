"""Expiring counts, shared through Valkey when there is one and local while there is not."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing

from limits.aio.storage import MemoryStorage, RedisStorage, Storage
from limits.errors import StorageError

from bookside.breaker import Breaker
from bookside_gateway import metrics

# Far above a healthy round trip. Only the requests that find Valkey gone wait this long.
VALKEY_SECONDS = 0.5
PROBE_SECONDS = 1


class Counters:
    """Every count is also kept here, so losing Valkey does not hand out fresh allowances."""

    def __init__(self, shared: Storage | None = None) -> None:
        self._local = MemoryStorage()
        self._shared = shared
        self._breaker = Breaker(
            "Valkey", self._is_back, pause=PROBE_SECONDS, on_change=metrics.VALKEY_DOWN.set
        )

    def close(self) -> None:
        self._breaker.close()

    async def add(self, key: str, amount: int, seconds: int) -> int:
        """Add to a count that ends `seconds` after its first addition, and return it."""
        local = await self._local.incr(key, seconds, amount)
        shared = await self._ask(lambda storage: storage.incr(key, seconds, amount))
        return local if shared is None else int(shared)

    async def get(self, key: str) -> int:
        shared = await self._ask(lambda storage: storage.get(key))
        return await self._local.get(key) if shared is None else int(shared)

    async def ends_at(self, key: str) -> float:
        shared = await self._ask(lambda storage: storage.get_expiry(key))
        return await self._local.get_expiry(key) if shared is None else shared

    async def _ask(self, call: Callable[[Storage], Awaitable[float]]) -> float | None:
        return None if self._breaker.down else await self._try(call)

    async def _try(self, call: Callable[[Storage], Awaitable[float]]) -> float | None:
        if self._shared is None:
            return None
        try:
            async with asyncio.timeout(VALKEY_SECONDS):
                return await call(self._shared)
        except (StorageError, OSError) as error:
            cause = getattr(error, "storage_error", "no reply")
            self._breaker.trip(f"limits are local until BOOKSIDE_VALKEY_URL answers ({cause})")
            return None

    async def _is_back(self) -> bool:
        return await self._try(lambda storage: storage.incr("probe", 1, 1)) is not None


@asynccontextmanager
async def open_counters(valkey_url: str | None) -> AsyncIterator[Counters]:
    if not valkey_url:
        yield Counters()
        return
    url = re.sub(r"^redis", "valkey", valkey_url)
    shared = RedisStorage(url, wrap_exceptions=True, key_prefix="bookside")
    with closing(Counters(shared)) as counters:
        await counters.get("probe")
        yield counters
