"""A gRPC server with standard health and reflection, and a graceful stop."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, cast

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from bookside import metrics, tracing
from bookside.errors import BooksideError
from bookside.rpc import full_name, in_process, served_by, tls
from bookside.rpc.handling import Interceptor
from bookside.settings import Settings

# How long running calls may take to finish at a stop. The manifests' grace periods are above it.
GRACE_SECONDS = 60
# Time for the last replies to leave, once no call is running.
IDLE_SECONDS = 2
HEALTH_POLL_SECONDS = 0.5
OPTIONS = [
    # Otherwise two servers share one port without a word.
    ("grpc.so_reuseport", 0),
    # Allow the pings by which clients notice a lost replica.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 1000),
]


class _Health(health.aio.HealthServicer):
    """A check sees the present state, and a watcher each change within a poll."""

    def __init__(self, name: str, ready: Callable[[], bool]) -> None:
        super().__init__()
        self._name, self._ready = name, ready

    async def report(self) -> None:
        states = health_pb2.HealthCheckResponse
        await self.set(self._name, states.SERVING if self._ready() else states.NOT_SERVING)

    async def Check(self, request: Any, context: Any) -> Any:
        await self.report()
        return await super().Check(request, context)


def _bind(server: grpc.aio.Server, service: str, listen: str, settings: Settings) -> str:
    private = listen.startswith("unix:")
    credentials = None if private else tls.for_server(settings)
    try:
        if credentials is None:
            port = server.add_insecure_port(listen)
        else:
            port = server.add_secure_port(listen, credentials)
    except RuntimeError:
        raise BooksideError(
            f"the {service} cannot listen on {listen}; stop what uses it, or pass another --port"
        ) from None
    return listen if private else f"{listen.rpartition(':')[0]}:{port}"


async def _stop(server: grpc.aio.Server, interceptor: Interceptor) -> None:
    """gRPC can accept a call as it stops and never hand it over. Once ended, it is retried."""
    stopping = asyncio.create_task(server.stop(GRACE_SECONDS))
    while not stopping.done():
        was_idle = interceptor.is_idle
        await asyncio.wait([stopping], timeout=IDLE_SECONDS)
        if was_idle and interceptor.is_idle and not stopping.done():
            await server.stop(0)
    await stopping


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
    `ready()` is true. On leaving, new calls go elsewhere and running calls get time to finish.
    """
    checks = _Health(full_name(service), ready)

    async def keep_reporting() -> None:
        while True:
            await asyncio.sleep(HEALTH_POLL_SECONDS)
            await checks.report()

    with tracing.traced(service, settings) as span:
        interceptor = Interceptor(service, limit=settings.max_concurrent_rpcs, span=span)
        server = grpc.aio.server(interceptors=[interceptor], options=OPTIONS)
        add_servicer(server)
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        listed = [*map(full_name, served_by(service)), health.SERVICE_NAME]
        reflection.enable_server_reflection(listed, server)
        address = _bind(server, service, listen, settings)
        await checks.report()
        await server.start()
        local, key = in_process.Server(interceptor), (asyncio.get_running_loop(), address)
        add_servicer(cast(grpc.aio.Server, local))
        in_process.servers[key] = local
        reporting = asyncio.create_task(keep_reporting())
        metrics.readiness.append(ready)
        try:
            yield address
        finally:
            metrics.readiness.remove(ready)
            reporting.cancel()
            del in_process.servers[key]
            await checks.enter_graceful_shutdown()
            await asyncio.gather(local.stop(GRACE_SECONDS), _stop(server, interceptor))
