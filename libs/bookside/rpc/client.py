"""Channels whose calls carry the current deadline and `query_id`."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, cast

import grpc

from bookside import logs
from bookside.rpc import context
from bookside.settings import Settings

OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.max_reconnect_backoff_ms", 1000)]


class _ContextChannel:
    """What a stub needs of a channel. grpc.aio's interceptors would cost a task a call."""

    def __init__(self, channel: grpc.aio.Channel) -> None:
        self._channel = channel

    def __getattr__(self, arity: str) -> Callable[..., Any]:
        def bind(*args: Any, **kwargs: Any) -> Callable[..., Any]:
            method = getattr(self._channel, arity)(*args, **kwargs)

            def call(request: Any = None, *, timeout: float | None = None, **more: Any) -> Any:
                metadata = [(context.QUERY_ID_HEADER, logs.query_id.get())]
                timeout = context.timeout_within(timeout)
                return method(request, timeout=timeout, metadata=metadata, **more)

            return call

        return bind


@asynccontextmanager
async def connect(service: str, settings: Settings) -> AsyncIterator[grpc.aio.Channel]:
    """A channel for a stub of the named service. It connects at its first call."""
    async with grpc.aio.insecure_channel(settings.address_of(service), OPTIONS) as channel:
        yield cast(grpc.aio.Channel, _ContextChannel(channel))
