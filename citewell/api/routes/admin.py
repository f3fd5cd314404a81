"""Routes for the audit log, usage and maintenance."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse

from citewell.admin.audit_log import ExportFormat
from citewell.api.bodies import Limit, RequestBody, Serial, sent
from citewell.api.dependencies import (
    AccessDep,
    AdminDep,
    AllServices,
    Caller,
    DocumentsDep,
    RunsDep,
)
from citewell.app.maintenance.doctor import examine
from citewell.core.audit import AuditSearch, NamedAuditEntry, Verification
from citewell.core.dates import to_date
from citewell.core.review import DoctorFinding
from citewell.core.runs import Run
from citewell.core.trace import ModelTrace
from citewell.core.usage import Limits, Usage
from citewell.ingest.maintenance import CompactWorkflow, ReindexWorkflow

# Routes for the audit log, and for the model traces whose reading it records.

router = APIRouter(prefix="/v1")

_MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv"}


@dataclass(frozen=True)
class AuditList:
    entries: list[NamedAuditEntry]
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
def list_audit(wanted: Wanted, admin: AdminDep, caller: Caller, cursor: Serial = 0, limit: Limit = 100) -> AuditList:
    """Newest first. `search` is part of a subject, its current name, a decision or a reason, or a request id."""
    found = admin.audit.latest(caller, wanted, cursor, limit + 1)
    return AuditList(found[:limit], str(found[limit - 1].id) if len(found) > limit else None)


@router.get(
    "/audit/export",
    response_class=StreamingResponse,
    responses={200: {"content": {kind: {} for kind in _MEDIA_TYPES.values()}}},
)
def export_audit(wanted: Wanted, admin: AdminDep, caller: Caller, format: ExportFormat = "jsonl") -> StreamingResponse:
    """Every entry that fits the same filters, oldest first."""
    headers = {"Content-Disposition": f'attachment; filename="audit.{format}"'}
    return StreamingResponse(admin.audit.export(caller, wanted, format), 200, headers, _MEDIA_TYPES[format])


@router.get("/audit/verify")
def verify_audit(admin: AdminDep, caller: Caller, head: str | None = None) -> Verification:
    """Checks every entry's hash and, given the `head` of an earlier check, that the log up to it is the same."""
    return admin.audit.verify(caller, head)


@router.get("/runs/{run_id}/model-traces")
def get_model_traces(run_id: str, access: AccessDep, caller: Caller) -> ModelTraceList:
    """For admins: what chat models were sent and said in a run, masked. Each reading is audited."""
    return ModelTraceList(access.model_traces.calls(caller, run_id))


# Routes for usage and limits.


class LimitFields(RequestBody):
    """One that is left out goes back to the server's setting."""

    requests_per_minute: int | None = None
    concurrent_runs: int | None = None
    storage_mb: float | None = None
    daily_tokens: int | None = None
    daily_dollars: float | None = None


class NewLimits(LimitFields):
    """`expected` has fields as you last read them. If one has changed since, nothing is saved."""

    expected: LimitFields | None = None


@router.get("/usage")
def get_usage(
    admin: AdminDep,
    caller: Caller,
    days: Annotated[int, Query(ge=1, le=366)] = 30,
    search: str = "",
    limit: Limit = 100,
) -> Usage:
    """The caller's own over the last days, or for an admin the tenant's, by day and by user."""
    return admin.usage.of(caller, days, search, limit)


@router.put("/users/{name}/limits")
def set_user_limits(name: str, body: NewLimits, access: AccessDep, caller: Caller) -> Limits:
    """Sets a user's limits, and gives those in effect."""
    return access.quotas.set(caller, name, Limits(**body.model_dump(exclude={"expected"})), sent(body.expected))


@router.put("/limits")
def set_tenant_limits(body: NewLimits, access: AccessDep, caller: Caller) -> Limits:
    """For the admin key: sets the limits of the tenant as a whole, and gives those in effect."""
    return access.quotas.set(caller, None, Limits(**body.model_dump(exclude={"expected"})), sent(body.expected))


# Routes that look after the installation.


@dataclass(frozen=True)
class FindingList:
    findings: list[DoctorFinding]


@router.post("/doctor")
def doctor(services: AllServices, caller: Caller) -> FindingList:
    """Checks the models, services, catalog, files and index, and names each fix."""
    return FindingList(examine(services, caller))


@router.post("/reindex", status_code=202)
def reindex(runs: RunsDep, documents: DocumentsDep, caller: Caller) -> Run:
    """Rebuilds what other models made, and then the index, while the old one serves."""
    return runs.get(caller, documents.maintenance.start(caller, ReindexWorkflow.kind))


@router.post("/compact", status_code=202)
def compact(runs: RunsDep, documents: DocumentsDep, caller: Caller) -> Run:
    """Removes the bytes of deleted documents from the index and the catalog's log."""
    return runs.get(caller, documents.maintenance.start(caller, CompactWorkflow.kind))
