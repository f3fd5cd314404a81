"""Tenants, users and their keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import sqlalchemy as sa

from citewell.core.principal import Principal, Role, fold
from citewell.core.records import new_id
from citewell.store.rows import Rows
from citewell.store.schema import keys, tenants, users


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


class AccountRows(Rows):
    def has_tenant(self, tenant: str) -> bool:
        return self._db.scalar(sa.select(tenants.c.id).where(tenants.c.id == tenant)) is not None

    def ensure_tenant(self, tenant: str) -> None:
        if not self.has_tenant(tenant):
            self._insert(tenants, id=tenant)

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

    def user_with_key(self, sha256: str) -> User | None:
        return self._user(users.c.id == sa.select(keys.c.user_id).where(keys.c.sha256 == sha256).scalar_subquery())

    def users(self, tenant: str, search: str, after: str, limit: int) -> list[User]:
        query = _USERS.where(users.c.tenant == tenant, users.c.folded_name > after).order_by(users.c.folded_name)
        found = (User(**row._asdict()) for row in self._db.execute(query).all())
        return list(islice((u for u in found if any(search in fold(name) for name in (u.name, *u.groups))), limit))

    def memberships(self, tenant: str) -> list[str]:
        """Each group once for each of its members."""
        return list(chain.from_iterable(self._db.scalars(sa.select(users.c.groups).where(users.c.tenant == tenant))))

    def has_key(self, user_id: str) -> bool:
        return bool(self._db.scalar(sa.select(sa.exists().where(keys.c.user_id == user_id))))

    def replace_key(self, user_id: str, sha256: str) -> None:
        self._db.execute(keys.delete().where(keys.c.user_id == user_id))
        self._insert(keys, sha256=sha256, user_id=user_id)

    def _user(self, condition: Any) -> User | None:
        row = self._db.execute(_USERS.where(condition)).first()
        return User(**row._asdict()) if row else None
