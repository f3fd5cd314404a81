"""OpenTelemetry spans. They cost next to nothing until a provider is set, and hold ids and codes, never text."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from citewell.core.request_context import origin

Carrier = Mapping[str, str]
"""A W3C `traceparent`, by which a span in another process or a later week joins the same trace."""

_TRACER = trace.get_tracer("citewell")
_W3C = TraceContextTextMapPropagator()


@contextmanager
def span(name: str, parent: Carrier | None = None, **attributes: str | float) -> Iterator[trace.Span]:
    with _TRACER.start_as_current_span(
        name, _context(parent), attributes=_named(attributes), record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield current
        except Exception as error:
            current.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise


def waited(name: str, since: datetime, parent: Carrier, **attributes: str | float) -> None:
    """A span that ends now, for a wait that no thread sat through."""
    start = int(since.timestamp() * 1e9)
    _TRACER.start_span(name, _context(parent), attributes=_named(attributes), start_time=start).end()


def carrier() -> dict[str, str]:
    found: dict[str, str] = {}
    _W3C.inject(found)
    return found


def export_to(url: str, role: str) -> Callable[[], None]:
    """Sends this process's spans to an OTLP collector over HTTP. Gives what sends the last of them."""
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(resource=Resource.create({"service.name": "citewell", "citewell.role": role}))
    endpoint = url.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint)))
    trace.set_tracer_provider(provider)
    return provider.shutdown


def _context(parent: Carrier | None) -> Context | None:
    """A carrier with no `traceparent` starts a trace. Without a carrier, the span is the current one's child."""
    return None if parent is None else _W3C.extract(parent, Context())


def _named(attributes: Mapping[str, str | float]) -> dict[str, str | float]:
    ids = {name: value for name in ("request_id", "tenant", "run_id") if (value := getattr(origin(), name))}
    return {f"citewell.{name}": value for name, value in (ids | dict(attributes)).items()}
