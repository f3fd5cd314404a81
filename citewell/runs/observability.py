"""What operators are told of a run's life: its spans, its times and its lines in the log."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from citewell.core import metrics, telemetry
from citewell.core.log import log
from citewell.core.request_context import origin, working_for
from citewell.core.runs import Json
from citewell.store.queries.base import now
from citewell.store.queries.runs import RunRow


def cause() -> Json:
    """What a new run keeps of the request, or of the run, that causes it."""
    return {"request_id": origin().request_id} | telemetry.carrier()


@contextmanager
def on_behalf_of(run: RunRow) -> Iterator[None]:
    request_id = (run.origin or {}).get("request_id")
    with working_for(request_id=request_id, tenant=run.tenant, owner=run.owner, run_id=run.id):
        yield


@contextmanager
def stepping(run: RunRow) -> Iterator[None]:
    with on_behalf_of(run), telemetry.span(f"step {run.kind}", run.origin):
        yield


def wait_ended(run: RunRow) -> None:
    """For a run that was queued, or was waiting for a person."""
    with on_behalf_of(run):
        telemetry.waited(f"{run.status} {run.kind}", run.since, run.origin or {})
    if run.status == "queued" and run.since == run.created_at:
        metrics.FIRST_FEEDBACK.labels(run.kind).observe(_since(run.created_at))


def first_sentence(run: RunRow) -> None:
    metrics.FIRST_TOKEN.labels(run.kind).observe(_since(run.created_at))


def ended(run: RunRow) -> None:
    seconds = _since(run.created_at)
    metrics.COMPLETION.labels(run.kind, run.status).observe(seconds)
    with on_behalf_of(run):
        code = run.error["code"] if run.error else None
        log.info("A run ended", kind=run.kind, status=run.status, code=code, seconds=round(seconds, 3))


def _since(moment: datetime) -> float:
    return (now() - moment).total_seconds()
