"""Routes that look after the index."""

from fastapi import APIRouter

from citewell.api.guard import App, Caller
from citewell.core.runs import Run
from citewell.ingest.upkeep import CompactWorkflow, ReindexWorkflow

router = APIRouter(prefix="/v1")


@router.post("/reindex", status_code=202)
def reindex(app: App, caller: Caller) -> Run:
    """Rebuilds what other models made, and then the index, while the old one serves."""
    return app.runs.get(caller, app.upkeep.start(caller, ReindexWorkflow.kind))


@router.post("/compact", status_code=202)
def compact(app: App, caller: Caller) -> Run:
    """Removes the bytes of deleted documents from the index and the catalog's log."""
    return app.runs.get(caller, app.upkeep.start(caller, CompactWorkflow.kind))
