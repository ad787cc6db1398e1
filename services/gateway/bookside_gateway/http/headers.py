"""The outermost middleware: one spelling of each path, security headers, and metrics."""

import base64
import hashlib
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bookside_gateway import metrics
from bookside_gateway.http.cors import API_PATHS
from bookside_gateway.limits.admission import QUEUED_PATHS

# A route that sets one of these itself, as the pages do, keeps its own.
DEFAULT_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    # Without the sandbox, a served page could read the address of an error at /admin#token=...
    (b"content-security-policy", b"default-src 'none'; frame-ancestors 'none'; sandbox"),
    (b"cache-control", b"no-store"),
]
METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}


def hash_source(inline: str) -> str:
    """What allows an inline script or style in a content security policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


def tidied(path: str) -> str:
    """A base URL joined to a route often leaves a slash too many."""
    bare = f"/{path.strip('/')}"
    return bare if bare.startswith(API_PATHS) else path


class ResponseHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()
        status = 499
        scope["path"] = tidied(scope["path"])

        async def with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = list(message.get("headers", ()))
                given = {name for name, _ in headers}
                message["headers"] = headers + [h for h in DEFAULT_HEADERS if h[0] not in given]
            await send(message)

        try:
            await self.app(scope, receive, with_headers)
        finally:
            # The route's pattern, because a path can hold a session id. No label names a book.
            path = scope["path"]
            route = path if path in QUEUED_PATHS else getattr(scope.get("route"), "path", "other")
            method = scope["method"] if scope["method"] in METHODS else "other"
            metrics.REQUESTS.labels(route, method, status).inc()
            metrics.LATENCY.labels(route).observe(time.perf_counter() - start)
