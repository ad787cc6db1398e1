"""Telling a hung service from a busy one.

A short deadline cannot: under load it cuts off calls that are only waiting their turn. Pings find
a frozen process, but not one whose database or model hangs. So a call waits while others are
answered.
"""

import asyncio
import math
import time
from collections.abc import Awaitable
from typing import TypeVar

import grpc

Reply = TypeVar("Reply")


class SilenceError(grpc.aio.AioRpcError):
    def __init__(self) -> None:
        empty = grpc.aio.Metadata()
        super().__init__(grpc.StatusCode.UNAVAILABLE, empty, empty, "no reply")


class Watchdog:
    def __init__(self) -> None:
        self._answered_at = -math.inf

    async def wait_for(self, call: Awaitable[Reply], silence: float) -> Reply:
        """The call's reply, or a `SilenceError` once no call has had one for that many seconds."""
        began, task = time.monotonic(), asyncio.ensure_future(call)
        try:
            while (left := max(began, self._answered_at) + silence - time.monotonic()) > 0:
                await asyncio.wait([task], timeout=left)
                if task.done():
                    reply, self._answered_at = task.result(), time.monotonic()
                    return reply
        finally:
            task.cancel()
        raise SilenceError
