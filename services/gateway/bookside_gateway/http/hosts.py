"""Which names the gateway answers to.

Any site can point its own name at 127.0.0.1, and its pages then pass for the gateway's own (DNS
rebinding). `Host` gives them away, since no page can choose that header.
"""

import ipaddress
import logging
from collections.abc import Collection
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from bookside_gateway.http import errors

log = logging.getLogger(__name__)

# No site can own these.
LOCAL_NAMES = ("localhost", "*.localhost")
REFUSED = (
    "The gateway does not answer to this host name. If the name is yours, add it to "
    "BOOKSIDE_ALLOWED_HOSTS, or name the proxy in BOOKSIDE_TRUSTED_PROXIES."
)


def name_and_port(host: str) -> tuple[str, int]:
    """Of a `Host` header or a site's address. The name is "" if there is none to be read."""
    try:
        parts = urlsplit(host if "//" in host else f"//{host}")
        return (parts.hostname or "").encode("idna").decode().removesuffix("."), parts.port or 80
    except ValueError:
        return "", 0


@lru_cache(maxsize=100)
def _warn_once(name: str) -> None:
    log.warning("refused a request for %r; to allow it, add it to BOOKSIDE_ALLOWED_HOSTS", name)


class RequireKnownHost:
    """It must see the connection's own address, before `X-Forwarded-For` replaces that."""

    def __init__(self, app: ASGIApp, *, names: Collection[str], proxies: Collection[str]) -> None:
        self.app = app
        self._names = (*LOCAL_NAMES, *names)
        self._proxies = [ipaddress.ip_network(proxy) for proxy in proxies]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        # Every browser sends it.
        if host := Headers(scope=scope).get("host"):
            name, port = name_and_port(host)
            if not (self._is_known(name) or self._is_proxied(scope, port)):
                _warn_once(name[:200])
                app = errors.response_for(errors.refusal("host", 403, REFUSED))
        await app(scope, receive, send)

    def _is_known(self, name: str) -> bool:
        with suppress(ValueError):
            # An address is looked up nowhere, so it cannot be pointed elsewhere.
            return bool(ipaddress.ip_address(name))
        return any(fnmatchcase(name, known) for known in self._names)

    def _is_proxied(self, scope: Scope, port: int) -> bool:
        """A page in a browser on the proxy's machine has the proxy's address, and can send
        `X-Forwarded-For`. But its `Host` names the port that it called, which is the gateway's.
        """
        if port in (0, scope["server"][1]) or not scope["client"]:
            return False
        peer = ipaddress.ip_address(scope["client"][0])
        is_trusted = any(peer in network for network in self._proxies)
        return is_trusted and "x-forwarded-for" in Headers(scope=scope)
