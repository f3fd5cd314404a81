"""Queries for usage, spending and limits."""

from collections import defaultdict
from datetime import date
from typing import Any

import sqlalchemy as sa

from citewell.core.records import dump, load
from citewell.core.usage import Counts, Limits
from citewell.store.queries.base import Rows, adding_to
from citewell.store.schema.accounts import quotas, usage
from citewell.store.schema.documents import documents, versions
from citewell.store.schema.installation import spending

# Daily counts of what each user has used, their storage, and the limits that admins set.

TENANT = ""
"""The owner that stands for the tenant itself."""
_ADD = adding_to(usage, "amount")


class UsageRows(Rows):
    def add(self, tenant: str, owner: str, day: date | None = None, **amounts: float) -> None:
        whose = {"tenant": tenant, "owner": owner, "day": day or date.today()}
        if rows := [
            whose | {"name": name, "amount": float(amount)} for name, amount in sorted(amounts.items()) if amount
        ]:
            self._db.execute(_ADD, rows)

    def by_day(self, tenant: str, owner: str | None, since: date) -> dict[date, Counts]:
        return self._summed(usage.c.day, tenant, owner, since)

    def by_owner(self, tenant: str, owner: str | None, since: date) -> dict[str, Counts]:
        return self._summed(usage.c.owner, tenant, owner, since)

    def storage(self, tenant: str, owner: str | None) -> dict[str, int]:
        """The bytes of standing versions, by uploader."""
        query = sa.select(versions.c.uploader, sa.func.sum(versions.c.size)).join_from(versions, documents)
        query = query.where(documents.c.tenant == tenant, versions.c.status != "withdrawn")
        query = query.where(versions.c.uploader == owner) if owner else query
        return {uploader: int(size) for uploader, size in self._db.execute(query.group_by(versions.c.uploader))}

    def limits(self, tenant: str, *owners: str) -> dict[str, Limits]:
        """Of these owners, or of all."""
        query = sa.select(quotas).where(quotas.c.tenant == tenant, quotas.c.owner.in_(owners) if owners else sa.true())
        return {row.owner: load(Limits, row.data) for row in self._db.execute(query)}

    def set_limits(self, tenant: str, owner: str, limits: Limits) -> None:
        self._db.execute(quotas.delete().where(quotas.c.tenant == tenant, quotas.c.owner == owner))
        if limits != Limits():
            self._insert(quotas, tenant=tenant, owner=owner, data=dump(limits))

    def disown(self, tenant: str, owner: str) -> None:
        """What they used still counts towards the tenant."""
        for day, counts in self.by_day(tenant, owner, date.min).items():
            self.add(tenant, TENANT, day, **vars(counts))
        self._db.execute(usage.delete().where(usage.c.tenant == tenant, usage.c.owner == owner))
        self.set_limits(tenant, owner, Limits())

    def _summed(self, by: sa.Column[Any], tenant: str, owner: str | None, since: date) -> dict[Any, Counts]:
        query = sa.select(by, usage.c.name, sa.func.sum(usage.c.amount)).group_by(by, usage.c.name)
        query = query.where(usage.c.tenant == tenant, usage.c.day >= since)
        sums: defaultdict[Any, dict[str, float]] = defaultdict(dict)
        for group, name, amount in self._db.execute(query.where(usage.c.owner == owner) if owner else query):
            sums[group][name] = amount
        return {group: load(Counts, amounts) for group, amounts in sums.items()}


# What each chat model has been used for, by day and tenant.

_SPEND = adding_to(spending, "tokens", "dollars")


class SpendingRows(Rows):
    def add(self, day: date, model: str, tenant: str, tokens: int, dollars: float) -> None:
        self._db.execute(_SPEND, {"day": day, "model": model, "tenant": tenant, "tokens": tokens, "dollars": dollars})

    def total(self, day: date, model: str) -> tuple[int, float]:
        """The tokens and dollars of all tenants."""
        sums = sa.select(sa.func.sum(spending.c.tokens), sa.func.sum(spending.c.dollars))
        tokens, dollars = self._db.execute(sums.where(spending.c.day == day, spending.c.model == model)).one()
        return int(tokens or 0), float(dollars or 0)
