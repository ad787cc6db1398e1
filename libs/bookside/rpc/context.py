"""The book and the deadline that a request hands to every call made on its behalf."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar

QUERY_ID_HEADER = "x-query-id"
BOOK_HEADER = "bookside-book"

book: ContextVar[str] = ContextVar("book", default="")
"""The name of the book that the current request is about; empty for the default book."""

deadline: ContextVar[float | None] = ContextVar("deadline", default=None)
"""When the current request must end, on the `time.monotonic` clock."""


@contextmanager
def for_book(name: str) -> Iterator[None]:
    before = book.set(name)
    try:
        yield
    finally:
        book.reset(before)


def detached() -> Context:
    """For a task that outlasts the request: the same book, and no deadline."""
    context = Context()
    context.run(book.set, book.get())
    return context


def limit_to(seconds: float | None) -> None:
    deadline.set(None if seconds is None else time.monotonic() + seconds)


def timeout_within(seconds: float | None) -> float | None:
    """The shorter of `seconds` and the time that the current request has left."""
    if (end := deadline.get()) is None:
        return seconds
    left = max(end - time.monotonic(), 0)
    return left if seconds is None else min(left, seconds)
