"""What a run may spend, and what it has. They are apart from its checkpoint, so that nothing gives any back."""

from collections.abc import Mapping

import sqlalchemy as sa

from citewell.store.queries.rows import Rows
from citewell.store.schema.runs import budgets

_OF_RUN = sa.select(budgets).where(budgets.c.run_id == sa.bindparam("run"))
_CHARGE = (
    budgets.update()
    .where(budgets.c.run_id == sa.bindparam("run"), budgets.c.name == sa.bindparam("what"))
    .values(spent=budgets.c.spent + sa.bindparam("amount"))
)


class BudgetRows(Rows):
    def open(self, run_id: str, limits: Mapping[str, float]) -> None:
        """Does nothing if the run has a budget."""
        if not self.of(run_id):
            self._db.execute(
                budgets.insert(), [{"run_id": run_id, "name": n, "most": m, "spent": 0} for n, m in limits.items()]
            )

    def of(self, run_id: str) -> dict[str, tuple[float, float]]:
        """By name, what is spent and the most that may be."""
        return {row.name: (row.spent, row.most) for row in self._db.execute(_OF_RUN, {"run": run_id})}

    def extend(self, run_id: str, amounts: Mapping[str, float]) -> None:
        for name, amount in amounts.items():
            own = (budgets.c.run_id == run_id) & (budgets.c.name == name)
            self._db.execute(budgets.update().where(own).values(most=budgets.c.most + amount))

    def charge(self, run_id: str, amounts: Mapping[str, float]) -> None:
        self._db.execute(_CHARGE, [{"run": run_id, "what": name, "amount": amount} for name, amount in amounts.items()])
