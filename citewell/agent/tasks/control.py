"""A task as its owner follows and steers it."""

from dataclasses import replace
from typing import get_args

from citewell.agent.approvals import requeue, withdraw
from citewell.answer.request import TASK
from citewell.core import limits
from citewell.core.audit import AuditEntry
from citewell.core.errors import Forbidden, InvalidInput, NotFound, StateConflict
from citewell.core.plans import Order, OrderAction, Plan
from citewell.core.principal import Principal, own_label
from citewell.core.query import scope_of, tidied
from citewell.core.runs import ENDED
from citewell.runs.service import Runs
from citewell.store.catalog import Catalog, Transaction

_MOST_ORDERS = 200


class TaskControl:
    def __init__(self, catalog: Catalog, runs: Runs) -> None:
        self._catalog = catalog
        self._runs = runs

    def plan(self, principal: Principal, run_id: str) -> Plan:
        run = self._runs.get(principal, run_id)
        if run.kind != TASK:
            raise NotFound("That run has no plan.", "Only a run of kind `task` has one.")
        with self._catalog.read() as tx:
            plan = _readable_plan(tx, principal, run_id)
        return replace(plan, closed=True, question=None) if run.status in ENDED else plan

    def order(self, principal: Principal, run_id: str, order: Order) -> None:
        """The task takes it before its next step. The caller has the run advanced."""
        order = replace(order, text=tidied(order.text), parameters={k: tidied(v) for k, v in order.parameters.items()})
        self.plan(principal, run_id)
        with self._catalog.write() as tx:
            if order.key and tx.plans.has_order(run_id, order.key):
                return
            run, plan = tx.runs.get(run_id), _readable_plan(tx, principal, run_id)
            if run is None or run.status in ENDED or plan.closed:
                raise StateConflict("The task has ended.", "Start another.", "task_ended")
            if run.owner != own_label(principal):
                raise Forbidden("Only its owner may steer a task, which runs with their rights.", "You may cancel it.")
            _check(order, plan)
            if sum(len(tx.plans.orders(run_id, taken=taken)) for taken in (True, False)) >= _MOST_ORDERS:
                raise StateConflict(f"A task takes {_MOST_ORDERS} orders.", "Cancel it, and start another.")
            tx.plans.add_order(run_id, order)
            tx.audit.add(run.tenant, _entry(principal, run_id, order))
            if run.status == "waiting":
                withdraw(tx, run, "its plan was steered")
                requeue(tx, run)
        self._runs.wakeups.notify(run_id)

    def has_order(self, run_id: str, key: str) -> bool:
        """Whether an order with this idempotency key has been given."""
        with self._catalog.read() as tx:
            return tx.plans.has_order(run_id, key)

    def expire(self) -> None:
        with self._catalog.read() as tx:
            overdue = tx.plans.overdue()
        for run_id in overdue:
            error = StateConflict("Nobody resumed the task in time.", "Start it again.", "task_expired", run_id)
            self._runs.expire(run_id, error.problem())


def _readable_plan(tx: Transaction, principal: Principal, run_id: str) -> Plan:
    if not tx.versions.all_readable(scope_of(principal), tx.runs.sources(run_id)):
        raise NotFound("There is no such plan.", "A plan is withheld once you cannot read all its sources.")
    plan = tx.plans.get(run_id) or Plan(run_id=run_id)
    readable = {each.name for each in tx.playbooks.of(scope_of(principal))} if plan.candidates else set()
    return replace(plan, candidates=[name for name in plan.candidates if name in readable])


def _check(order: Order, plan: Plan) -> None:
    step = next((each for each in plan.steps if each.id == order.step), None)
    steps = f"The steps are: {', '.join(each.id for each in plan.steps) or 'not planned yet'}."
    if order.action not in get_args(OrderAction):
        raise InvalidInput(
            f"There is no order {order.action[:20]!r}.", f"Use one of: {', '.join(get_args(OrderAction))}."
        )
    if (order.action == "change") != bool(order.said) or (order.text and order.parameters):
        raise InvalidInput("A change needs `text` or `parameters`, and no other order takes them.", "Give one of them.")
    if len(order.said) > limits.MAX_QUESTION_CHARS:
        raise InvalidInput(f"The change is longer than {limits.MAX_QUESTION_CHARS:,} characters.", "Shorten it.")
    if unknown := sorted(order.parameters.keys() - plan.parameters.keys()):
        raise InvalidInput(
            f"The plan has no parameter {unknown[0][:40]!r}.", f"It has: {', '.join(plan.parameters) or 'none'}."
        )
    if order.step is not None and order.action in ("change", "stop"):
        raise InvalidInput(f"`{order.action}` is for the whole task.", "Leave the step out.")
    if step is None and (order.step is not None or order.action in ("retry", "skip")):
        raise NotFound("There is no such step.", steps)
    if step and step.status == "done" and (order.action != "retry" or step.effect == "write"):
        raise StateConflict(f"Step {step.id} is done.", "Only a step that reads can be done again.", "step_done")


def _entry(principal: Principal, run_id: str, order: Order) -> AuditEntry:
    return AuditEntry(actor=principal.name, action="task", subject=run_id, decision=order.action, run_id=run_id)
