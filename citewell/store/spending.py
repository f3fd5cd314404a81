"""What each chat model has been used for, by day and tenant."""

from datetime import date

import sqlalchemy as sa

from citewell.store.rows import Rows
from citewell.store.schema import spending

_ADD = (
    spending.update()
    .where(*(spending.c[name] == sa.bindparam(f"its_{name}") for name in ("day", "model", "tenant")))
    .values({name: spending.c[name] + sa.bindparam(f"its_{name}") for name in ("tokens", "dollars")})
)


class SpendingRows(Rows):
    def add(self, day: date, model: str, tenant: str, tokens: int, dollars: float) -> None:
        given = {"its_day": day, "its_model": model, "its_tenant": tenant, "its_tokens": tokens, "its_dollars": dollars}
        if not self._db.execute(_ADD, given).rowcount:
            self._insert(spending, day=day, model=model, tenant=tenant, tokens=tokens, dollars=dollars)

    def total(self, day: date, model: str) -> tuple[int, float]:
        """The tokens and dollars of all tenants."""
        sums = sa.select(sa.func.sum(spending.c.tokens), sa.func.sum(spending.c.dollars))
        tokens, dollars = self._db.execute(sums.where(spending.c.day == day, spending.c.model == model)).one()
        return int(tokens or 0), float(dollars or 0)
