"""The deadline that a request hands to every call made on its behalf."""

import time
from contextvars import ContextVar

QUERY_ID_HEADER = "x-query-id"

deadline: ContextVar[float | None] = ContextVar("deadline", default=None)
"""When the current request must end, on the `time.monotonic` clock."""


def limit_to(seconds: float | None) -> None:
    deadline.set(None if seconds is None else time.monotonic() + seconds)


def timeout_within(seconds: float | None) -> float | None:
    """The shorter of `seconds` and the time that the current request has left."""
    if (end := deadline.get()) is None:
        return seconds
    left = max(end - time.monotonic(), 0)
    return left if seconds is None else min(left, seconds)
