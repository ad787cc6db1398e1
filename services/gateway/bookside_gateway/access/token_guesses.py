"""The limit on wrong admin, author and ingest tokens."""

from starlette.requests import Request

from bookside_gateway.access.roles import Role, access_of, token_hash
from bookside_gateway.access.tokens import has_token
from bookside_gateway.http.readers import address_of, bearer_of
from bookside_gateway.limits.guesses import Guesses
from bookside_gateway.limits.rates import RateLimits
from bookside_gateway.settings import GatewaySettings

# No rate of guessing finds a random token of this length. Those that Bookside makes are longer.
UNGUESSABLE_LENGTH = 20


class TokenGuesses:
    """A long token that is right always works, so that no student can shut their teacher out."""

    def __init__(self, rates: RateLimits, settings: GatewaySettings) -> None:
        # The admin token opens every book, so guesses at each count together.
        self._guesses, self._ingest_token = Guesses(rates, "tokens", ""), settings.ingest_token

    async def admit(self, request: Request) -> None:
        given, role = bearer_of(request), access_of(request).role
        is_right = role is not Role.READER or has_token(request, self._ingest_token)
        if given and not (is_right and len(given) >= UNGUESSABLE_LENGTH):
            await self._guesses.admit(address_of(request), token_hash(given), is_right=is_right)
