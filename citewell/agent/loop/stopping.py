"""What is left to do when a run that uses tools is cancelled, fails or expires."""

from citewell.agent.delivery.notifying import notify_people
from citewell.agent.loop.approvals import withdraw
from citewell.agent.loop.effects import give_up_on
from citewell.core.principal import Principal
from citewell.core.records import load
from citewell.store.catalog import Transaction
from citewell.store.queries.runs import RunRow


def tidy_up(tx: Transaction, run: RunRow) -> None:
    withdraw(tx, run)
    for operation in give_up_on(tx, run):
        notify_people(
            tx,
            load(Principal, run.principal),
            "operation.unknown",
            admins=True,
            operation_id=operation.id,
            run_id=run.id,
        )
