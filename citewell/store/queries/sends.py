"""The attempts to send a report. Until it is tried, a send is only a run or an approval, and not yet an operation."""

from collections.abc import Collection
from typing import Any, get_args

import sqlalchemy as sa

from citewell.core.actions import SEND, SEND_REPORT, OperationState, ReportSend, SendState
from citewell.core.records import load
from citewell.core.reports import Report
from citewell.store.queries.approvals import OperationRows
from citewell.store.queries.base import Rows, now, utc
from citewell.store.schema.agent import approvals
from citewell.store.schema.runs import runs

_SEND_RUNS = sa.select(*runs.c["id", "status", "input", "result", "error", "created_at"]).where(runs.c.kind == SEND)
_BY_STATUS: dict[str, SendState] = {
    "queued": "started",
    "running": "started",
    "waiting": "waiting",
    "cancelled": "cancelled",
}


class SendRows(Rows):
    def of_reports(self, tenant: str, reports: Collection[Report]) -> list[ReportSend]:
        """The oldest first."""
        ids = [each.id for each in reports]
        if not ids:
            return []
        found = [ReportSend(**vars(each)) for each in OperationRows(self._db).sends_of(tenant, *ids)]
        asked = sa.select(approvals.c.id, approvals.c.run_id, approvals.c.data).where(
            approvals.c.status == "pending",
            approvals.c.data["tool"].as_string() == SEND_REPORT,
            approvals.c.data[("arguments", "report_id")].as_string().in_(ids),
        )
        for row in self._db.execute(asked):
            known = {"id": row.id, "run_id": row.run_id, "approval_id": row.id, "state": "waiting"}
            found.append(load(ReportSend, row.data | known | {"created_at": row.data.get("created_at") or now()}))
        # A send's run comes after its report's, which spares reading the older runs.
        first = sa.select(sa.func.min(runs.c.sequence)).where(runs.c.id.in_([each.run_id for each in reports]))
        later = _SEND_RUNS.where(runs.c.sequence > (self._db.scalar(first) or 0), runs.c.tenant == tenant)
        listed = {each.run_id for each in found}
        for row in self._db.execute(later.where(runs.c.input[("arguments", "report_id")].as_string().in_(ids))):
            found += [_untried(row)] * (row.id not in listed and not row.input["dry_run"])
        return sorted(found, key=lambda each: each.created_at)

    def of_run(self, run_id: str) -> ReportSend | None:
        """For a run that only sends."""
        for operation in OperationRows(self._db).of_run(run_id, get_args(OperationState)):
            return ReportSend(**vars(operation))
        row = self._db.execute(_SEND_RUNS.where(runs.c.id == run_id)).first()
        return _untried(row) if row else None


def _untried(run: sa.Row[*tuple[Any, ...]]) -> ReportSend:
    said = run.result or run.error or {}
    return ReportSend(
        id=run.id,
        run_id=run.id,
        tool=SEND_REPORT,
        arguments=run.input["arguments"],
        state=_BY_STATUS.get(run.status, "denied" if said.get("status") == "denied" else "failed"),
        detail=said.get("detail", ""),
        created_at=utc(run.created_at),
    )
