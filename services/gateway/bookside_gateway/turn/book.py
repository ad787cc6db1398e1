"""The book as the retriever serves it, with failures turned into what a client is told."""

import asyncio
import math
import time
from collections.abc import Sequence
from contextlib import suppress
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
from bookside_gateway.http.errors import explained

if TYPE_CHECKING:
    from bookside.v1.retriever_pb2_grpc import RetrieverServiceAsyncStub

SEARCH_SECONDS = 20
DESCRIBE_SECONDS = 2
SITE_FRESH_SECONDS = 2
DOWN = "The book cannot be searched now: the retriever is down, or has no book indexed yet."


class Book:
    def __init__(self, retriever: "RetrieverServiceAsyncStub") -> None:
        self._retriever = retriever
        self._site_url: str | None = None
        self._site_read_at = -math.inf
        self._reading_site = asyncio.Lock()

    async def search(self, request: SearchRequest) -> SearchResponse:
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
        async with self._reading_site:
            if time.monotonic() - self._site_read_at > SITE_FRESH_SECONDS:
                with suppress(HTTPException):
                    if (book := await self.describe()).passages:
                        self._site_url = book.site_url
                self._site_read_at = time.monotonic()
        return self._site_url
