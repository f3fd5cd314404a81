"""What each user has asked to have remembered."""

import sqlalchemy as sa

from citewell.core.learning import Preference
from citewell.core.principal import Principal, own_label
from citewell.core.records import pack, unpack
from citewell.store.queries.rows import Rows
from citewell.store.schema.accounts import user_preferences

_THEIRS = (user_preferences.c.tenant == sa.bindparam("tenant")) & (user_preferences.c.owner == sa.bindparam("owner"))
_OF = sa.select(user_preferences.c.data).where(_THEIRS).order_by(user_preferences.c.name)
# Two of a user's conversations may write at once. Both databases read this spelling.
_PUT = sa.text(
    "INSERT INTO user_preferences (tenant, owner, name, data) VALUES (:tenant, :owner, :name, :data) "
    "ON CONFLICT (tenant, owner, name) DO UPDATE SET data = excluded.data"
)


class UserPreferenceRows(Rows):
    def of(self, principal: Principal) -> list[Preference]:
        return [unpack(Preference, data) for data in self._db.scalars(_OF, _whose(principal))]

    def put(self, principal: Principal, preference: Preference) -> None:
        self._db.execute(_PUT, _whose(principal) | {"name": preference.name, "data": pack(preference)})

    def delete(self, principal: Principal, name: str) -> None:
        self._db.execute(user_preferences.delete().where(_THEIRS, user_preferences.c.name == name), _whose(principal))


def _whose(principal: Principal) -> dict[str, str]:
    return {"tenant": principal.tenant, "owner": own_label(principal)}
