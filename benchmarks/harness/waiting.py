"""Waiting for something to become true, outside an event loop or in one."""

import asyncio
import inspect
import time

PATIENCE_SECONDS = 120


def _pauses(what, seconds):
    """They lengthen with the wait, since a look can cost a process or a request."""
    start = time.monotonic()
    while (waited := time.monotonic() - start) < seconds:
        yield min(0.01 + waited / 10, 0.2)
    raise AssertionError(f"gave up waiting for {what}")


def wait_for(condition, what="the condition", seconds=PATIENCE_SECONDS):
    """Call `condition` until it gives something true, and return that."""
    for pause in _pauses(what, seconds):
        if result := condition():
            return result
        time.sleep(pause)


async def until(condition, what="the condition", seconds=PATIENCE_SECONDS):
    """`wait_for` in an event loop. `condition` may be async."""
    for pause in _pauses(what, seconds):
        if inspect.isawaitable(result := condition()):
            result = await asyncio.wait_for(result, seconds)
        if result:
            return result
        await asyncio.sleep(pause)
