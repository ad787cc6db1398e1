"""Channels whose calls carry the current book, deadline, `query_id` and trace."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, cast

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from bookside import logs, tracing
from bookside.rpc import context, full_name, in_process, replicas
from bookside.settings import Settings

# A unix socket is private to its owner and has one server behind it: no TLS, nothing to retry.
UNIX_OPTIONS = [
    ("grpc.enable_retries", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
]


class _ContextChannel:
    """What a stub needs of a channel. grpc.aio's interceptors would cost a task a call."""

    def __init__(self, current: Callable[[], grpc.aio.Channel], socket: str = "") -> None:
        self._current = current
        self._local = asyncio.get_running_loop(), socket

    def __getattr__(self, arity: str) -> Callable[..., Any]:
        def bind(path: str, **kwargs: Any) -> Callable[..., Any]:
            channel = self._current()
            method = getattr(channel, arity)(path, **kwargs)

            def call(request: Any = None, *, timeout: float | None = None, **more: Any) -> Any:
                nonlocal channel, method
                if channel is not self._current():
                    channel = self._current()
                    method = getattr(channel, arity)(path, **kwargs)
                metadata = [(context.QUERY_ID_HEADER, logs.query_id.get())]
                if book := context.book.get():
                    metadata.append((context.BOOK_HEADER, book))
                if parent := tracing.parent.get():
                    metadata.append((tracing.HEADER, parent))
                timeout = context.timeout_within(timeout)
                if (server := in_process.servers.get(self._local)) and path in server.methods:
                    return server.call(path, request, timeout, metadata)
                return method(request, timeout=timeout, metadata=metadata, **more)

            return call

        return bind


@asynccontextmanager
async def connect(service: str, settings: Settings) -> AsyncIterator[grpc.aio.Channel]:
    """A channel for a stub of the named service. It connects at its first call."""
    address = settings.address_of(service)
    if address.startswith("unix:"):
        async with grpc.aio.insecure_channel(address, UNIX_OPTIONS) as channel:
            yield cast(grpc.aio.Channel, _ContextChannel(lambda: channel, address))
    else:
        async with replicas.balanced(service, settings) as current:
            yield cast(grpc.aio.Channel, _ContextChannel(current))


async def is_serving(service: str, channel: grpc.aio.Channel, seconds: float) -> bool:
    """Whether the service says, within that time, that it is ready."""
    request = health_pb2.HealthCheckRequest(service=full_name(service))
    stub: Any = health_pb2_grpc.HealthStub(channel)
    try:
        reply = await stub.Check(request, timeout=seconds)
    except grpc.aio.AioRpcError:
        return False
    return bool(reply.status == health_pb2.HealthCheckResponse.SERVING)
