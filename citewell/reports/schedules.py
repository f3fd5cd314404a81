"""Schedules as people make, change and follow them. `schedule_runner.py` starts their reports."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pydantic import ValidationError

from citewell.access.policy import require_admin
from citewell.answer.request import answer_input
from citewell.core import limits
from citewell.core.actions import SendState
from citewell.core.errors import Forbidden, InvalidInput, NotFound, StateConflict
from citewell.core.principal import Principal, fold, own_label
from citewell.core.query import scope_of
from citewell.core.records import dump, load, new_id
from citewell.core.reports import REPORT
from citewell.core.runs import ACTIVE, ENDED
from citewell.core.schedules import WHY_STOPPED, Schedule, ScheduledRun, ScheduledState, ScheduleFields
from citewell.reports.cron import checked_cron, checked_timezone, in_words, times_after
from citewell.reports.delivery.channels import MessageSender
from citewell.reports.delivery.destinations import audience_of, destination_named
from citewell.reports.schedule_runner import ScheduleRunner
from citewell.reports.templates import filled, named_document, template_named
from citewell.runs.service import Runs
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.base import now
from citewell.store.queries.schedules import ScheduledRunRow, ScheduleRow

_RUNS_SHOWN = 20
_AFTER_SEND: dict[SendState, ScheduledState] = {
    "started": "sending",
    "accepted": "sending",
    "waiting": "waiting",
    "done": "sent",
    "unknown": "unknown",
    "denied": "denied",
    "cancelled": "cancelled",
}


@dataclass(frozen=True)
class Schedules:
    catalog: Catalog
    runs: Runs
    runner: ScheduleRunner
    sender: MessageSender
    may_send: bool
    """False if the tool policy forbids sending reports."""

    def listed(self, principal: Principal) -> list[Schedule]:
        """The principal's own, and for an admin everyone's, each with its last run."""
        with self.catalog.read() as tx:
            rows = tx.schedules.of(principal.tenant, None if principal.is_admin else own_label(principal))
            return [self._shown(tx, principal, row, 1) for row in rows]

    def get(self, principal: Principal, schedule_id: str) -> Schedule:
        with self.catalog.read() as tx:
            return self._shown(tx, principal, _found(tx, principal, schedule_id), _RUNS_SHOWN)

    def add(self, principal: Principal, given: Mapping[str, object]) -> Schedule:
        """`given` has the names of `ScheduleFields`. What would stop it at its first run is refused here."""
        chosen = _checked(given)
        with self.catalog.write() as tx:
            _require_room(tx, principal)
            row = ScheduleRow(
                id=new_id("sch"),
                tenant=principal.tenant,
                owner=own_label(principal),
                principal=dump(principal),
                chosen=chosen,
                next_at=None,
                stopped=None,
                created_at=now(),
            )
            self._require_usable(tx, principal, chosen)
            _save(tx, principal, _started(row), "added")
        return self.get(principal, row.id)

    def change(
        self,
        principal: Principal,
        schedule_id: str,
        given: Mapping[str, object],
        *,
        paused: bool | None = None,
        take_over: bool = False,
    ) -> Schedule:
        """What is left out stays. Saving a stopped one starts it again, unless it was paused.

        It runs with its owner's permissions, so an admin can only pause someone else's, or take it over.
        """
        with self.catalog.write() as tx:
            row = _found(tx, principal, schedule_id)
            if take_over and row.owner != own_label(principal):
                require_admin(principal, "take a schedule over")
                _require_room(tx, principal)
                row = replace(row, owner=own_label(principal), principal=dump(principal))
            if given or take_over or paused is False:
                _require_own(principal, row)
                row = replace(row, chosen=_checked(dump(row.chosen) | dict(given)))
                self._require_usable(tx, principal, row.chosen)
                if paused is False or row.stopped != "paused":
                    row = _started(row, keeps_time=not given.keys() & {"cron", "timezone"})
            if paused and not row.stopped:
                row = replace(row, stopped="paused", next_at=None)
            done = "taken over" if take_over else "changed" if paused is None else "paused" if paused else "resumed"
            _save(tx, principal, row, done)
            unfinished = tx.schedules.last_runs(row.id, _RUNS_SHOWN) if paused else []
        self._cancel(unfinished)
        return self.get(principal, schedule_id)

    def run_now(self, principal: Principal, schedule_id: str) -> Schedule:
        """Makes and sends its report once more. Its next time stays."""
        self.runs.require_room(principal, REPORT, {"template": self.get(principal, schedule_id).template})
        with self.catalog.write() as tx:
            row = _found(tx, principal, schedule_id)
            _require_own(principal, row)
            if reason := self.runner.obstacle(tx, row) or (row.stopped != "paused" and row.stopped):
                raise StateConflict(WHY_STOPPED[reason], "Mend that, and resume the schedule.", "schedule_stopped")
            if any(each.status in ACTIVE for each in tx.schedules.last_runs(row.id, 1)):
                raise StateConflict("Its last report is still being made.", "Wait for that one.", "schedule_busy")
            self._require_usable(tx, principal, row.chosen)
            run_id = self.runner.start(tx, row, now(), 0)
        self.runs.dispatch(run_id)
        return self.get(principal, schedule_id)

    def remove(self, principal: Principal, schedule_id: str) -> Schedule:
        """Its reports stay. One that has not been sent yet is not sent."""
        with self.catalog.write() as tx:
            row = _found(tx, principal, schedule_id)
            shown, unfinished = self._shown(tx, principal, row, 1), tx.schedules.last_runs(row.id, _RUNS_SHOWN)
            tx.schedules.delete(row.id)
            tx.audit.note(principal, "schedule", row.id, "removed", _summary(row.chosen))
        self._cancel(unfinished)
        return shown

    def _cancel(self, last_runs: list[ScheduledRunRow]) -> None:
        """A report's run comes first, since finishing is what adds its send."""
        for run_id in (run_id for each in last_runs for run_id in (each.run_id, each.send_run_id)):
            with self.catalog.read() as tx:
                run = tx.runs.get(run_id)
            if run and run.status not in ENDED:
                self.runs.stop(run_id)

    def _require_usable(self, tx: Transaction, principal: Principal, chosen: ScheduleFields) -> None:
        if not self.may_send:
            raise Forbidden("Sending reports is turned off here.", "Ask an admin to change CITEWELL_TOOL_POLICY.")
        template = filled(template_named(tx, principal, chosen.template), chosen.parameters)
        destination = destination_named(tx, principal.tenant, chosen.destination)
        reader = replace(principal, shared_with=audience_of(tx, principal.tenant, destination).readers)
        if template.document.strip():
            named_document(tx, reader, template, chosen.collection)
        self.sender.require_way_to(destination)

    def _shown(self, tx: Transaction, principal: Principal, row: ScheduleRow, runs: int) -> Schedule:
        stopped = row.stopped or self.runner.obstacle(tx, row)
        return Schedule(
            **vars(row.chosen),
            id=row.id,
            owner=row.principal["name"],
            when=in_words(row.chosen.cron),
            next_at=None if stopped else row.next_at,
            stopped=stopped,
            last_runs=[_outcome(tx, principal, each) for each in tx.schedules.last_runs(row.id, runs)],
            created_at=row.created_at,
        )


