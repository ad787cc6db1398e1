"""A server that speaks OpenAI's API: its client, its failures, and whether it is worth asking.

Importing this module imports the `openai` SDK, so import it only when a provider is set.
"""

import logging
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Literal

import openai
from prometheus_client import Counter, Gauge

from bookside.breaker import Breaker
from bookside.errors import UnavailableError

log = logging.getLogger(__name__)

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_SECONDS = 3
FAILURES_IN_A_ROW = 3
FIRST_PROBE_SECONDS = 5.0
SLOWEST_PROBE_SECONDS = 30.0
BILLING = re.compile("insufficient_quota|credit_balance|billing|spend_limit")
# Anthropic says it in words alone, with a 400.
NO_CREDIT = re.compile("credit balance", re.IGNORECASE)
# Gemini refuses a key with a 400, which would otherwise be blamed on one reader's question.
BAD_KEY = re.compile("API_KEY_INVALID|pass a valid API key")

FAILURES = Counter(
    "bookside_provider_failures_total",
    "Requests to the model provider that failed.",
    ["api", "reason"],
)
UP = Gauge("bookside_provider_up", "0 while the model provider is taken for dead, else 1.", ["api"])

Reason = Literal[
    "timeout",
    "unreachable",
    "key",
    "quota",
    "rate_limit",
    "model",
    "rejected",
    "server",
    "cut",
    "forbidden",
]
ADVICE: dict[Reason, str] = {
    "timeout": "it was silent for too long",
    "unreachable": "it cannot be reached; check OPENAI_BASE_URL and the network",
    "key": "it refused the key; check OPENAI_API_KEY",
    "forbidden": "it does not allow this question, key, account or region",
    "quota": "the account's quota is spent; check its billing",
    "rate_limit": "its rate limit was reached",
    "model": "it has no such model or route; check the model's name and OPENAI_BASE_URL",
    "rejected": "it rejected the request",
    "server": "it had an error",
    "cut": "its reply was cut short or is not in OpenAI's format",
}


class ProviderError(UnavailableError):
    """A failed request. Neither its message nor `detail`, the server's own words, holds a key."""

    def __init__(
        self, reason: Reason, detail: str = "", *, param: str = "", code: str = ""
    ) -> None:
        super().__init__(f"the model provider failed: {ADVICE[reason]}")
        self.reason = reason
        self.detail = detail
        self.param = param
        """The field of the request that the server blames, if it says."""
        self.code = code


class Provider:
    """A client with a circuit breaker.

    A provider that times out, or fails several times running, is taken for dead until `probe`, a
    minimal request, succeeds.
    """

    def __init__(
        self,
        api: Literal["chat", "embeddings"],
        *,
        api_key: str | None,
        base_url: str | None,
        probe: Callable[[], Awaitable[object]],
    ) -> None:
        self._key = (api_key or "").strip()
        # Callers set their own deadlines and have a fallback that is quicker than any retry.
        self.client = openai.AsyncOpenAI(
            api_key=self._key or "none",  # The SDK insists on one; local servers ignore it.
            base_url=base_url or OPENAI_URL,
            timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
            max_retries=0,
        )
        self._api = api
        self._probe = probe
        self._breaker = Breaker(
            f"the {api} provider",
            self._is_back,
            pause=FIRST_PROBE_SECONDS,
            longest_pause=SLOWEST_PROBE_SECONDS,
            on_change=lambda down: UP.labels(api).set(not down),
        )
        self._failures = 0
        UP.labels(api).set(1)

    @property
    def up(self) -> bool:
        return not self._breaker.down

    @contextmanager
    def translating(self) -> Iterator[None]:
        """Turn whatever a request and its reply can raise into a `ProviderError`."""
        try:
            yield
        except (TimeoutError, openai.APITimeoutError):
            raise ProviderError("timeout") from None
        except openai.APIConnectionError:
            raise ProviderError("unreachable") from None
        except openai.APIError as error:
            reason = _reason(error)
            # A refusal of a key tends to quote part of it.
            detail = "" if reason == "key" else self._without_keys(error.message)
            param, code = str(error.param or ""), str(error.code or "")
            raise ProviderError(reason, detail, param=param, code=code) from None
        except (ValueError, TypeError, AttributeError):
            # The SDK does not validate replies, so a foreign one fails where it is read.
            raise ProviderError("cut") from None

    def succeeded(self) -> None:
        self._failures = 0

    def failed(self, error: ProviderError) -> None:
        FAILURES.labels(self._api, error.reason).inc()
        log.warning("%s: %s%s", self._api, error, error.detail and f" ({error.detail})")
        if error.reason == "rejected" or (error.reason, self._api) == ("forbidden", "chat"):
            return  # One reader's question may be at fault, which says nothing of the next.
        self._failures += 1
        if error.reason == "timeout" or self._failures >= FAILURES_IN_A_ROW:
            self._breaker.trip("it is not asked again until it recovers")

    async def close(self) -> None:
        self._breaker.close()
        await self.client.close()

    async def _is_back(self) -> bool:
        try:
            await self._probe()
        except ProviderError as error:
            if error.reason != "rejected":
                return False
        self.succeeded()
        return True

    def _without_keys(self, message: str) -> str:
        if self._key:
            message = message.replace(self._key, "[key]")
        return " ".join(re.sub(r"\bsk-[\w*.-]+", "[key]", message).split())[:400]


def _reason(error: openai.APIError) -> Reason:
    if BILLING.search(f"{error.type} {error.code}") or NO_CREDIT.search(error.message):
        return "quota"
    if BAD_KEY.search(error.message):
        return "key"
    if error.code == "model_not_found":
        return "model"
    by_status: dict[int, Reason] = {
        401: "key",
        402: "quota",
        403: "forbidden",
        404: "model",
        408: "timeout",
        429: "rate_limit",
    }
    status = getattr(error, "status_code", 500)
    return by_status.get(status, "rejected" if 400 <= status < 500 else "server")
