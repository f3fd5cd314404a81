"""Routes for the charts of answers and reports, as pictures."""

from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Response

from citewell.api.dependencies import (
    Caller,
    ReportsDep,
    RunsDep,
)
from citewell.core.errors import NotFound
from citewell.core.records import load
from citewell.core.results import Chart
from citewell.reports.rendering import chart_png

router = APIRouter(prefix="/v1")

PNG: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"image/png": {}}}}}


@router.get("/runs/{run_id}/charts/{number}.png", **PNG)
def get_answers_chart(run_id: str, number: int, runs: RunsDep, caller: Caller) -> Response:
    """Charts count from 1."""
    return _drawn(load(list[Chart], (runs.get(caller, run_id).result or {}).get("charts", [])), number)


@router.get("/reports/{report_id}/charts/{number}.png", **PNG)
def get_reports_chart(report_id: str, number: int, reports: ReportsDep, caller: Caller) -> Response:
    """Charts count from 1, through all the sections."""
    sections = reports.store.opened(caller, report_id)[1].sections
    return _drawn([chart for section in sections for chart in section.charts], number)


def _drawn(charts: Sequence[Chart], number: int) -> Response:
    if not 1 <= number <= len(charts):
        raise NotFound("There is no such chart.", "Charts count from 1.")
    return Response(chart_png(charts[number - 1]), media_type="image/png")
