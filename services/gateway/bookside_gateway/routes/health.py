"""The routes that say whether the gateway is alive, and whether it can answer."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Literal

import grpc
from fastapi import APIRouter
from typing_extensions import TypedDict

from bookside.rpc import context
from bookside.rpc.client import is_serving
from bookside_gateway.access.need import CodeNeed
from bookside_gateway.books.registry import Registry
from bookside_gateway.http import errors
from bookside_gateway.recording.delivery import Delivery
from bookside_gateway.turn.book import DESCRIBE_SECONDS, DOWN, Book

# Under the second that a Kubernetes probe waits by default.
CHECK_SECONDS = 0.8
STARTING = "The retriever is still starting. Try again shortly."


class Alive(TypedDict):
    status: Literal["ok"]


class Ready(TypedDict):
    """`down` names what the gateway is doing without. With `outbox`, turns are being lost."""

    status: Literal["ok", "degraded"]
    down: list[str]


def router(
    book: Book,
    registry: Registry,
    need: CodeNeed,
    retriever: grpc.aio.Channel,
    optional: Mapping[str, grpc.aio.Channel],
    delivery: Delivery,
    *,
    draining: Callable[[], bool],
) -> APIRouter:
    routes = APIRouter()
    # Asked only until it is so: later, one replica that restarts must not fail every gateway.
    has_started = False

    @routes.head("/healthz", include_in_schema=False)
    @routes.get("/healthz")
    async def healthz() -> Alive:
        """Succeeds while the process is alive."""
        return {"status": "ok"}

    @routes.head("/readyz", include_in_schema=False)
    @routes.get("/readyz", responses=errors.documented(503))
    async def readyz() -> Ready:
        """Succeeds while there is a book to search and the gateway is not stopping."""
        nonlocal has_started
        if draining():
            raise errors.unavailable(errors.STOPPING)
        checks = asyncio.gather(
            *(is_serving(name, channel, CHECK_SECONDS) for name, channel in optional.items())
        )
        has_book = (await book.describe()).passages or (
            not context.book.get() and await registry.all_settings(DESCRIBE_SECONDS)
        )
        if not has_book:
            raise errors.unavailable(DOWN)
        await need.check()
        if not (
            has_started := has_started or await is_serving("retriever", retriever, CHECK_SECONDS)
        ):
            raise errors.unavailable(STARTING)
        down = [name for name, up in zip(optional, await checks, strict=True) if not up]
        # The logger says that it is ready for a long while after its database has hung.
        if delivery.down and "logger" not in down:
            down.append("logger")
        if delivery.dropping:
            down.append("outbox")
        return {"status": "degraded" if down else "ok", "down": down}

    return routes
