"""How often a session and an address may ask, and an address guess at a code or a token."""

import hashlib
import ipaddress
import logging
import math
import time
from collections.abc import Awaitable, Callable
from typing import Literal

from limits import RateLimitItem, RateLimitItemPerMinute
from starlette.exceptions import HTTPException

from bookside.rpc import context
from bookside_gateway.http import errors
from bookside_gateway.limits.counters import Counters
from bookside_gateway.settings import GatewaySettings

log = logging.getLogger(__name__)

# Lets a tenth of a hall of 300 mistype the code in the same minute.
GUESS_RATE = RateLimitItemPerMinute(30)
# By default, two a second.
ATTEMPTS_A_QUESTION = 12
WARN_EVERY_SECONDS = 600

Secret = Literal["codes", "tokens"]


class RateLimits:
    def __init__(self, counters: Counters, settings: GatewaySettings) -> None:
        self._counters = counters
        self._session = settings.session_rate
        self._address = settings.address_rate
        self._has_proxies = bool(settings.trusted_proxies)
        self._warned_at: dict[str, float] = {}

    async def admit_question(
        self,
        address: str,
        session_id: str,
        is_under_way: Callable[[], Awaitable[bool]] | None = None,
    ) -> None:
        """A question that its session may not ask costs the others at its address nothing.

        Once an address has used its allowance, conversations that are under way get a second.
        """
        if not self._session:
            return
        shared = _key("questions", _network(address))
        # Looked at first, so that a flood of new session ids makes no new counts.
        if self._address and await self._counters.get(shared) >= self._address.amount:
            if not (is_under_way and await is_under_way()):
                raise await self._refusal("address_rate", shared, "questions from your network")
            shared = _key("follow-ups", _network(address))
        await self._count("session_rate", _key("session", session_id), self._session, "questions")
        if self._address:
            await self._count("address_rate", shared, self._address, "questions from your network")

    async def admit_request(self, address: str) -> None:
        """For all but questions. Counted apart, so that a search box cannot use those up."""
        if self._address:
            key = _key("requests", _network(address))
            await self._count("address_rate", key, self._address, "requests from your network")

    async def admit_attempt(self, address: str, practice_id: str) -> None:
        """Counted apart from questions, and far more are allowed: each is one press."""
        if self._address:
            key, rate = _key("attempts", _network(address)), _for_attempts(self._address)
            await self._count("address_rate", key, rate, "attempts from your network")
        if self._session:
            key, rate = _key("practice", practice_id), _for_attempts(self._session)
            await self._count("session_rate", key, rate, "attempts")

    async def admit_guess(self, secret: Secret, address: str, book: str) -> None:
        """No setting lifts this limit, since a short code is no secret without it."""
        key = _key(secret, _network(address), book)
        if await self._counters.get(key) >= GUESS_RATE.amount:
            self._warn(f"an address reached its limit of wrong access {secret}, {GUESS_RATE}")
            raise await self._refusal("guess_rate", key, f"wrong {secret} from your network")

    async def count_wrong_guess(self, secret: Secret, address: str, book: str) -> None:
        await self._counters.add(_key(secret, _network(address), book), 1, GUESS_RATE.get_expiry())

    async def _count(self, reason: str, key: str, rate: RateLimitItem, what: str) -> None:
        if await self._counters.add(key, 1, rate.get_expiry()) > rate.amount:
            raise await self._refusal(reason, key, what)

    async def _refusal(self, reason: str, key: str, what: str) -> HTTPException:
        if reason == "address_rate":
            self._warn(
                f"an address reached its limit of {self._address}; "
                "if a large class shares that address, raise BOOKSIDE_ADDRESS_RATE_LIMIT"
            )
        wait = max(math.ceil(await self._counters.ends_at(key) - time.time()), 1)
        detail = f"Too many {what}. Try again in {wait} second{'s' * (wait != 1)}."
        return errors.refusal(reason, 429, detail, wait=wait)

    def _warn(self, message: str) -> None:
        if time.monotonic() - self._warned_at.get(message, -math.inf) < WARN_EVERY_SECONDS:
            return
        self._warned_at[message] = time.monotonic()
        if not self._has_proxies:
            message += (
                "; if readers come through a proxy, name it in BOOKSIDE_TRUSTED_PROXIES, "
                "or they all share one allowance"
            )
        log.warning(message)


def _for_attempts(rate: RateLimitItem) -> RateLimitItem:
    return type(rate)(rate.amount * ATTEMPTS_A_QUESTION, rate.multiples)


def _key(kind: str, name: str, book: str | None = None) -> str:
    """Hashed, because a session id opens its conversation to whoever can read Valkey.

    Each book has its own counts, so that one class cannot use up another's on the same campus.
    """
    if book := context.book.get() if book is None else book:
        kind = f"{book}/{kind}"
    return f"{kind}/{hashlib.sha256(name.encode()).hexdigest()[:32]}"


def _network(address: str) -> str:
    """One IPv6 subscriber has a whole /64 to pick addresses from."""
    if ":" not in address:
        return address
    try:
        mapped = ipaddress.IPv6Address(address).ipv4_mapped
        return str(mapped or ipaddress.IPv6Network((address, 64), strict=False))
    except ValueError:
        return address
