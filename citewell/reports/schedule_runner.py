"""Starts the reports of schedules that are due, and stops the schedules that can no longer run.

One transaction adds a report's run and moves its schedule's next time. So each time gives one report, however many
workers look, and wherever a process dies.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import takewhile

from citewell.access.accounts import Accounts
from citewell.answer.request import answer_input
from citewell.core.audit import AuditEntry
from citewell.core.errors import Forbidden, InvalidInput, NotFound
from citewell.core.principal import ADMIN, Principal
from citewell.core.records import dump, load, new_id
from citewell.core.schedules import StopReason
from citewell.reports.cron import times_after
from citewell.reports.delivery.destinations import audience_of, destination_named
from citewell.reports.delivery.notifications import notify_people
from citewell.reports.templates import filled, template_named
from citewell.reports.workflow import ReportWorkflow, ScheduledSend
from citewell.runs.service import Runs, new_run
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.base import now
from citewell.store.queries.schedules import ScheduleRow

SECONDS_BETWEEN_LOOKS = 2.0
_AT_ONCE = ReportWorkflow.threads - 1
"""However many are due on Monday morning, a thread stays free for the reports that people are waiting for."""


@dataclass(frozen=True)
class ScheduleRunner:
    catalog: Catalog
    accounts: Accounts
    runs: Runs

    def run_due(self) -> None:
        with self.catalog.read() as tx:
            found = tx.schedules.stopping()
            due = tx.schedules.due(now(), _AT_ONCE)
            found += due if due and tx.schedules.under_way() < _AT_ONCE else []
        for schedule_id in dict.fromkeys(found):
            with self.catalog.write() as tx:
                run_id = self._advance(tx, schedule_id)
            self.runs.dispatch(run_id) if run_id else self.runs.wake()

    def obstacle(self, tx: Transaction, row: ScheduleRow) -> StopReason | None:
        """Why it could not run now."""
        if not row.owner:
            return "owner_erased"
        try:
            filled(template_named(tx, self._owner(tx, row), row.chosen.template), row.chosen.parameters)
        except Forbidden:
            return "owner_disabled"
        except NotFound:
            return "template_removed"
        except InvalidInput:
            return "template_changed"
        try:
            audience_of(tx, row.tenant, destination_named(tx, row.tenant, row.chosen.destination))
        except NotFound:
            return "destination_removed"
        except Forbidden:
            return "recipient_disabled"
        return None

    def start(self, tx: Transaction, row: ScheduleRow, due_at: datetime, missed: int) -> str:
        """Adds the run that makes the report, from what both its owner and the destination's audience may read."""
        owner, chosen = self._owner(tx, row), row.chosen
        destination = destination_named(tx, row.tenant, chosen.destination)
        send = ScheduledSend(
            schedule_id=row.id,
            run_id=new_id("run"),
            destination=destination.name,
            format=chosen.format,
            timezone=chosen.timezone,
        )
        given = {
            "asked": answer_input("report", None, chosen.collection, None),
            "template": dump(filled(template_named(tx, owner, chosen.template), chosen.parameters)),
            "notify": None,
            "audience": destination.audience,
            "send": dump(send),
        }
        reader = replace(owner, shared_with=audience_of(tx, row.tenant, destination).readers)
        run = new_run(tx, reader, ReportWorkflow.kind, given)
        tx.schedules.add_run(row.id, due_at, missed, run.id, send.run_id)
        tx.usage.add(row.tenant, row.owner, questions=True)
        return run.id

    def _advance(self, tx: Transaction, schedule_id: str) -> str | None:
        """Gives the run that it started. The row is read again, since another worker may have got here first."""
        row, moment = tx.schedules.get(schedule_id), now()
        if row is None or row.next_at is None:
            return None
        if reason := row.stopped or self.obstacle(tx, row):
            _stop(tx, row, reason)
            return None
        if row.next_at > moment or tx.schedules.under_way() >= _AT_ONCE:
            return None
        cron, timezone = row.chosen.cron, row.chosen.timezone
        # After downtime, one report stands for all the times that have passed.
        passed = [row.next_at, *takewhile(lambda each: each <= moment, times_after(cron, timezone, row.next_at))]
        tx.schedules.put(replace(row, next_at=next(times_after(cron, timezone, moment))))
        # A clock that was set back can bring the same time round again.
        return None if tx.schedules.has_run(row.id, passed[-1]) else self.start(tx, row, passed[-1], len(passed) - 1)

    def _owner(self, tx: Transaction, row: ScheduleRow) -> Principal:
        """As they are now. One that a program made up is trusted as it was given, unless its namesake is disabled."""
        given = load(Principal, row.principal)
        user = tx.accounts.user(given.user_id) if given.user_id else tx.accounts.user_named(row.tenant, given.name)
        return self.accounts.principal_of(user) if given.user_id or (user and user.disabled) else given


def _stop(tx: Transaction, row: ScheduleRow, reason: StopReason) -> None:
    """Its owner is told, or the admins if the owner has gone."""
    tx.schedules.put(replace(row, stopped=reason, next_at=None))
    has_gone = reason in ("owner_disabled", "owner_erased")
    owner = replace(ADMIN, tenant=row.tenant) if has_gone else load(Principal, row.principal)
    notify_people(tx, owner, "schedule.stopped", admins=has_gone, schedule_id=row.id, reason=reason)
    entry = AuditEntry(actor="citewell", action="schedule", subject=row.id, decision="stopped", why=reason)
    tx.audit.add(row.tenant, entry)
