"""Which sites may call from a browser."""

import logging
import re
from collections.abc import Awaitable, Callable, Collection
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from bookside.rpc import context
from bookside_gateway.books.per_book import book_settings
from bookside_gateway.http import errors
from bookside_gateway.turn.book import DOWN

log = logging.getLogger(__name__)

LOCALHOST = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
API_PATHS = ("/api/", "/mcp")
CONSOLE_PATHS = re.compile(r"/admin|/admin/preview|/api/admin/.*")
PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> str:
    """The site's origin as a browser would send it, or "" if `url` is not a site's address."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode()
        port = parts.port
    except ValueError:
        return ""
    if parts.scheme not in PORTS or not host or "*" in host:
        return ""
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, PORTS[parts.scheme]) else f":{port}")


@lru_cache(maxsize=100)
def _warn_once(origin: str) -> None:
    log.warning("refused a page on %r; to allow it, add it to BOOKSIDE_ALLOWED_ORIGINS", origin)


class Cors:
    """Gives allowed sites CORS headers, and refuses the API to the rest.

    Leaving out the headers would not do: a text/plain POST has no preflight, so any page could
    spend the book's tokens without reading the reply.
    """

    def __init__(
        self,
        app: ASGIApp,
        *,
        listed: Collection[str] | None,
        site_url: Callable[[], Awaitable[str | None]],
        sandboxed_console: bool,
    ) -> None:
        self.app = app
        self._sandboxed_console = sandboxed_console
        self._listed = listed
        self._site_url = site_url
        self._with_cors = CORSMiddleware(
            app,
            allow_origin_regex=".*",
            allow_methods=["GET", "POST", "PUT", "PATCH", "DELETE"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=["Retry-After", "Content-Disposition"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        origin = headers.get("origin")
        app = self.app
        if origin == "null" and self._sandboxed_console and CONSOLE_PATHS.fullmatch(scope["path"]):
            # Any page can have this origin, but gets nothing there without the admin token.
            app = self._with_cors
        elif origin is not None and not _is_own_page(origin, headers):
            guarded = scope["path"].startswith(API_PATHS)
            try:
                if await self._allows(origin):
                    app = self._with_cors
                elif guarded:
                    _warn_once(origin[:200])
                    detail = "This site is not in the gateway's BOOKSIDE_ALLOWED_ORIGINS."
                    if context.book.get():
                        detail = "This site is not among the book's allowed sites, in its console."
                    raise errors.refusal("origin", 403, detail)
            except Exception as error:
                if guarded:
                    app = errors.response_for(error)
        await app(scope, receive, send)

    async def _allows(self, origin: str) -> bool:
        if origin in book_settings.get().allowed_sites.split():
            return True
        if self._listed is not None:
            return origin in self._listed or "*" in self._listed
        if LOCALHOST.fullmatch(origin):
            return True
        if (site_url := await self._site_url()) is None:
            raise errors.unavailable(DOWN)
        return bool(origin) and origin == origin_of(site_url)


def _is_own_page(origin: str, headers: Headers) -> bool:
    # A proxy may rewrite Host, but passes on the browser's own verdict.
    if verdict := headers.get("sec-fetch-site"):
        return verdict == "same-origin"
    return origin.partition("://")[2] in (headers.get("host"), headers.get("x-forwarded-host"))