def _checked(given: Mapping[str, object]) -> ScheduleFields:
    collection = given.get("collection") or []
    usual = {"timezone": "", "collection": [collection] if isinstance(collection, str) else collection}
    try:
        chosen = load(ScheduleFields, usual | {k: v for k, v in given.items() if v is not None and k != "collection"})
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"The schedule's {first['loc'][0]} is wrong: {first['msg']}.", "Correct it.") from None
    answer_input("report", None, chosen.collection, None)
    return replace(
        chosen,
        template=fold(chosen.template),
        destination=fold(chosen.destination),
        cron=checked_cron(chosen.cron),
        timezone=checked_timezone(chosen.timezone),
    )


def _started(row: ScheduleRow, *, keeps_time: bool = False) -> ScheduleRow:
    """One that was stopped starts from now, and makes up for nothing."""
    if keeps_time and not row.stopped:
        return row
    return replace(row, stopped=None, next_at=next(times_after(row.chosen.cron, row.chosen.timezone, now())))


def _save(tx: Transaction, by: Principal, row: ScheduleRow, done: str) -> None:
    tx.schedules.put(row)
    tx.audit.note(by, "schedule", row.id, done, _summary(row.chosen))


def _summary(chosen: ScheduleFields) -> str:
    return f"{chosen.template} to {chosen.destination}, {chosen.cron} in {chosen.timezone}"


def _found(tx: Transaction, principal: Principal, schedule_id: str) -> ScheduleRow:
    row = tx.schedules.get(schedule_id)
    if row is None or row.tenant != principal.tenant or not (principal.is_admin or row.owner == own_label(principal)):
        raise NotFound("There is no such schedule.", "See the list of schedules.")
    return row


def _require_own(principal: Principal, row: ScheduleRow) -> None:
    if row.owner != own_label(principal):
        raise Forbidden("This schedule runs with someone else's permissions.", "Take it over first.", "not_owner")


def _require_room(tx: Transaction, principal: Principal) -> None:
    if len(tx.schedules.of(principal.tenant, own_label(principal))) >= limits.MAX_SCHEDULES:
        raise InvalidInput(f"You have {limits.MAX_SCHEDULES} schedules, which is the most.", "Remove one first.")


def _outcome(tx: Transaction, principal: Principal, row: ScheduledRunRow) -> ScheduledRun:
    state: ScheduledState
    if send := tx.sends.of_run(row.send_run_id):
        state, detail = _AFTER_SEND.get(send.state, "failed"), send.detail
    elif row.error:
        state, detail = "failed", row.error["detail"]
    else:
        # A whole report gets its send in the same transaction, so a finished one without a send was not whole.
        state, detail = "making" if row.status in ACTIVE else "incomplete" if row.report_id else "cancelled", ""
    # A cause may name the report's sources.
    is_readable = not detail or tx.versions.all_readable(scope_of(principal), tx.runs.sources(row.run_id))
    return ScheduledRun(
        due_at=row.due_at,
        started_at=row.started_at,
        missed=row.missed,
        state=state,
        detail=detail if is_readable else "",
        run_id=row.run_id,
        report_id=row.report_id,
    )
