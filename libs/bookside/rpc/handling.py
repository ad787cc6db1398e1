"""What happens round every RPC: context in, errors out as status codes, and metrics."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from typing import Any

import grpc
from prometheus_client import Counter, Histogram

from bookside import errors, logs
from bookside.rpc import context

log = logging.getLogger(__name__)

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
REQUESTS = Counter("bookside_rpc_requests_total", "RPCs handled.", ["service", "method"])
ERRORS = Counter("bookside_rpc_errors_total", "RPCs that failed.", ["service", "method", "code"])
LATENCY = Histogram(
    "bookside_rpc_duration_seconds",
    "Time to handle an RPC.",
    ["service", "method"],
    buckets=BUCKETS,
)
CODES = {
    errors.InvalidInputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.UnavailableError: grpc.StatusCode.UNAVAILABLE,
    errors.OverloadedError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.BooksideError: grpc.StatusCode.FAILED_PRECONDITION,
}
# Details travel in a header, and one past gRPC's limit would change the status code.
MAX_DETAILS = 1500


def _status(error: Exception) -> tuple[grpc.StatusCode, str]:
    if isinstance(error, grpc.aio.AioRpcError):
        return error.code(), error.details() or ""
    for kind, code in CODES.items():
        if isinstance(error, kind):
            return code, str(error)
    log.error("unexpected error", exc_info=error)
    return grpc.StatusCode.INTERNAL, "unexpected error; see the service's log"


@asynccontextmanager
async def _handling(service: str, method: str, rpc: Any) -> AsyncIterator[None]:
    logs.query_id.set(dict(rpc.invocation_metadata()).get(context.QUERY_ID_HEADER, ""))
    context.limit_to(rpc.time_remaining())
    start = time.perf_counter()
    try:
        yield
    except asyncio.CancelledError:
        ERRORS.labels(service, method, "CANCELLED").inc()
        raise
    except Exception as error:
        code, details = _status(error)
        ERRORS.labels(service, method, code.name).inc()
        await rpc.abort(code, details[:MAX_DETAILS])
    finally:
        REQUESTS.labels(service, method).inc()
        LATENCY.labels(service, method).observe(time.perf_counter() - start)


class Interceptor(grpc.aio.ServerInterceptor):
    def __init__(self, service: str) -> None:
        self._service = service
        self._handlers: dict[str, Any] = {}

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        path = handler_call_details.method
        if path not in self._handlers:
            handler = await continuation(handler_call_details)
            if handler is None or not path.startswith("/bookside."):
                return handler
            self._handlers[path] = self._wrap(handler, path.rpartition("/")[2])
        return self._handlers[path]

    def _wrap(self, handler: Any, method: str) -> Any:
        arity = "_".join(
            "stream" if streams else "unary"
            for streams in (handler.request_streaming, handler.response_streaming)
        )
        behaviour = getattr(handler, arity)

        async def reply(request: Any, rpc: Any) -> Any:
            async with _handling(self._service, method, rpc):
                return await behaviour(request, rpc)

        async def stream(request: Any, rpc: Any) -> None:
            async with (
                _handling(self._service, method, rpc),
                aclosing(behaviour(request, rpc)) as replies,
            ):
                async for message in replies:
                    await rpc.write(message)

        return getattr(grpc, f"{arity}_rpc_method_handler")(
            stream if handler.response_streaming else reply,
            handler.request_deserializer,
            handler.response_serializer,
        )
