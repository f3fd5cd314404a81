"""What needs an admin's attention: documents that disagree, are missing, or give orders to a model."""

from datetime import date

from citewell.access.policy import require_admin
from citewell.core.feedback import Unanswered
from citewell.core.principal import Principal
from citewell.core.review import Flag, RecurringConflict
from citewell.store.catalog import Catalog

_LISTED = 1_000
_QUESTIONS_READ = 10_000


class ReviewLists:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def conflicts(self, principal: Principal) -> list[RecurringConflict]:
        """The most often met first. One leaves the list once a side's version is no longer in force."""
        require_admin(principal, "list conflicts")
        with self._catalog.read() as tx:
            met = tx.oversight.conflicts(principal.tenant, _LISTED)
            standings = tx.versions.standings(cited.source.document_id for each in met for cited in each.citations)
        current = {origin for origin, standing in standings.items() if standing.in_force.end > date.today()}
        return [each for each in met if all(c.source.ref in current for c in each.citations)]

    def unanswered(self, principal: Principal) -> list[Unanswered]:
        require_admin(principal, "list unanswered questions")
        with self._catalog.read() as tx:
            return tx.activity.unanswered(principal.tenant, _QUESTIONS_READ, _LISTED)

    def flags(self, principal: Principal) -> list[Flag]:
        require_admin(principal, "list flagged documents")
        with self._catalog.read() as tx:
            return tx.oversight.flags(principal.tenant, _LISTED)
