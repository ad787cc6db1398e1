"""The book as the retriever serves it, with failures turned into what a client is told."""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from starlette.exceptions import HTTPException

from bookside.v1.common_pb2 import Passage
from bookside.v1.retriever_pb2 import (
    GetPageRequest,
    GetPageResponse,
    RetrieverServiceDescribeRequest,
    RetrieverServiceDescribeResponse,
)
from bookside.v1.search_pb2 import SearchRequest, SearchResponse
from bookside_gateway.books.per_book import PerBook
from bookside_gateway.http.errors import explained
from bookside_gateway.recording.masking import mask, secrets_in

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

SEARCH_SECONDS = 20
DESCRIBE_SECONDS = 2
SITE_FRESH_SECONDS = 2
# How long a question waits for the book's own addresses. Without them, all of its own are masked.
EXAMPLES_SECONDS = 5
READERS_WORDS = ("query", "selected_text", "attachment")
DOWN = "The book cannot be searched now: the retriever is down, or has no book indexed yet."


@dataclass
class _Examples:
    """The addresses and keys that one edition of the book prints, as far as it has been read."""

    edition: tuple[float, int] = (0, 0)
    unread: list[str] = field(default_factory=list)
    found: set[str] = field(default_factory=set)
    reading: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass
class _Site:
    url: str | None = None
    read_at: float = -math.inf
    reading: asyncio.Lock = field(default_factory=asyncio.Lock)


class Book:
    """The current request's book."""

    def __init__(self, retriever: "RetrieverServiceAsyncStub") -> None:
        self._retriever = retriever
        self._site, self._examples = PerBook(_Site), PerBook(_Examples)

    async def masked(self, request: SearchRequest) -> SearchRequest:
        """The request as a model may read it. Its history was masked when it was stored.

        An address or a key that the book prints is no secret, and may be what is asked about.
        """
        if not any(secrets_in(getattr(request, name)) for name in READERS_WORDS):
            return request
        examples = self._examples()
        with suppress(HTTPException, TimeoutError):
            async with asyncio.timeout(EXAMPLES_SECONDS), examples.reading:
                await self._read_examples(examples)
        copy = SearchRequest()
        copy.CopyFrom(request)
        for name in READERS_WORDS:
            setattr(copy, name, mask(getattr(request, name), keep=examples.found))
        return copy

    async def _read_examples(self, examples: _Examples) -> None:
        """Goes on from where the last question stopped waiting."""
        book = await self.describe(with_pages=True)
        if (edition := (book.built_at, book.passages)) != examples.edition:
            examples.edition, examples.found = edition, set()
            examples.unread = [page.url for page in book.pages]
        while unread := examples.unread:
            for passage in await self.passages(unread[-1]):
                examples.found |= secrets_in(passage.content)
            unread.pop()

    async def search(self, request: SearchRequest) -> SearchResponse:
        """The embedder may be a provider's, so no query goes unmasked."""
        request = await self.masked(request)
        return await explained(self._retriever.Search(request, timeout=SEARCH_SECONDS), DOWN)

    async def page(self, page: str) -> GetPageResponse:
        request = GetPageRequest(page=page)
        return await explained(self._retriever.GetPage(request, timeout=SEARCH_SECONDS), DOWN)

    async def passages(self, page: str) -> Sequence[Passage]:
        """Empty for a page that the book lacks."""
        try:
            return (await self.page(page)).passages
        except HTTPException as error:
            if error.status_code != 404:
                raise
            return []

    async def describe(
        self, *, with_pages: bool = False, seconds: float = DESCRIBE_SECONDS
    ) -> RetrieverServiceDescribeResponse:
        request = RetrieverServiceDescribeRequest(with_pages=with_pages)
        return await explained(self._retriever.Describe(request, timeout=seconds), DOWN)

    async def site_url(self) -> str | None:
        """The site's origin, which a sync can change; in an outage the last one known, if any."""
        site = self._site()
        async with site.reading:
            if time.monotonic() - site.read_at > SITE_FRESH_SECONDS:
                with suppress(HTTPException):
                    if (book := await self.describe()).passages:
                        site.url = book.site_url
                site.read_at = time.monotonic()
        return site.url
