"""What a tenant and its users have used, beside their limits."""

from datetime import date, timedelta

from citewell.access.quotas import Quotas
from citewell.core.principal import Principal, fold, own_label
from citewell.core.usage import Account, Counts, DayUsage, Limits, Usage
from citewell.store.catalog import Catalog
from citewell.store.queries.usage import TENANT


class UsageReports:
    def __init__(self, catalog: Catalog, quotas: Quotas) -> None:
        self._catalog = catalog
        self._quotas = quotas

    def of(self, principal: Principal, days: int, search: str, limit: int) -> Usage:
        """An admin gets the tenant's, and a member their own. `search` is part of a user's name."""
        tenant, owner = principal.tenant, None if principal.is_admin else own_label(principal)
        period = [date.today() - timedelta(days=back) for back in reversed(range(days))]
        with self._catalog.read() as tx:
            by_day, by_owner = tx.usage.by_day(tenant, owner, period[0]), tx.usage.by_owner(tenant, owner, period[0])
            storage, limits = tx.usage.storage(tenant, owner), tx.usage.limits(tenant)
            named = [own_label(user.principal()) for user in tx.accounts.users(tenant, fold(search), "", limit)]

        def account(whose: str, counts: Counts, stored: int) -> Account:
            own = limits.get(whose, Limits())
            return Account(
                name=whose.removeprefix("user:") or tenant,
                storage_bytes=stored,
                limits=self._quotas.in_effect(whose, own),
                own_limits=own,
                **vars(counts),
            )

        sums = {name: sum(getattr(each, name) for each in by_day.values()) for name in vars(Counts())}
        labels = {*by_owner, *storage, *limits, *named} - {TENANT} if principal.is_admin else ()
        users = [account(each, by_owner.get(each, Counts()), storage.get(each, 0)) for each in labels]
        users.sort(key=lambda a: (-a.dollars, -a.tokens, -a.questions - a.searches, -a.storage_bytes, a.name))
        return Usage(
            total=account(owner or TENANT, Counts(**sums), sum(storage.values())),
            days=[DayUsage(day=day, **vars(by_day.get(day, Counts()))) for day in period],
            users=[each for each in users if fold(search) in each.name][:limit],
        )
