"""Routes that look after the installation."""

from dataclasses import dataclass

from fastapi import APIRouter

from citewell.api.guard import App, Caller
from citewell.core.findings import Finding
from citewell.core.runs import Run
from citewell.ingest.indexing.upkeep import CompactWorkflow, ReindexWorkflow
from citewell.operating.doctor import examine

router = APIRouter(prefix="/v1")


@dataclass(frozen=True)
class FindingList:
    findings: list[Finding]


@router.post("/doctor")
def doctor(app: App, caller: Caller) -> FindingList:
    """Checks the models, services, catalog, files and index, and names each fix."""
    return FindingList(examine(app, caller))


@router.post("/reindex", status_code=202)
def reindex(app: App, caller: Caller) -> Run:
    """Rebuilds what other models made, and then the index, while the old one serves."""
    return app.runs.get(caller, app.upkeep.start(caller, ReindexWorkflow.kind))


@router.post("/compact", status_code=202)
def compact(app: App, caller: Caller) -> Run:
    """Removes the bytes of deleted documents from the index and the catalog's log."""
    return app.runs.get(caller, app.upkeep.start(caller, CompactWorkflow.kind))
