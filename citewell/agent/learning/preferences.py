"""A user's lasting preferences, which only they see and change."""

from citewell.core.errors import InvalidInput, NotFound
from citewell.core.learning import PREFERENCES, Preference
from citewell.core.principal import Principal, fold
from citewell.store.catalog import Catalog
from citewell.store.queries.base import now


class Preferences:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def listed(self, principal: Principal) -> list[Preference]:
        with self._catalog.read() as tx:
            return tx.user_preferences.of(principal)

    def put(self, principal: Principal, name: str, value: str) -> Preference:
        preference = Preference(name=_known(name), value=fold(value), created_at=now())
        if preference.value not in (values := PREFERENCES[preference.name]):
            raise InvalidInput(f"`{preference.name}` cannot be {value[:40]!r}.", f"Use one of: {', '.join(values)}.")
        with self._catalog.write() as tx:
            tx.accounts.ensure_tenant(principal.tenant)
            tx.user_preferences.put(principal, preference)
        return preference

    def delete(self, principal: Principal, name: str) -> list[Preference]:
        """Gives those that are left."""
        with self._catalog.write() as tx:
            tx.user_preferences.delete(principal, _known(name))
            return tx.user_preferences.of(principal)


def _known(name: str) -> str:
    if (name := fold(name).replace("-", "_")) not in PREFERENCES:
        raise NotFound("There is no such preference.", f"There are: {', '.join(PREFERENCES)}.")
    return name
