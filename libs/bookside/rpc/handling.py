"""What happens round every RPC: a permit, context in, errors out as status codes, and metrics."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import Any

import grpc
from google.protobuf import descriptor_pool
from prometheus_client import Counter, Gauge, Histogram

from bookside import errors, logs, tracing
from bookside.books import book_named
from bookside.rpc import context, full_name
from bookside.rpc.status import status_of

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
REQUESTS = Counter("bookside_rpc_requests_total", "RPCs handled.", ["service", "method"])
ERRORS = Counter(
    "bookside_rpc_errors_total", "RPCs that failed, by gRPC status.", ["service", "method", "code"]
)
LATENCY = Histogram(
    "bookside_rpc_duration_seconds",
    "Time to handle an RPC.",
    ["service", "method"],
    buckets=BUCKETS,
)
IN_FLIGHT = Gauge("bookside_rpc_in_flight", "RPCs being handled now.", ["service"])
# These series exist from the start, or Prometheus's rate() would miss their first errors.
WATCHED_CODES = ("INTERNAL", "UNAVAILABLE", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED")
# The caller's clock starts first, so its cancellation can arrive just before the deadline here.
DEADLINE_SLACK_SECONDS = 0.02

Behaviour = Callable[[Any, Any], Awaitable[Any]]


def _why_cancelled() -> str:
    left = context.timeout_within(None)
    late = left is not None and left < DEADLINE_SLACK_SECONDS
    return "DEADLINE_EXCEEDED" if late else "CANCELLED"


def _writing(generator: Callable[[Any, Any], Any]) -> Behaviour:
    """Run a streaming handler so that it is closed, not left to the collector, on any exit."""

    async def write_all(request: Any, rpc: Any) -> None:
        async with aclosing(generator(request, rpc)) as replies:
            async for message in replies:
                try:
                    await rpc.write(message)
                except grpc.aio.InternalError:  # The caller left during the write.
                    raise asyncio.CancelledError from None

    return write_all


class Interceptor(grpc.aio.ServerInterceptor):
    """Wraps Bookside's methods. Health and reflection stay bare, so they answer under overload."""

    def __init__(self, service: str, *, limit: int, span: tracing.OpenSpan) -> None:
        self._service = service
        self._limit = limit
        self._span = span
        self._in_flight = 0
        self._handlers: dict[str, Any] = {}
        IN_FLIGHT.labels(service).set_function(lambda: self._in_flight)
        for method in descriptor_pool.Default().FindServiceByName(full_name(service)).methods:
            REQUESTS.labels(service, method.name)
            LATENCY.labels(service, method.name)
            for code in WATCHED_CODES:
                ERRORS.labels(service, method.name, code)

    @property
    def is_idle(self) -> bool:
        return not self._in_flight

    async def intercept_service(
        self, continuation: Callable[[Any], Awaitable[Any]], handler_call_details: Any
    ) -> Any:
        path = handler_call_details.method
        if path not in self._handlers:
            handler = await continuation(handler_call_details)
            if handler is None or not path.startswith("/bookside."):
                return handler
            self._handlers[path] = self.wrap(handler, path)
        return self._handlers[path]

    def wrap(self, handler: Any, path: str) -> Any:
        arity = "_".join(
            "stream" if streams else "unary"
            for streams in (handler.request_streaming, handler.response_streaming)
        )
        behaviour = getattr(handler, arity)
        if handler.response_streaming:
            behaviour = _writing(behaviour)
        return getattr(grpc, f"{arity}_rpc_method_handler")(
            self._handling(behaviour, path.removeprefix("/")),
            handler.request_deserializer,
            handler.response_serializer,
        )

    def _handling(self, behaviour: Behaviour, name: str) -> Behaviour:
        labels = self._service, name.rpartition("/")[2]
        requests, latency = REQUESTS.labels(*labels), LATENCY.labels(*labels)

        async def handle(request: Any, rpc: Any) -> Any:
            start = time.perf_counter()
            metadata = dict(rpc.invocation_metadata())
            logs.query_id.set(metadata.get(context.QUERY_ID_HEADER, ""))
            tracing.parent.set(metadata.get(tracing.HEADER, ""))
            context.limit_to(rpc.time_remaining())
            self._in_flight += 1
            try:
                if self._in_flight > self._limit:
                    raise errors.OverloadedError(f"the {self._service} is busy; try again shortly")
                context.book.set(book_named(metadata.get(context.BOOK_HEADER, "")))
                with self._span(name):
                    return await behaviour(request, rpc)
            except asyncio.CancelledError:
                ERRORS.labels(*labels, _why_cancelled()).inc()
                raise
            except grpc.aio.AbortError:
                ERRORS.labels(*labels, rpc.code().name).inc()
                raise
            except Exception as error:
                status = status_of(error)
            finally:
                self._in_flight -= 1
                requests.inc()
                latency.observe(time.perf_counter() - start)
            ERRORS.labels(*labels, status.code.name).inc()
            await rpc.abort(status.code, status.details, status.trailers)

        return handle
