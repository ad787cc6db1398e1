"""The `/mcp` route. The SDK takes a second and 20 MB to load, so it loads at the first request."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

from starlette.types import ASGIApp, Receive, Scope, Send

from bookside_gateway.turn.tutor import Tutor


class _Endpoint:
    def __init__(self) -> None:
        self.wanted = asyncio.Event()
        self.app: asyncio.Future[ASGIApp] = asyncio.Future()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.wanted.set()
        app = await asyncio.shield(self.app)
        await app(scope, receive, send)


@asynccontextmanager
async def open_mcp(tutor: Tutor) -> AsyncIterator[ASGIApp]:
    endpoint = _Endpoint()

    async def run() -> None:
        """The SDK's task group must be entered and left in one task, which outlives requests."""
        await endpoint.wanted.wait()
        try:
            tools = await asyncio.to_thread(import_module, "bookside_gateway.mcp.tools")
            manager = tools.session_manager(tutor)
        except Exception as error:
            endpoint.app.set_exception(error)
            return
        async with manager.run():
            endpoint.app.set_result(manager.handle_request)
            await asyncio.Future()

    running = asyncio.create_task(run())
    try:
        yield endpoint
    finally:
        running.cancel()
        await asyncio.wait([running])
