"""Middleware that reads each body within limits, as JSON, and gives any exception a reply."""

import asyncio

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bookside_gateway.http import errors

# Room for a whole chapter as `selected_text`, which is cut rather than refused.
MAX_BODY_BYTES = 1024 * 1024
BODY_SECONDS = 10.0


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def noting_start(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            if scope["method"] == "POST":
                receive = _replaying(await _read_body(scope, receive), receive)
                # A bare fetch() sends text/plain, and curl -d a form's type.
                others = [header for header in scope["headers"] if header[0] != b"content-type"]
                scope["headers"] = [*others, (b"content-type", b"application/json")]
            await self.app(scope, receive, noting_start)
        except (Exception, asyncio.CancelledError) as error:
            if started:
                raise
            await errors.response_for(error)(scope, receive, send)


async def _read_body(scope: Scope, receive: Receive) -> bytes:
    declared = int(Headers(scope=scope).get("content-length", 0))
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            while max(declared, len(body)) <= MAX_BODY_BYTES:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise HTTPException(499, "The client left.")
                body += message.get("body", b"")
                if not message.get("more_body") and len(body) <= MAX_BODY_BYTES:
                    return bytes(body)
    except TimeoutError:
        detail = f"The body did not arrive within {BODY_SECONDS:g} seconds."
        raise errors.refusal("too_slow", 408, detail) from None
    raise errors.refusal("too_large", 413, f"The body is over {MAX_BODY_BYTES:,} bytes.")


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
