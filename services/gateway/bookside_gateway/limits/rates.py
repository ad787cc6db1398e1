"""How often a session and an address may ask."""

import hashlib
import ipaddress
import logging
import math
import time

from limits import RateLimitItem
from starlette.exceptions import HTTPException

from bookside_gateway.http import errors
from bookside_gateway.limits.counters import Counters
from bookside_gateway.settings import GatewaySettings

log = logging.getLogger(__name__)


class RateLimits:
    def __init__(self, counters: Counters, settings: GatewaySettings) -> None:
        self._counters = counters
        self._session = settings.session_rate
        self._address = settings.address_rate
        self._hint_at_proxies = not settings.trusted_proxies

    async def admit_question(self, address: str, session_id: str) -> None:
        """A question that its session may not ask costs the others at its address nothing."""
        if not self._session:
            return
        shared = _key("questions", _network(address))
        # Looked at first, so that a flood of new session ids makes no new counts.
        if self._address and await self._counters.get(shared) >= self._address.amount:
            raise await self._refusal("address_rate", shared, "questions from your network")
        await self._count("session_rate", _key("session", session_id), self._session, "questions")
        if self._address:
            await self._count("address_rate", shared, self._address, "questions from your network")

    async def admit_request(self, address: str) -> None:
        """For all but questions. Counted apart, so that a search box cannot use those up."""
        if self._address:
            key = _key("requests", _network(address))
            await self._count("address_rate", key, self._address, "requests from your network")

    async def _count(self, reason: str, key: str, rate: RateLimitItem, what: str) -> None:
        if await self._counters.add(key, 1, rate.get_expiry()) > rate.amount:
            raise await self._refusal(reason, key, what)

    async def _refusal(self, reason: str, key: str, what: str) -> HTTPException:
        if reason == "address_rate" and self._hint_at_proxies:
            self._hint_at_proxies = False
            log.warning(
                "an address reached its rate limit; if readers come through a proxy, "
                "name it in BOOKSIDE_TRUSTED_PROXIES, or they all share one allowance"
            )
        wait = max(math.ceil(await self._counters.ends_at(key) - time.time()), 1)
        detail = f"Too many {what}. Try again in {wait} second{'s' * (wait != 1)}."
        return errors.refusal(reason, 429, detail, wait=wait)


def _key(kind: str, name: str) -> str:
    """Hashed, because a session id opens its conversation to whoever can read Valkey."""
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
