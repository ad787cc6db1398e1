"""Counting an address's wrong guesses at one secret."""

import asyncio

from cachetools import TTLCache

from bookside_gateway.limits.rates import GUESS_RATE, RateLimits, Secret

REMEMBERED = 20_000


class Guesses:
    def __init__(self, rates: RateLimits, secret: Secret, book: str) -> None:
        self._rates, self._secret, self._book = rates, secret, book
        # After a change of code, the whole class sends the same wrong one. That is one guess.
        self._counted: TTLCache[tuple[str, str], bool] = TTLCache(
            REMEMBERED, GUESS_RATE.get_expiry()
        )
        # Or a burst of guesses would all be admitted before the first was counted.
        self._checking = asyncio.Lock()

    async def admit(self, address: str, digest: str, *, is_right: bool) -> None:
        """Past its allowance an address gets a 429 even if it is right, or it could go on."""
        async with self._checking:
            await self._rates.admit_guess(self._secret, address, self._book)
            if not is_right and (address, digest) not in self._counted:
                self._counted[address, digest] = True
                await self._rates.count_wrong_guess(self._secret, address, self._book)
