"""Routes for reports, their templates and their destinations. A report is made by a run."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Response

from citewell.api.bodies import RequestBody
from citewell.api.dependencies import (
    AgentDep,
    Caller,
    IdempotencyKey,
    ReportsDep,
    RunsDep,
)
from citewell.core.actions import Delivery, Destination, ReportSend
from citewell.core.errors import InvalidInput
from citewell.core.reports import Report, ReportContent, ReportFormat, Template, UnavailableReport
from citewell.core.runs import Run, RunSummary
from citewell.reports.rendering import MEDIA_TYPES
from citewell.reports.templates import starters

router = APIRouter(prefix="/v1")

_FILE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {kind: {} for kind in MEDIA_TYPES.values()}}},
}


class Sending(RequestBody):
    destination: str
    format: ReportFormat = "pdf"
    dry_run: bool = False


class Remaking(RequestBody):
    destination: str | None = None


class TemplatePreview(RequestBody):
    template: str | dict[str, Any]
    parameters: dict[str, str | int | float] = {}  # noqa: RUF012


class NewDestination(RequestBody):
    address: str
    audience: str
    status_url: str | None = None
    notices: bool = False


@dataclass(frozen=True, kw_only=True)
class ReportWithContent(Report):
    content: ReportContent
    sends: list[ReportSend]


@dataclass(frozen=True)
class ReportList:
    reports: list[Report]
    unavailable: list[UnavailableReport]
    unfinished: list[RunSummary]
    next_cursor: str | None = None


@dataclass(frozen=True)
class TemplateList:
    templates: dict[str, Template]
    starters: dict[str, Template]
    """Those that come with Citewell."""
    next_cursor: str | None = None


@dataclass(frozen=True)
class DestinationList:
    destinations: list[Destination]
    next_cursor: str | None = None


@router.get("/reports")
def list_reports(reports: ReportsDep, caller: Caller) -> ReportList:
    """The caller's own, the newest first. Those that have lost a source are `unavailable`.

    `unfinished` has the runs of those that are being made, have failed or were cancelled.
    """
    # In this order, a report that is finished meanwhile is read twice, and never missed.
    runs, made = reports.store.unfinished(caller), reports.store.listed(caller)
    finished = {each.run_id for each in made}
    return ReportList(made, reports.store.unavailable(caller), [run for run in runs if run.id not in finished])


@router.get("/reports/{report_id}")
def get_report(report_id: str, reports: ReportsDep, caller: Caller) -> ReportWithContent:
    """It is withheld once the caller cannot read all its sources."""
    row, content = reports.store.opened(caller, report_id)
    return ReportWithContent(**vars(row.report), content=content, sends=reports.store.sends(caller, report_id))


@router.get("/reports/{report_id}/file", **_FILE)
def download(report_id: str, reports: ReportsDep, caller: Caller, format: ReportFormat = "pdf") -> Response:
    """The report as a download, named by its title and day."""
    name, content = reports.store.download(caller, report_id, format)
    in_ascii = name.encode("ascii", "ignore").decode().strip()
    headers = {
        "Content-Disposition": f"attachment; filename=\"{in_ascii}\"; filename*=UTF-8''{quote(name)}",
        "Content-Security-Policy": "sandbox",
    }
    return Response(content, media_type=MEDIA_TYPES[format], headers=headers)


@router.get("/approvals/{approval_id}/file", **_FILE)
def download_attachment(approval_id: str, agent: AgentDep, reports: ReportsDep, caller: Caller) -> Response:
    """The file that approving would send, byte for byte."""
    report_id, format = agent.approvals.attachment(caller, approval_id)
    return download(report_id, reports, caller, format)


@router.delete("/reports/{report_id}")
def delete_report(report_id: str, reports: ReportsDep, caller: Caller) -> Report | UnavailableReport | RunSummary:
    """Removes it, or the record that is left of it. One that failed or was cancelled goes by its run's id."""
    return reports.store.delete(caller, report_id)


@router.post("/reports/{report_id}/remake", status_code=202)
def remake(
    report_id: str,
    body: Remaking,
    reports: ReportsDep,
    runs: RunsDep,
    caller: Caller,
    idempotency_key: IdempotencyKey = None,
) -> Run:
    """Starts a run that makes it again. For a `destination`, it reads only what that audience may read too."""
    run_id = reports.workflow.remake(caller, report_id, body.destination, idempotency_key)
    runs.dispatch(run_id)
    return runs.get(caller, run_id)


@router.get("/reports/{report_id}/delivery")
def preview_send(
    report_id: str, destination: str, agent: AgentDep, caller: Caller, format: ReportFormat = "pdf"
) -> Delivery:
    """The recipient, the message and the file's contents, if it were sent there. It is refused as a send would be."""
    return agent.sends.preview(caller, {"report_id": report_id, "destination": destination, "format": format})


@router.post("/reports/{report_id}/send", status_code=202)
def send(
    report_id: str,
    body: Sending,
    agent: AgentDep,
    runs: RunsDep,
    caller: Caller,
    idempotency_key: IdempotencyKey = None,
) -> Run:
    """Starts a run that sends it, after an admin's approval if the gate asks for one."""
    arguments = {"report_id": report_id, "destination": body.destination, "format": body.format}
    run_id = agent.sends.start(caller, arguments, dry_run=body.dry_run, idempotency_key=idempotency_key)
    runs.dispatch(run_id)
    return runs.get(caller, run_id)


@router.get("/templates")
def list_templates(reports: ReportsDep, caller: Caller) -> TemplateList:
    """Those that the caller may use, by name."""
    return TemplateList(reports.templates.listed(caller), starters())


@router.post("/templates/preview", status_code=202)
def preview_template(
    body: TemplatePreview, reports: ReportsDep, runs: RunsDep, caller: Caller, idempotency_key: IdempotencyKey = None
) -> Run:
    """Starts a run that tries a template out, saved or not. Its report is in no list, and is kept for an hour."""
    run_id = reports.previews.start(caller, body.template, body.parameters, idempotency_key)
    runs.dispatch(run_id)
    return runs.get(caller, run_id)


@router.put("/templates/{name}")
def put_template(name: str, body: dict[str, Any], reports: ReportsDep, caller: Caller) -> Template:
    """Saves the outline of a report, with its questions, queries and parameters. A member's is for them alone.

    `expected` may hold the fields as they were last read.
    """
    expected = body.pop("expected", None)
    if not isinstance(expected, dict | None):
        raise InvalidInput("`expected` is not an object.", "Give the template's fields as you last read them.")
    return reports.templates.put(caller, name, body, expected)


@router.delete("/templates/{name}")
def delete_template(name: str, reports: ReportsDep, caller: Caller) -> Template:
    """The reports that were made from it stay, and its schedules stop."""
    return reports.templates.remove(caller, name)


@router.get("/destinations")
def list_destinations(reports: ReportsDep, caller: Caller) -> DestinationList:
    """Where reports may be sent. Only admins see the addresses."""
    return DestinationList(reports.destinations.listed(caller))


@router.put("/destinations/{name}")
def put_destination(name: str, body: NewDestination, reports: ReportsDep, caller: Caller) -> Destination:
    """Allows sending there. A webhook's `secret` is shown only here."""
    return reports.destinations.put(caller, Destination(name=name, **dict(body)))


@router.delete("/destinations/{name}")
def delete_destination(name: str, reports: ReportsDep, caller: Caller) -> Destination:
    """For admins. Nothing can be sent there afterwards, and its schedules stop."""
    return reports.destinations.remove(caller, name)
