"""Expiring counts, shared through Valkey when there is one and local while there is not."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from limits.aio.storage import MemoryStorage, RedisStorage, Storage
from limits.errors import StorageError

from bookside_gateway import metrics

log = logging.getLogger(__name__)

# Far above a healthy round trip. Only the requests that find Valkey gone wait this long.
VALKEY_SECONDS = 0.5
PROBE_SECONDS = 1


class Counters:
    """Every count is also kept here, so losing Valkey does not hand out fresh allowances."""

    def __init__(self, shared: Storage | None = None) -> None:
        self._local = MemoryStorage()
        self._shared = shared
        self._down = asyncio.Event()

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
        if self._shared is None or self._down.is_set():
            return None
        try:
            async with asyncio.timeout(VALKEY_SECONDS):
                return await call(self._shared)
        except (StorageError, OSError) as error:
            if not self._down.is_set():
                cause = getattr(error, "storage_error", "no reply")
                log.warning("limits are local until BOOKSIDE_VALKEY_URL answers (%s)", cause)
                metrics.VALKEY_DOWN.set(1)
                self._down.set()
            return None

    async def reconnect(self, shared: Storage) -> None:
        """Look for Valkey's return here, so that no request has to."""
        while await self._down.wait():
            await asyncio.sleep(PROBE_SECONDS)
            try:
                async with asyncio.timeout(VALKEY_SECONDS):
                    await shared.incr("probe", 1, 1)
            except (StorageError, OSError):
                continue
            log.info("limits are shared again")
            metrics.VALKEY_DOWN.set(0)
            self._down.clear()


@asynccontextmanager
async def open_counters(valkey_url: str | None) -> AsyncIterator[Counters]:
    if not valkey_url:
        yield Counters()
        return
    url = re.sub(r"^redis", "valkey", valkey_url)
    shared = RedisStorage(url, wrap_exceptions=True, key_prefix="bookside")
    counters = Counters(shared)
    await counters.get("probe")
    reconnecting = asyncio.create_task(counters.reconnect(shared))
    try:
        yield counters
    finally:
        reconnecting.cancel()
