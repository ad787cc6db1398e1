"""A gRPC server with standard health and reflection, and a graceful stop."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from bookside.errors import BooksideError
from bookside.rpc.handling import Interceptor
from bookside.settings import Settings

GRACE_SECONDS = 20
HEALTH_POLL_SECONDS = 0.5


@asynccontextmanager
async def serve(
    service: str,
    add_servicer: Callable[[grpc.aio.Server], None],
    listen: str,
    settings: Settings,
    *,
    ready: Callable[[], bool] = lambda: True,
) -> AsyncIterator[str]:
    """Serve on `listen` (`host:port` or `unix:path`), and yield the address that was bound.

    Health answers for "" while the process is alive, and for the service's full name while
    `ready()` is true. On leaving, running calls get time to finish.
    """
    name = f"bookside.v1.{service.title()}Service"
    server = grpc.aio.server(
        interceptors=[Interceptor(service)], options=[("grpc.so_reuseport", 0)]
    )
    add_servicer(server)
    checks = health.aio.HealthServicer()  # type: ignore[attr-defined]
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection([name, health.SERVICE_NAME], server)
    try:
        port = server.add_insecure_port(listen)
    except RuntimeError:
        raise BooksideError(
            f"the {service} cannot listen on {listen}; stop what uses it, or pass another --port"
        ) from None

    async def report_health() -> None:
        states = health_pb2.HealthCheckResponse
        while True:
            await checks.set(name, states.SERVING if ready() else states.NOT_SERVING)
            await asyncio.sleep(HEALTH_POLL_SECONDS)

    reporting = asyncio.create_task(report_health())
    await server.start()
    try:
        yield listen if listen.startswith("unix:") else f"{listen.rpartition(':')[0]}:{port}"
    finally:
        reporting.cancel()
        await checks.enter_graceful_shutdown()
        await server.stop(GRACE_SECONDS)
