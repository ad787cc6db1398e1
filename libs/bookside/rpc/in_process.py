"""Calls to a server in the same process, without the socket.

gRPC's Python library has no in-process channel, and a call through its core costs more than most
handlers do. These calls keep what a caller can observe: the same handler in a task of its own,
copied messages, the size limit, the deadline, cancellation and status codes.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextvars import Context
from dataclasses import dataclass, field
from typing import Any, NoReturn

import grpc

from bookside.rpc.handling import Interceptor

# gRPC's default, so that what works in one process works in five.
MAX_MESSAGE_BYTES = 4 << 20
# How far a stream's handler may run ahead of its caller.
UNREAD_MESSAGES = 4

Metadata = Sequence[tuple[str, str]]

servers: dict[tuple[asyncio.AbstractEventLoop, str], "Server"] = {}
"""By the loop that runs each, and the address that it also listens on."""


def _error(code: grpc.StatusCode, details: str, trailers: Metadata = ()) -> grpc.aio.AioRpcError:
    return grpc.aio.AioRpcError(code, grpc.aio.Metadata(), grpc.aio.Metadata(*trailers), details)


def _copy(message: Any) -> Any:
    if len(data := message.SerializeToString()) > MAX_MESSAGE_BYTES:
        raise _error(grpc.StatusCode.RESOURCE_EXHAUSTED, "the message is larger than 4 MiB")
    return message.FromString(data)


@dataclass
class _Rpc:
    """What `Interceptor` needs of a call's context."""

    metadata: Metadata
    seconds: float | None
    write: Callable[[Any], Awaitable[None]] | None
    error: grpc.aio.AioRpcError = field(init=False)

    def invocation_metadata(self) -> Metadata:
        return self.metadata

    def time_remaining(self) -> float | None:
        return self.seconds

    def code(self) -> grpc.StatusCode:
        return self.error.code()

    async def abort(self, code: grpc.StatusCode, details: str, trailers: Metadata = ()) -> NoReturn:
        self.error = _error(code, details, trailers)
        raise grpc.aio.AbortError


class _Stream:
    def __init__(self, start: Callable[[Any], asyncio.Task[Any]]) -> None:
        self._messages: asyncio.Queue[Any] = asyncio.Queue()
        self._room = asyncio.Semaphore(UNREAD_MESSAGES)
        self._task = start(self._write)
        self._task.add_done_callback(lambda _: self._messages.put_nowait(grpc.aio.EOF))
        self.cancel = self._task.cancel

    async def _write(self, message: Any) -> None:
        await self._room.acquire()
        self._messages.put_nowait(_copy(message))

    async def read(self) -> Any:
        if (message := await self._messages.get()) is grpc.aio.EOF:
            self._messages.put_nowait(message)
            self._task.result()
        self._room.release()
        return message

    async def __aiter__(self) -> AsyncIterator[Any]:
        try:
            while (message := await self.read()) is not grpc.aio.EOF:
                yield message
        finally:
            self.cancel()


class Server:
    """Takes a servicer as gRPC's server does. It serves the methods whose request is no stream."""

    def __init__(self, interceptor: Interceptor) -> None:
        self._interceptor = interceptor
        self._running: set[asyncio.Task[Any]] = set()
        self._is_cutting_off = False
        self.methods: dict[str, Any] = {}

    def add_generic_rpc_handlers(self, _: object) -> None:
        """Generated code goes on to give the same handlers by name."""

    def add_registered_method_handlers(self, service: str, handlers: dict[str, Any]) -> None:
        for name, handler in handlers.items():
            if not handler.request_streaming:
                path = f"/{service}/{name}"
                self.methods[path] = self._interceptor.wrap(handler, path)

    def call(self, path: str, request: Any, seconds: float | None, metadata: Metadata) -> Any:
        handler = self.methods[path]

        def start(write: Any = None) -> asyncio.Task[Any]:
            running = self._run(handler, request, _Rpc(metadata, seconds, write))
            task = asyncio.create_task(running, context=Context())
            self._running.add(task)
            task.add_done_callback(self._ended)
            return task

        return _Stream(start) if handler.response_streaming else start()

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled():
            task.exception()  # A caller need not wait for its call, so asyncio must not log this.

    async def _run(self, handler: Any, request: Any, rpc: _Rpc) -> Any:
        try:
            async with asyncio.timeout(rpc.seconds):
                if rpc.write:
                    return await handler.unary_stream(_copy(request), rpc)
                return _copy(await handler.unary_unary(_copy(request), rpc))
        except grpc.aio.AbortError:
            raise rpc.error from None
        except TimeoutError:
            raise _error(grpc.StatusCode.DEADLINE_EXCEEDED, "Deadline Exceeded") from None
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if task and task.cancelling() and not self._is_cutting_off:
                raise
            raise _error(grpc.StatusCode.CANCELLED, "the server ended the call") from None

    async def stop(self, grace_seconds: float) -> None:
        try:
            if self._running:
                await asyncio.wait(self._running, timeout=grace_seconds)
        finally:
            self._is_cutting_off = True
            for task in self._running:
                task.cancel()
