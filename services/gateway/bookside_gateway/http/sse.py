"""A reply of server-sent events."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi.sse import format_sse_event
from pydantic_core import to_json
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from bookside_gateway.http import errors

# Proxies commonly cut a connection after 60 idle seconds.
KEEP_ALIVE_SECONDS = 15.0
HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache, no-store, no-transform"),
    (b"x-accel-buffering", b"no"),
]


class EventStream(Response):
    """Runs `produce`, which sends events and returns the data of the last one, `done`.

    The 200 waits for `open`, so what fails before that keeps its own status. What fails after
    it is an `error` event. FastAPI's own stream sends the 200 before its generator starts.
    """

    media_type = "text/event-stream"

    def __init__(self, produce: Callable[["EventStream"], Awaitable[Any]]) -> None:
        super().__init__()
        self._produce = produce
        self._keeping_alive: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._send = send
        try:
            last = _frame("done", await self._produce(self))
            await self.open()
        except (Exception, asyncio.CancelledError) as error:
            if not self._keeping_alive:
                raise
            cause = errors.explain(error)
            last = _frame("error", errors.failure(cause.status_code, cause.detail))
        finally:
            if self._keeping_alive:
                self._keeping_alive.cancel()
        await send({"type": "http.response.body", "body": last})

    async def open(self) -> None:
        if not self._keeping_alive:
            self._keeping_alive = asyncio.create_task(self._keep_alive())
            await self._send({"type": "http.response.start", "status": 200, "headers": [*HEADERS]})

    async def event(self, name: str, data: Any) -> None:
        await self.open()
        await self._write(_frame(name, data))

    async def _keep_alive(self) -> None:
        while True:
            await asyncio.sleep(KEEP_ALIVE_SECONDS)
            await self._write(format_sse_event(comment="keep-alive"))

    async def _write(self, chunk: bytes) -> None:
        await self._send({"type": "http.response.body", "body": chunk, "more_body": True})


def _frame(name: str, data: Any) -> bytes:
    # ASCII, because some clients also end a line at U+2028 or U+0085.
    return format_sse_event(event=name, data_str=to_json(data, ensure_ascii=True).decode())
