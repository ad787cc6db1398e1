"""OpenTelemetry traces. Without an endpoint nothing is imported and a span costs nothing.

No global tracer is set, so libraries that trace by themselves export nothing: their spans would
hold URLs, and a session's URL holds its id.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING

from bookside import logs
from bookside.settings import Settings

if TYPE_CHECKING:
    from opentelemetry.trace import Tracer

HEADER = "traceparent"
# An exporter retries until this ends, and a collector that is down must not hold up a stop.
EXPORT_SECONDS = 2

parent: ContextVar[str] = ContextVar("traceparent", default="")
"""The current span, as the W3C header that calls carry onward."""

OpenSpan = Callable[[str], AbstractContextManager[None]]

_NOTHING = nullcontext()


@contextmanager
def traced(service: str, settings: Settings) -> Iterator[OpenSpan]:
    """Export a service's spans while inside. Yields `span`, for use as `with span("turn"):`."""
    if settings.otlp_endpoint is None:
        yield lambda name: _NOTHING
        return

    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    url = f"{str(settings.otlp_endpoint).rstrip('/')}/v1/traces"
    provider = TracerProvider(resource=Resource.create({"service.name": f"bookside-{service}"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(url, timeout=EXPORT_SECONDS)))
    try:
        yield partial(_span, provider.get_tracer("bookside"))
    finally:
        provider.shutdown()


@contextmanager
def _span(tracer: "Tracer", name: str) -> Iterator[None]:
    from opentelemetry import trace
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    propagator = TraceContextTextMapPropagator()
    outer = parent.get()
    span = tracer.start_span(name, propagator.extract({HEADER: outer}), trace.SpanKind.SERVER)
    headers: dict[str, str] = {}
    propagator.inject(headers, trace.set_span_in_context(span))
    parent.set(headers.get(HEADER, outer))
    try:
        yield
    except Exception as error:
        # The type alone: a message can quote what a reader sent.
        span.set_status(trace.StatusCode.ERROR, type(error).__name__)
        raise
    finally:
        if query_id := logs.query_id.get():
            span.set_attribute("bookside.query_id", query_id)
        span.end()
        parent.set(outer)
