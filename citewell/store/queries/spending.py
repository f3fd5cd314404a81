"""What each chat model has been used for, by day and tenant."""

from datetime import date

import sqlalchemy as sa

from citewell.store.queries.rows import Rows, adding_to
from citewell.store.schema.installation import spending

_ADD = adding_to(spending, "tokens", "dollars")


class SpendingRows(Rows):
    def add(self, day: date, model: str, tenant: str, tokens: int, dollars: float) -> None:
        self._db.execute(_ADD, {"day": day, "model": model, "tenant": tenant, "tokens": tokens, "dollars": dollars})

    def total(self, day: date, model: str) -> tuple[int, float]:
        """The tokens and dollars of all tenants."""
        sums = sa.select(sa.func.sum(spending.c.tokens), sa.func.sum(spending.c.dollars))
        tokens, dollars = self._db.execute(sums.where(spending.c.day == day, spending.c.model == model)).one()
        return int(tokens or 0), float(dollars or 0)
