"""Tenants and users."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import sqlalchemy as sa

from citewell.core.principal import Principal, Role, fold
from citewell.core.records import new_id
from citewell.store.queries.rows import Rows, now
from citewell.store.schema.accounts import tenants, users


@dataclass(frozen=True, kw_only=True)
class User:
    id: str
    name: str
    groups: list[str]
    role: Role
    tenant: str
    disabled: bool

    def principal(self) -> Principal:
        return Principal(self.name, self.groups, role=self.role, tenant=self.tenant, user_id=self.id)


_USERS = sa.select(*users.c["id", "name", "groups", "role", "tenant", "disabled"])

_NEW_TENANT = sa.text("INSERT INTO tenants (id, created_at) VALUES (:id, :now) ON CONFLICT DO NOTHING").bindparams(
    sa.bindparam("now", type_=tenants.c.created_at.type)
)


class AccountRows(Rows):
    def has_tenant(self, tenant: str) -> bool:
        return self._db.scalar(sa.select(tenants.c.id).where(tenants.c.id == tenant)) is not None

    def ensure_tenant(self, tenant: str) -> None:
        if not self.has_tenant(tenant):
            self._db.execute(_NEW_TENANT, {"id": tenant, "now": now()})

    def tenants(self) -> list[str]:
        return list(self._db.scalars(sa.select(tenants.c.id).order_by(tenants.c.id)))

    def add_user(self, tenant: str, name: str, groups: Sequence[str], role: Role) -> User:
        self.ensure_tenant(tenant)
        user = User(id=new_id("usr"), name=name, groups=list(groups), role=role, tenant=tenant, disabled=False)
        self._insert(users, **vars(user), folded_name=fold(name))
        return user

    def save_user(self, user: User) -> None:
        changes = {"groups": user.groups, "role": user.role, "disabled": user.disabled}
        self._db.execute(users.update().where(users.c.id == user.id).values(changes))

    def user(self, user_id: str) -> User | None:
        return self._user(users.c.id == user_id)

    def user_named(self, tenant: str, name: str) -> User | None:
        return self._user((users.c.tenant == tenant) & (users.c.folded_name == fold(name)))

    def user_known_as(self, tenant: str, subject: str) -> tuple[User, int] | None:
        """To the sign-on provider, with when it last spoke of them."""
        query = _USERS.add_columns(users.c.asserted_at).where(users.c.tenant == tenant, users.c.subject == subject)
        row = self._db.execute(query).first()
        return (User(**dict(zip(row._fields[:-1], row, strict=False))), row.asserted_at) if row else None

    def link(self, user_id: str, subject: str, asserted_at: int) -> bool:
        """False if the user is someone else to the same provider, which is the subject's part before the colon."""
        is_free = users.c.subject.is_(None) | ~users.c.subject.startswith(subject.partition(":")[0])
        same = users.update().where(users.c.id == user_id, is_free | (users.c.subject == subject))
        return self._db.execute(same.values(subject=subject, asserted_at=asserted_at)).rowcount == 1

    def unlink(self, user_id: str) -> None:
        self._db.execute(users.update().where(users.c.id == user_id).values(subject=None, asserted_at=None))

    def is_linked(self, user_id: str) -> bool:
        return self._db.scalar(sa.select(users.c.subject).where(users.c.id == user_id)) is not None

    def users(self, tenant: str, search: str, after: str, limit: int) -> list[User]:
        query = _USERS.where(users.c.tenant == tenant, users.c.folded_name > after).order_by(users.c.folded_name)
        found = (User(**row._asdict()) for row in self._db.execute(query).all())
        return list(islice((u for u in found if any(search in fold(name) for name in (u.name, *u.groups))), limit))

    def memberships(self, tenant: str) -> list[str]:
        """Each group once for each of its members."""
        return list(chain.from_iterable(self._db.scalars(sa.select(users.c.groups).where(users.c.tenant == tenant))))

    def _user(self, condition: Any) -> User | None:
        row = self._db.execute(_USERS.where(condition)).first()
        return User(**row._asdict()) if row else None
