"""A browser may keep what is served, but must ask each time whether it has changed."""

import hashlib

from starlette.requests import Request
from starlette.responses import Response

HEADERS = {"Cache-Control": "no-cache", "Content-Security-Policy": "frame-ancestors 'self'"}


def etag_of(content: bytes) -> str:
    return f'"{hashlib.sha256(content).hexdigest()[:16]}"'


def unless_cached(response: Response, request: Request) -> Response:
    tag = response.headers["etag"]
    if response.status_code == 200 and tag in request.headers.get("if-none-match", ""):
        # A 304's headers replace the stored ones, and the gateway's default policy forbids all.
        kept = ("etag", "cache-control", "content-security-policy")
        return Response(None, 304, {name: response.headers[name] for name in kept})
    return response
