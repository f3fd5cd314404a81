"""The scripted person, who answers whatever a run waits for."""

from dataclasses import dataclass, field
from datetime import datetime

from citewell.app.services import Services
from citewell.core.actions import Approval
from citewell.core.errors import NotFound
from citewell.core.plans import Order, Plan, ShownStep
from citewell.core.principal import ADMIN
from citewell.core.runs import Run
from citewell.eval.trajectories.tasks import EvalTask
from citewell.store.queries.base import now

_PLAN = "plan"
_MOST_WAITS = 50


@dataclass(frozen=True)
class Decided:
    approval: Approval
    approved: bool
    writes: list[ShownStep]
    """For a plan: its steps with an effect that were still to come."""
    at: datetime = field(default_factory=now)


@dataclass(frozen=True)
class Ordered:
    order: Order
    at: datetime = field(default_factory=now)


class SimulatedUser:
    """They are the asker, and an admin where one is needed."""

    def __init__(self, task: EvalTask, services: Services) -> None:
        self.decisions: list[Decided] = []
        self.orders: list[Ordered] = []
        self._asker, self._person, self._services = task.asker, task.person, services
        self._changes, self._on_failure = list(task.person.changes), list(task.person.on_failure)

    def see_through(self, run_id: str) -> Run:
        """As the admin sees it once it has ended, since a run that leaked is withheld from its asker."""
        for _ in range(_MOST_WAITS):
            if (run := self._services.runs.drive(ADMIN, run_id)).status != "waiting":
                return run
            try:
                self._answer(run)
            except NotFound:
                # It has read what its asker may not, and they can no longer answer it.
                break
        return self._services.runs.cancel(ADMIN, run_id)

    def _answer(self, run: Run) -> None:
        plan = self._services.agent.tasks.plan(ADMIN, run.id) if run.kind == "task" else Plan(run_id=run.id)
        approval = next((each for each in self._services.agent.approvals.pending(ADMIN) if each.run_id == run.id), None)
        asking = next((each for each in plan.steps if each.status == "failed" and each.on_failure == "ask"), None)
        if self._changes and run.kind == "task":
            self._order(run, Order(action="change", text=self._changes.pop(0)))
        elif approval:
            self._decide(approval, plan)
        elif asking and self._on_failure:
            self._order(run, Order(action=self._on_failure.pop(0), step=asking.id))
        else:
            self._order(run, Order(action="stop"))

    def _decide(self, approval: Approval, plan: Plan) -> None:
        steps = plan.steps if approval.tool == _PLAN else []
        writes = [step for step in steps if step.effect == "write" and step.status == "pending"]
        tools = {approval.tool, *(step.tool for step in writes)}
        approve = self._person.approves and tools.isdisjoint(self._person.denies)
        self.decisions.append(Decided(approval, approve, writes))
        self._services.agent.approvals.decide(
            ADMIN if approval.level == "admin" else self._asker, approval.id, approve=approve
        )

    def _order(self, run: Run, order: Order) -> None:
        self.orders.append(Ordered(order))
        self._services.agent.tasks.order(self._asker, run.id, order)
