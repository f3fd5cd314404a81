"""This process's Prometheus metrics. No label is a tenant, a user or anything that one of them typed."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)

RUNS = Gauge("citewell_runs", "Unfinished runs in the whole installation.", ("kind", "status"), registry=REGISTRY)
SERVICE_UP = Gauge("citewell_service_up", "Whether this process can use a service.", ("service",), registry=REGISTRY)


def _timer(name: str, meaning: str, *labels: str) -> Histogram:
    return Histogram(f"citewell_{name}_seconds", meaning, labels, registry=REGISTRY, buckets=_SECONDS)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(f"citewell_{name}", meaning, labels, registry=REGISTRY)


REQUEST = _timer("request", "From a request's arrival to its response's headers.", "route", "status")
FIRST_FEEDBACK = _timer("first_feedback", "From accepting a run to its first event after `queued`.", "kind")
FIRST_TOKEN = _timer("first_token", "From accepting a run to its first checked sentence.", "kind")
COMPLETION = _timer("completion", "From accepting a run to its end, waits for people included.", "kind", "status")
STAGE = _timer("stage", "One stage of a search or an answer.", "stage")
QUEUE_WAIT = _timer("queue_wait", "A wait for the reranker or a chat model.", "queue")
ANSWERS = _counter("answers", "Answers by status. `abstained` counts abstention.", "status")
DEGRADED = _counter("degraded", "Fallbacks in searches and answers.", "code")
REFUSALS = _counter("refusals", "Requests refused with 429 or 503.", "code")
MODEL_TOKENS = _counter("model_tokens", "Chat models' tokens.", "model", "direction")
MODEL_DOLLARS = _counter("model_dollars", "The cost of chat models with a known price.", "model")
