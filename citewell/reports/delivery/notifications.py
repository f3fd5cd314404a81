"""Telling someone that something waits for them or has ended. A notice holds ids alone, and is a run of its own."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from citewell.core.actions import Destination
from citewell.core.errors import Forbidden, NotFound
from citewell.core.principal import ADMIN, Principal, labels, own_label
from citewell.core.records import dump
from citewell.core.tools import Outcome, Tool, ToolCall
from citewell.reports.delivery.channels import MessageSender, OutgoingMessage
from citewell.reports.delivery.destinations import person_behind
from citewell.runs.effects import Effects, give_up_on
from citewell.runs.service import new_run
from citewell.runs.step import Step, Workflow
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.runs import RunRow

_SUBJECTS = {
    "approval.requested": "An action in Citewell waits for your approval",
    "operation.unknown": "Citewell cannot tell whether an action happened",
    "handoff.offered": "Work in Citewell has been handed to you",
    "handoff.withdrawn": "Work that was handed to you in Citewell has been withdrawn",
    "handoff.moved": "There is news of work that you handed over in Citewell",
    "schedule.failed": "A scheduled report in Citewell was not sent",
    "schedule.stopped": "A schedule in Citewell has stopped",
    "report.ended": "A report in Citewell has ended",
}


class _Notice(BaseModel):
    destination: str
    event: str
    data: dict[str, Any]


class _Notify(Tool):
    name = "notify"
    Arguments = _Notice

    def __init__(self, catalog: Catalog, sender: MessageSender) -> None:
        self._catalog = catalog
        self._sender = sender

    def run(self, arguments: _Notice, call: ToolCall) -> None:
        """A receiver's 202 is enough, since a notice asks it to do nothing."""
        text = "\n".join(f"{name}: {value}" for name, value in arguments.data.items())
        outgoing = OutgoingMessage(
            id=call.operation_id,
            event=arguments.event,
            subject=_SUBJECTS[arguments.event],
            text=text,
            data=arguments.data,
        )
        self._sender.deliver(self._destination(arguments, call), outgoing, call.check)

    def look_up(self, arguments: _Notice, call: ToolCall) -> Outcome:
        return self._sender.look_up(self._destination(arguments, call), call.operation_id, call.receipt)

    def _destination(self, arguments: _Notice, call: ToolCall) -> Destination:
        with self._catalog.read() as tx:
            found = tx.destinations.of(call.principal.tenant).get(arguments.destination)
        if found is None:
            raise NotFound("The destination was removed.", "Nothing needs doing.")
        return found


class NoticeWorkflow(Workflow):
    kind = "notice"
    threads = 2
    follows_others = True

    def __init__(self, catalog: Catalog, sender: MessageSender, effects: Effects, seconds: float) -> None:
        self._tool = _Notify(catalog, sender)
        self._effects = effects
        self._seconds = seconds

    def advance(self, step: Step) -> None:
        call = ToolCall(principal=step.principal, run_id=step.run.id, check=step.check)
        operation, _ = self._effects.perform(step, self._tool, _Notice(**step.run.input), call, self._seconds)
        with step.finish(dump(operation)):
            pass

    def stopped(self, tx: Transaction, run: RunRow) -> None:
        give_up_on(tx, run)


def notify(tx: Transaction, principal: Principal, destination: str, event: str, **data: str | None) -> None:
    """Queues a notice. `Runs.wake` sends it after the commit, even if its cause's owner is disabled by then."""
    new_run(
        tx,
        replace(ADMIN, tenant=principal.tenant),
        NoticeWorkflow.kind,
        {"destination": destination, "event": event, "data": data},
    )


def notify_people(tx: Transaction, asker: Principal, event: str, *, admins: bool, **data: str | None) -> None:
    """The tenant's admins, or else the asker, wherever they take notices."""
    for destination, person in _listeners(tx, asker.tenant):
        if person.is_admin if admins else destination.audience == own_label(asker):
            notify(tx, asker, destination.name, event, **data)


def notify_audience(tx: Transaction, tenant: str, audience: str, event: str, **data: str | None) -> None:
    """A user, or each member of a group."""
    for destination, person in _listeners(tx, tenant):
        if audience in labels(person):
            notify(tx, person, destination.name, event, **data)


def _listeners(tx: Transaction, tenant: str) -> Iterator[tuple[Destination, Principal]]:
    for destination in (each for each in tx.destinations.of(tenant).values() if each.notices):
        try:
            person = person_behind(tx, tenant, destination)
        except Forbidden:
            continue
        if person:
            yield destination, person
