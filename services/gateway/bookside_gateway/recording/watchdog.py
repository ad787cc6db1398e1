"""Telling a hung logger from a busy one.

A short deadline cannot: under load it cuts off calls that are only waiting their turn. Pings find
a frozen process, but not one whose database hangs. So a call waits while others are answered.
"""

import asyncio
import math
import time
from collections.abc import Awaitable
from typing import TypeVar

import grpc

Reply = TypeVar("Reply")

# Longer than the six seconds in which pings find a frozen replica, and its calls move to another.
SILENCE_SECONDS = 8.0


class Watchdog:
    def __init__(self) -> None:
        self._answered_at = -math.inf

    async def wait_for(self, call: Awaitable[Reply]) -> Reply:
        """The call's reply, or UNAVAILABLE once no call has had one for too long."""
        began, task = time.monotonic(), asyncio.ensure_future(call)
        try:
            while (left := max(began, self._answered_at) + SILENCE_SECONDS - time.monotonic()) > 0:
                await asyncio.wait([task], timeout=left)
                if task.done():
                    reply, self._answered_at = task.result(), time.monotonic()
                    return reply
        finally:
            task.cancel()
        empty = grpc.aio.Metadata()
        raise grpc.aio.AioRpcError(grpc.StatusCode.UNAVAILABLE, empty, empty, "no reply")
