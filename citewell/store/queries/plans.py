"""Tasks' plans, and the orders that their owners give them."""

from datetime import datetime

import sqlalchemy as sa

from citewell.core.plans import Order, Plan
from citewell.core.records import dump, load
from citewell.store.queries.rows import Rows, now
from citewell.store.schema.acting import orders, plans
from citewell.store.schema.runs import runs


class PlanRows(Rows):
    def get(self, run_id: str) -> Plan | None:
        data = self._db.scalar(sa.select(plans.c.data).where(plans.c.run_id == run_id))
        return load(Plan, data) if data else None

    def put(self, plan: Plan, waits_until: datetime | None = None) -> None:
        self._db.execute(plans.delete().where(plans.c.run_id == plan.run_id))
        self._insert(plans, run_id=plan.run_id, data=dump(plan), waits_until=waits_until)

    def overdue(self) -> list[str]:
        query = sa.select(runs.c.id).join_from(runs, plans).where(runs.c.status == "waiting")
        return list(self._db.scalars(query.where(plans.c.waits_until < now())))

    def add_order(self, run_id: str, order: Order) -> None:
        self._insert(orders, run_id=run_id, data=dump(order), taken=False)

    def orders(self, run_id: str, *, taken: bool) -> list[tuple[int, Order]]:
        query = sa.select(orders).where(orders.c.run_id == run_id, orders.c.taken == taken).order_by(orders.c.id)
        return [(row.id, load(Order, row.data)) for row in self._db.execute(query)]

    def has_order(self, run_id: str, key: str) -> bool:
        given = self._db.scalars(sa.select(orders.c.data).where(orders.c.run_id == run_id))
        return any(data.get("key") == key for data in given)

    def take_order(self, order_id: int) -> None:
        self._db.execute(orders.update().where(orders.c.id == order_id).values(taken=True))
