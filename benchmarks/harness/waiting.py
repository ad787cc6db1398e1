"""Waiting for something to become true, outside an event loop or in one."""

import asyncio
import inspect
import time

PATIENCE_SECONDS = 120
POLL_SECONDS = 0.02


def _tries(what, seconds):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        yield
    raise AssertionError(f"gave up waiting for {what}")


def wait_for(condition, what="the condition", seconds=PATIENCE_SECONDS):
    """Call `condition` until it gives something true, and return that."""
    for _ in _tries(what, seconds):
        if result := condition():
            return result
        time.sleep(POLL_SECONDS)


async def until(condition, what="the condition", seconds=PATIENCE_SECONDS):
    """`wait_for` in an event loop. `condition` may be async."""
    for _ in _tries(what, seconds):
        if inspect.isawaitable(result := condition()):
            result = await asyncio.wait_for(result, seconds)
        if result:
            return result
        await asyncio.sleep(POLL_SECONDS)
