"""Middleware that reads each body before routing, within a size and a time, and as JSON."""

import asyncio
import re

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bookside_gateway.http import errors

# Room for a whole chapter as `selected_text`, which is cut rather than refused.
MAX_BODY_BYTES = 1024 * 1024
BODY_SECONDS = 10.0
UPLOAD_PATH = re.compile(r"(/b/[^/]+)?/api/(ingest$|admin/files/)")


def is_upload(scope: Scope) -> bool:
    """A book or a file. Its route checks the token, then reads the body within its own limits."""
    return bool(scope["method"] == "PUT" and UPLOAD_PATH.match(scope["path"]))


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._limited = RequestBodyLimitMiddleware(self._read_first, MAX_BODY_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_json = scope["method"] in ("POST", "PUT", "PATCH") and not is_upload(scope)
        await (self._limited if has_json else self.app)(scope, receive, send)

    async def _read_first(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = await _read(Request(scope, receive))
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        # A bare fetch() sends text/plain, and curl -d a form's type.
        MutableHeaders(scope=scope)["content-type"] = "application/json"
        await self.app(scope, replay, send)


async def _read(request: Request) -> bytes:
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return await request.body()
    except ClientDisconnect:
        raise HTTPException(499, "The client left.") from None
    except TimeoutError:
        detail = f"The body did not arrive within {BODY_SECONDS:g} seconds."
        raise errors.refusal("too_slow", 408, detail) from None
    except HTTPException:
        # Left alone, Starlette's limit would reply in plain text.
        detail = f"The body is over {MAX_BODY_BYTES:,} bytes."
        raise errors.refusal("too_large", 413, detail) from None
