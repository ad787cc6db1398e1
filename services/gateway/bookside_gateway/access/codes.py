"""Which access code holds for a book: its own, the gateway's, or none."""

import logging

from cachetools import LRUCache
from starlette.exceptions import HTTPException

from bookside.rpc import context
from bookside.v1.retriever_pb2 import BookSettings
from bookside_gateway.access.code import SAFE_LENGTH, AccessCode
from bookside_gateway.access.need import CodeNeed
from bookside_gateway.books.per_book import MAX_BOOKS, book_key, book_settings
from bookside_gateway.http import errors
from bookside_gateway.limits.rates import RateLimits
from bookside_gateway.settings import GatewaySettings

log = logging.getLogger(__name__)

LOST = "This book had the gateway's access code, which is now unset. Give it one in its console."


class Codes:
    def __init__(self, gateway: GatewaySettings, need: CodeNeed, rates: RateLimits) -> None:
        self._need, self._rates = need, rates
        self._own: LRUCache[tuple[object, str], AccessCode] = LRUCache(MAX_BOOKS)
        self.gateways = None
        if gateway.access_code:
            code = gateway.access_code.get_secret_value()
            self.gateways = AccessCode(code, rates, "", lambda: need.sign_in_key)
            if len(code) < SAFE_LENGTH:
                log.warning(
                    "BOOKSIDE_ACCESS_CODE is easy to guess; use %d characters or more", SAFE_LENGTH
                )

    def current(self) -> AccessCode | None:
        """That of the request's book."""
        book = book_settings.get()
        if not book.HasField("access_code"):
            return self.gateways
        if not book.access_code:
            return None
        if (key := (book_key(), book.access_code)) not in self._own:
            secret = book.sign_in_key or self._need.sign_in_key
            self._own[key] = AccessCode(
                book.access_code, self._rates, context.book.get(), lambda: secret
            )
        return self._own[key]

    def is_surely_open(self, book: BookSettings) -> bool:
        if book.HasField("access_code"):
            return not book.access_code
        return not (self.gateways or book.needs_access_code) and self._need.is_surely_public

    async def check_not_lost(self, book: BookSettings) -> None:
        """Raise a 503 if a book with no code in force has lost the gateway's."""
        if not book.HasField("access_code"):
            if book.needs_access_code:
                raise errors.unavailable(LOST)
            await self._need.check()

    async def is_open(self, book: BookSettings) -> bool:
        if book.access_code or (self.gateways and not book.HasField("access_code")):
            return False
        try:
            await self.check_not_lost(book)
        except HTTPException:
            return False
        return True
