"""The routes that say whether the gateway is alive, and whether it can answer."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any, Literal

import grpc
from fastapi import APIRouter
from grpc_health.v1 import health_pb2, health_pb2_grpc
from typing_extensions import TypedDict

from bookside.rpc import full_name
from bookside_gateway.http import errors
from bookside_gateway.turn.book import DOWN, Book

# Under the second that a Kubernetes probe waits by default.
CHECK_SECONDS = 0.8


class Alive(TypedDict):
    status: Literal["ok"]


class Ready(TypedDict):
    """`down` names what the gateway is doing without. With `outbox`, turns are being lost."""

    status: Literal["ok", "degraded"]
    down: list[str]


def router(
    book: Book,
    optional: Mapping[str, grpc.aio.Channel],
    *,
    draining: Callable[[], bool],
    dropping: Callable[[], bool],
) -> APIRouter:
    routes = APIRouter()

    @routes.head("/healthz", include_in_schema=False)
    @routes.get("/healthz")
    async def healthz() -> Alive:
        """Succeeds while the process is alive."""
        return {"status": "ok"}

    @routes.head("/readyz", include_in_schema=False)
    @routes.get("/readyz", responses=errors.documented(503))
    async def readyz() -> Ready:
        """Succeeds while the book can be searched and the gateway is not stopping."""
        if draining():
            raise errors.unavailable(errors.STOPPING)
        checks = asyncio.gather(*(_serving(name, channel) for name, channel in optional.items()))
        if not (await book.describe()).passages:
            raise errors.unavailable(DOWN)
        down = [name for name, up in zip(optional, await checks, strict=True) if not up]
        if dropping():
            down.append("outbox")
        return {"status": "degraded" if down else "ok", "down": down}

    return routes


async def _serving(service: str, channel: grpc.aio.Channel) -> bool:
    request = health_pb2.HealthCheckRequest(service=full_name(service))
    stub: Any = health_pb2_grpc.HealthStub(channel)
    try:
        reply = await stub.Check(request, timeout=CHECK_SECONDS)
    except grpc.aio.AioRpcError:
        return False
    return bool(reply.status == health_pb2.HealthCheckResponse.SERVING)
