"""Who sent a request, and whether they are still there."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from fastapi.security.utils import get_authorization_scheme_param
from starlette.exceptions import HTTPException
from starlette.requests import Request


def address_of(request: Request) -> str:
    """The reader's address; behind a trusted proxy, the one that the proxy reports."""
    return request.client.host if request.client else ""


def bearer_of(request: Request) -> str:
    """What follows `Authorization: Bearer`, if anything does."""
    header = request.headers.get("authorization", "")
    # Starlette reads a header as Latin-1. A browser writes that, and a terminal UTF-8.
    with suppress(UnicodeDecodeError):
        header = header.encode("latin-1").decode()
    scheme, bearer = get_authorization_scheme_param(header)
    return bearer if scheme.lower() == "bearer" else ""


def wants_page(request: Request) -> bool:
    return request.method == "GET" and "text/html" in request.headers.get("accept", "")


@asynccontextmanager
async def while_connected(request: Request) -> AsyncIterator[None]:
    """Cancel the block when the client leaves. The request's body must have been read."""

    async def watch(scope: asyncio.Timeout) -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        scope.reschedule(0)

    try:
        async with asyncio.timeout(None) as scope:
            watching = asyncio.create_task(watch(scope))
            try:
                yield
            finally:
                watching.cancel()
    except TimeoutError:
        if not scope.expired():
            raise
        raise HTTPException(499, "The client left.") from None
