"""Routes for the audit log, and for the model traces whose reading it records."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.responses import StreamingResponse

from citewell.api.bodies import Limit, Serial
from citewell.api.guard import App, Caller
from citewell.core.audit import AuditEntry, AuditSearch, Verification
from citewell.core.dates import to_date
from citewell.core.trace import ModelTrace
from citewell.governance.audit_log import ExportFormat

router = APIRouter(prefix="/v1")

_MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv"}


@dataclass(frozen=True)
class AuditList:
    entries: list[AuditEntry]
    next_cursor: str | None


@dataclass(frozen=True)
class ModelTraceList:
    calls: list[ModelTrace]


async def _wanted(
    run_id: str | None = None,
    actor: str | None = None,
    action: str | None = None,
    search: str = "",
    since: str | None = None,
    until: str | None = None,
) -> AuditSearch:
    days = {"since": to_date(since, "since"), "until": to_date(until, "until")}
    return AuditSearch(run_id=run_id, actor=actor, action=action, search=search, **days)


Wanted = Annotated[AuditSearch, Depends(_wanted)]


@router.get("/audit")
def list_audit(wanted: Wanted, app: App, caller: Caller, cursor: Serial = 0, limit: Limit = 100) -> AuditList:
    """Newest first. `search` is part of a subject, decision or reason, or a whole request id or document's key."""
    found = app.audit.latest(caller, wanted, cursor, limit + 1)
    return AuditList(found[:limit], str(found[limit - 1].id) if len(found) > limit else None)


@router.get(
    "/audit/export",
    response_class=StreamingResponse,
    responses={200: {"content": {kind: {} for kind in _MEDIA_TYPES.values()}}},
)
def export_audit(wanted: Wanted, app: App, caller: Caller, format: ExportFormat = "jsonl") -> StreamingResponse:
    """Every entry that fits the same filters, oldest first."""
    headers = {"Content-Disposition": f'attachment; filename="audit.{format}"'}
    return StreamingResponse(app.audit.export(caller, wanted, format), 200, headers, _MEDIA_TYPES[format])


@router.get("/audit/verify")
def verify_audit(app: App, caller: Caller, head: str | None = None) -> Verification:
    """Checks every entry's hash and, given the `head` of an earlier check, that the log up to it is the same."""
    return app.audit.verify(caller, head)


@router.get("/runs/{run_id}/model-traces")
def get_model_traces(run_id: str, app: App, caller: Caller) -> ModelTraceList:
    """For admins: what chat models were sent and said in a run, masked. Each reading is audited."""
    return ModelTraceList(app.model_traces.calls(caller, run_id))
