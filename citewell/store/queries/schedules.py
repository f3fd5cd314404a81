"""Schedules of reports, and the times that each has run."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from citewell.core.records import dump, load
from citewell.core.runs import ACTIVE, Json, RunStatus
from citewell.core.schedules import ScheduleFields, StopReason
from citewell.store.queries.base import Rows, in_utc
from citewell.store.schema.accounts import users
from citewell.store.schema.agent import destinations, reports
from citewell.store.schema.runs import runs
from citewell.store.schema.schedules import scheduled_runs, schedules

_IS_RUNNING = schedules.c.stopped.is_(None)
_HAS_DISABLED_OWNER = sa.exists().where(
    users.c.tenant == schedules.c.tenant, "user:" + users.c.folded_name == schedules.c.owner, users.c.disabled
)
_HAS_DESTINATION = sa.exists().where(
    destinations.c.tenant == schedules.c.tenant, destinations.c.name == schedules.c.destination
)


@dataclass(frozen=True, kw_only=True)
class ScheduleRow:
    id: str
    tenant: str
    owner: str
    principal: Json
    chosen: ScheduleFields
    next_at: datetime | None
    stopped: StopReason | None
    created_at: datetime


@dataclass(frozen=True, kw_only=True)
class ScheduledRunRow:
    due_at: datetime
    missed: int
    run_id: str
    send_run_id: str
    started_at: datetime
    status: RunStatus
    """Of the run that makes the report."""
    error: Json | None
    report_id: str | None


class ScheduleRows(Rows):
    def put(self, row: ScheduleRow) -> None:
        values = {name: value for name, value in vars(row).items() if name != "chosen"} | dump(row.chosen)
        if not self._db.execute(schedules.update().where(schedules.c.id == row.id).values(values)).rowcount:
            self._insert(schedules, **values)

    def get(self, schedule_id: str) -> ScheduleRow | None:
        return next(iter(self._all(schedules.c.id == schedule_id)), None)

    def of(self, tenant: str, owner: str | None) -> list[ScheduleRow]:
        """The newest first. With no owner, everyone's."""
        return self._all((schedules.c.tenant == tenant) & (schedules.c.owner == owner if owner else sa.true()))

    def delete(self, schedule_id: str) -> None:
        self._db.execute(schedules.delete().where(schedules.c.id == schedule_id))

    def due(self, moment: datetime, limit: int) -> list[str]:
        """The ids of those whose time has come, the longest overdue first, unless their last report is under way."""
        is_busy = sa.exists().where(
            scheduled_runs.c.schedule_id == schedules.c.id,
            runs.c.id == scheduled_runs.c.run_id,
            runs.c.status.in_(ACTIVE),
        )
        query = sa.select(schedules.c.id).where(schedules.c.next_at <= moment, _IS_RUNNING, ~is_busy)
        return list(self._db.scalars(query.order_by(schedules.c.next_at).limit(limit)))

    def stopping(self) -> list[str]:
        """The ids of those that have to stop, and have not said so yet."""
        has_cause = ~_IS_RUNNING | _HAS_DISABLED_OWNER
        return list(self._db.scalars(sa.select(schedules.c.id).where(schedules.c.next_at.is_not(None), has_cause)))

    def under_way(self) -> int:
        """How many scheduled reports are being made."""
        is_scheduled = sa.exists().where(scheduled_runs.c.run_id == runs.c.id)
        return self._db.execute(sa.select(sa.func.count()).where(runs.c.status.in_(ACTIVE), is_scheduled)).scalar_one()

    def add_run(self, schedule_id: str, due_at: datetime, missed: int, run_id: str, send_run_id: str) -> None:
        self._insert(
            scheduled_runs,
            schedule_id=schedule_id,
            due_at=due_at,
            missed=missed,
            run_id=run_id,
            send_run_id=send_run_id,
        )

    def has_run(self, schedule_id: str, due_at: datetime) -> bool:
        then = sa.exists().where(scheduled_runs.c.schedule_id == schedule_id, scheduled_runs.c.due_at == due_at)
        return bool(self._db.scalar(sa.select(then)))

    def last_runs(self, schedule_id: str, limit: int) -> list[ScheduledRunRow]:
        query = sa.select(
            *scheduled_runs.c["due_at", "missed", "run_id", "send_run_id"],
            runs.c.created_at.label("started_at"),
            *runs.c["status", "error"],
            reports.c.id.label("report_id"),
        ).select_from(scheduled_runs.join(runs).outerjoin(reports, reports.c.run_id == runs.c.id))
        query = query.where(scheduled_runs.c.schedule_id == schedule_id).order_by(runs.c.sequence.desc())
        return [ScheduledRunRow(**in_utc(row)) for row in self._db.execute(query.limit(limit))]

    def stop_for_template(self, tenant: str, name: str) -> None:
        self._stop((schedules.c.tenant == tenant) & (schedules.c.template == name), "template_removed")

    def stop_without_destination(self, tenant: str) -> None:
        self._stop((schedules.c.tenant == tenant) & ~_HAS_DESTINATION, "destination_removed")

    def disown(self, tenant: str, owner: str, nobody: Json) -> None:
        """For an erased owner. The schedule stays for an admin to take over, without the values that they typed."""
        theirs = schedules.update().where(schedules.c.tenant == tenant, schedules.c.owner == owner)
        self._db.execute(
            theirs.values(owner="", principal=nobody, parameters={}, collection=[], stopped="owner_erased")
        )

    def _stop(self, condition: Any, reason: StopReason) -> None:
        self._db.execute(schedules.update().where(condition, _IS_RUNNING).values(stopped=reason))

    def _all(self, condition: Any) -> list[ScheduleRow]:
        found = []
        for row in self._db.execute(sa.select(schedules).where(condition).order_by(schedules.c.created_at.desc())):
            values = in_utc(row)
            chosen = load(ScheduleFields, {each.name: values.pop(each.name) for each in fields(ScheduleFields)})
            found.append(ScheduleRow(**values, chosen=chosen))
        return found
