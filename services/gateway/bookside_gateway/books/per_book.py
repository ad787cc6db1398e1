"""The current request's book, and what the gateway keeps in memory for each book."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Generic, TypeVar

from cachetools import TTLCache

from bookside.rpc import context
from bookside.v1.retriever_pb2 import BookSettings

T = TypeVar("T")

IDLE_SECONDS = 600
MAX_BOOKS = 1000
NO_SETTINGS = BookSettings()

book_settings: ContextVar[BookSettings] = ContextVar("book_settings", default=NO_SETTINGS)
"""Empty for the default book, whose code, sites, budget and tokens are the gateway's settings."""


def book_key() -> tuple[str, str]:
    """Differs too when a name is deleted and used again."""
    return context.book.get(), book_settings.get().id


class PerBook(Generic[T]):
    """Call it for the current book's value. That of an idle book with a name is dropped."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make, self._default = make, make()
        self._named: TTLCache[tuple[str, str], T] = TTLCache(MAX_BOOKS, IDLE_SECONDS)

    def __call__(self) -> T:
        if not context.book.get():
            return self._default
        kept = self._named.get(book_key())
        value = self._named[book_key()] = self._make() if kept is None else kept
        return value
