"""What an admin sees first: what is left to set up, and how the assistant is being used."""

from datetime import timedelta

from citewell.access.policy import require_admin
from citewell.core.errors import InvalidInput
from citewell.core.principal import ADMIN, Principal
from citewell.core.query import scope_of
from citewell.core.review import Checklist, CitedDocument, DayActivity, Overview
from citewell.llm import ChatModels
from citewell.store.catalog import Catalog
from citewell.store.queries.base import now

_MOST_DAYS = 366
_MOST_CITED = 10


class Overviews:
    def __init__(self, catalog: Catalog, chat_models: ChatModels, *, has_sign_on: bool) -> None:
        self._catalog = catalog
        self._chat_models = chat_models
        self._has_sign_on = has_sign_on

    def checklist(self, principal: Principal) -> Checklist:
        require_admin(principal, "see the checklist")
        with self._catalog.read() as tx:
            people = [each for each in tx.accounts.users(principal.tenant, "", "", 3) if each.name != ADMIN.name]
            return Checklist(
                documents=tx.activity.has_documents(principal.tenant),
                model=self._chat_models.writes_for(principal.tenant),
                sign_on=self._has_sign_on,
                people=any(each.id != principal.user_id for each in people),
                dismissed=tx.preferences.get(_dismissal(principal)) is not None,
            )

    def dismiss_checklist(self, principal: Principal, *, dismissed: bool = True) -> Checklist:
        """For all the tenant's admins."""
        require_admin(principal, "dismiss the checklist")
        with self._catalog.write() as tx:
            tx.preferences.put(_dismissal(principal), {"dismissed": True} if dismissed else None)
        return self.checklist(principal)

    def activity(self, principal: Principal, days: int) -> Overview:
        """Of the conversations that are still kept, by day in UTC."""
        require_admin(principal, "see the overview")
        if not 1 <= days <= _MOST_DAYS:
            raise InvalidInput(f"An overview cannot cover {days} days.", f"Give 1 to {_MOST_DAYS}.")
        period = [now().date() - timedelta(days=back) for back in reversed(range(days))]
        with self._catalog.read() as tx:
            by_day = tx.activity.by_day(principal.tenant, period[0])
            cited = tx.activity.citing_answers(scope_of(principal), period[0])
            most = sorted(cited, key=lambda each: (-sum(cited[each].values()), each))[:_MOST_CITED]
            keys = tx.documents.keys(most)
        return Overview(
            days=[by_day.get(day, DayActivity(day=day)) for day in period],
            most_cited=[
                CitedDocument(
                    document_id=each,
                    key=keys[each],
                    answers=sum(cited[each].values()),
                    by_day=[cited[each].get(day, 0) for day in period],
                )
                for each in most
            ],
        )


def _dismissal(principal: Principal) -> str:
    return f"checklist:{principal.tenant}"
