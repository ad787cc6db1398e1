"""Checking the access code, and the tokens that browsers keep in its place."""

import hmac
import re
import unicodedata
from collections.abc import Callable

from cachetools import LRUCache
from starlette.exceptions import HTTPException

from bookside_gateway.http import errors
from bookside_gateway.limits.guesses import REMEMBERED, Guesses
from bookside_gateway.limits.rates import RateLimits

# The code's digest, which any replica can check, and a signature that no guesser can make.
TOKEN = re.compile(r"([0-9a-f]{64})\.[0-9a-f]{32}")
# At the allowed rate, one address tries every code of four small letters in eleven days, and of
# eight in thousands of years.
SAFE_LENGTH = 8


def unauthorized(detail: str) -> HTTPException:
    refusal = errors.refusal("access_code", 401, detail)
    refusal.headers = errors.CHALLENGE
    return refusal


def _digest(code: str) -> str:
    # Keyboards differ in how they compose accents, and in the width of digits.
    typed = unicodedata.normalize("NFKC", code).strip()
    return hmac.new(b"bookside access", typed.encode(errors="replace"), "sha256").hexdigest()


class AccessCode:
    """A campus is one address, so tokens work even while it may not guess."""

    def __init__(self, code: str, rates: RateLimits, owner: str, key: Callable[[], str]) -> None:
        """Guesses count against the book that is its `owner`, whichever book they are sent to.

        `key` gives the secret that signs tokens.
        """
        self._guesses, self._key = Guesses(rates, "codes", owner), key
        self._digest = _digest(code)
        # Signed with another key, as by a replica that had yet to read the stored one.
        self._seen_tokens: LRUCache[str, bool] = LRUCache(REMEMBERED)

    async def check(self, given: str, address: str) -> None:
        """Raise a 401 or a 429 unless `given` is the code, or a token made for it."""
        token = TOKEN.fullmatch(given)
        if token and (self._seen_tokens.get(given) or hmac.compare_digest(given, self.token())):
            return
        digest = token[1] if token else _digest(given)
        is_right = hmac.compare_digest(digest, self._digest)
        await self._guesses.admit(address, digest, is_right=is_right)
        if not is_right:
            raise unauthorized("The access code is wrong.")
        if token:
            self._seen_tokens[given] = True

    def cookie_suffix(self, prefix: str) -> str:
        """Differs for each code, and for each path under which the gateway serves a book."""
        return hmac.new(self._digest.encode(), prefix.encode(), "sha256").hexdigest()[:12]

    def token(self) -> str:
        signature = hmac.new(self._key().encode(), self._digest.encode(), "sha256").hexdigest()
        return f"{self._digest}.{signature[:32]}"
