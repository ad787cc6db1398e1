"""The limit on wrong admin, author and ingest tokens."""

import asyncio

from starlette.requests import Request

from bookside_gateway.access.roles import Role, access_of
from bookside_gateway.access.tokens import has_token
from bookside_gateway.http.readers import address_of, bearer_of
from bookside_gateway.limits.rates import RateLimits
from bookside_gateway.settings import GatewaySettings

# No rate of guessing finds a random token of this length. Those that Bookside makes are longer.
UNGUESSABLE_LENGTH = 20


class TokenGuesses:
    """A long token that is right always works, so that no student can shut their teacher out."""

    def __init__(self, rates: RateLimits, settings: GatewaySettings) -> None:
        self._rates, self._ingest_token = rates, settings.ingest_token
        # Or a burst of guesses would all be checked before the first was counted.
        self._checking = asyncio.Lock()

    async def admit(self, request: Request) -> None:
        given, address = bearer_of(request), address_of(request)
        is_right = access_of(request).role is not Role.READER or has_token(
            request, self._ingest_token
        )
        if not given or (is_right and len(given) >= UNGUESSABLE_LENGTH):
            return
        async with self._checking:
            # The admin token opens every book, so guesses at each count together.
            await self._rates.admit_guess("tokens", address, "")
            if not is_right:
                await self._rates.count_wrong_guess("tokens", address, "")
