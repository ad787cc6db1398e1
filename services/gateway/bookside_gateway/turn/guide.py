"""The book's description and its opening offers, kept so that a visit costs no search."""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache
from starlette.exceptions import HTTPException

from bookside.languages import translation
from bookside.v1.answerer_pb2 import ListOffersRequest, ListOffersResponse
from bookside.v1.retriever_pb2 import RetrieverServiceDescribeResponse as Description
from bookside.v1.search_pb2 import Offer
from bookside_gateway.books.per_book import PerBook, book_key
from bookside_gateway.http import errors
from bookside_gateway.turn.book import DESCRIBE_SECONDS, DOWN, SEARCH_SECONDS, Book

if TYPE_CHECKING:
    from bookside.v1.answerer_pb2_grpc import AnswererServiceAsyncStub

DESCRIPTION_SECONDS = 2
MAX_KEPT = 2000
NO_ANSWERER = "The answerer is down. Try again shortly."


@dataclass
class _Seen:
    book: Description = field(default_factory=Description)
    at: float = -math.inf


class Guide:
    def __init__(self, book: Book, answerer: "AnswererServiceAsyncStub") -> None:
        self._book, self._answerer = book, answerer
        self._seen = PerBook(_Seen)
        self._kept: LRUCache[Any, asyncio.Task[ListOffersResponse]] = LRUCache(MAX_KEPT)

    async def last_known(self) -> Description:
        """In an outage, the book as it was last seen; empty if it never was."""
        seen = self._seen()
        if time.monotonic() - seen.at > DESCRIPTION_SECONDS:
            # A busy retriever is waited for only while there is no copy to fall back on.
            seconds = DESCRIBE_SECONDS if seen.book.passages else SEARCH_SECONDS
            with suppress(HTTPException):
                book = await self._book.describe(with_pages=True, seconds=seconds)
                if book.passages:
                    seen.book, seen.at = book, time.monotonic()
                    if not book.title and len(book.pages) == 1:
                        book.title = book.pages[0].title
        return seen.book

    async def describe(self) -> Description:
        if not (book := await self.last_known()).passages:
            raise errors.unavailable(DOWN)
        return book

    async def page_at(self, path: str) -> str:
        """The page's address in the index, if the site is hosted in a folder that it lacks."""
        pages = (await self.describe()).pages
        ends = [page.url for page in pages if len(page.url) > 1 and path.endswith(page.url)]
        if ends and path not in ends and not await self._book.passages(path):
            return max(ends, key=len)
        return path

    async def offers(self, page: str = "", language: str = "") -> list[Offer]:
        """For a page, or with none for the book. A class that opens it together shares one call."""
        book = await self.describe()
        request = ListOffersRequest(page=page, language=language and translation(language).code)
        key = book_key(), book.built_at, book.hides_solutions, page, request.language
        task = self._kept.get(key)
        if task is None or (task.done() and (task.cancelled() or task.exception())):
            call = self._answerer.ListOffers(request, timeout=SEARCH_SECONDS)
            task = self._kept[key] = asyncio.create_task(errors.explained(call, NO_ANSWERER))
        return list((await asyncio.shield(task)).offers)
