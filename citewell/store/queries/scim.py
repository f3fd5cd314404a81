"""Queries for the users and groups that a directory has provisioned through SCIM."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal, NamedTuple

import sqlalchemy as sa

from citewell.core.runs import Json
from citewell.store.queries.base import Rows, in_utc
from citewell.store.schema.accounts import scim_members, scim_resources, users

ResourceKind = Literal["User", "Group"]


@dataclass(frozen=True, kw_only=True)
class ScimRow:
    id: str
    tenant: str
    kind: ResourceKind
    folded_name: str
    """A user's `userName`, or a group's `displayName`."""
    external_id: str | None
    data: Json
    created_at: datetime
    updated_at: datetime


class ScimMember(NamedTuple):
    id: str
    kind: ResourceKind
    display: str | None


_COLUMNS = scim_resources.c
_IS_LIVE = _COLUMNS.data.is_not(None)
_ROWS = sa.select(*(_COLUMNS[each.name] for each in fields(ScimRow)))
_IS_PROVISIONED = sa.select(_COLUMNS.id).where(_COLUMNS.id == sa.bindparam("id"), _IS_LIVE)
_MEMBER_IS = (scim_members.c.group_id == sa.bindparam("group")) & (scim_members.c.member_id == sa.bindparam("member"))
_IDS_AT_ONCE = 5_000


def _reached(start: sa.Column[str], end: sa.Column[str]) -> sa.Select[str]:
    """All that memberships lead to from the parameter `id`, at any depth. UNION ends a cycle of groups."""
    found = sa.select(end.label("id")).where(start == sa.bindparam("id")).cte(recursive=True)
    return sa.select(found.union(sa.select(end).where(start == found.c.id)).c.id)


_GROUPS_OF = sa.select(_COLUMNS.data).where(
    _COLUMNS.id.in_(_reached(scim_members.c.member_id, scim_members.c.group_id))
)
_USERS_IN = sa.select(_COLUMNS.id).where(
    _COLUMNS.kind == "User", _COLUMNS.id.in_(_reached(scim_members.c.group_id, scim_members.c.member_id))
)


class ScimRows(Rows):
    def found(
        self, tenant: str, kind: ResourceKind, equal: Mapping[str, str], start: int = 0, limit: int | None = None
    ) -> list[ScimRow]:
        """The oldest first, so that a new one moves no page. `equal` has fields of `ScimRow` and their values."""
        query = _ROWS.where(_of(tenant, kind), *(_COLUMNS[name] == value for name, value in equal.items()))
        query = query.order_by(_COLUMNS.created_at, _COLUMNS.id).offset(start).limit(limit)
        return [ScimRow(**in_utc(row)) for row in self._db.execute(query)]

    def count(self, tenant: str, kind: ResourceKind) -> int:
        return self._db.execute(sa.select(sa.func.count()).where(_of(tenant, kind))).scalar_one()

    def is_provisioned(self, user_id: str) -> bool:
        return self._db.scalar(_IS_PROVISIONED, {"id": user_id}) is not None

    def add(self, row: ScimRow) -> None:
        self._insert(scim_resources, **vars(row), user_id=row.id if row.kind == "User" else None)

    def save(self, row: ScimRow) -> None:
        self._db.execute(scim_resources.update().where(_COLUMNS.id == row.id).values(vars(row)))

    def remove(self, row: ScimRow) -> None:
        """A user leaves a mark, so that the next person with their name is not taken for them."""
        self._db.execute(scim_members.delete().where(scim_members.c.member_id == row.id))
        if row.kind == "User":
            self._db.execute(scim_resources.update().where(_COLUMNS.id == row.id).values(data=None))
        else:
            self._db.execute(scim_resources.delete().where(_COLUMNS.id == row.id))

    def has_known(self, user_id: str) -> bool:
        """Whether the user is provisioned, or was until the directory deleted them."""
        return self._db.scalar(sa.select(_COLUMNS.id).where(_COLUMNS.id == user_id)) is not None

    def deleted_users(self, tenant: str, folded_name: str) -> list[str]:
        named = (_COLUMNS.tenant == tenant) & (_COLUMNS.kind == "User") & (_COLUMNS.folded_name == folded_name)
        return list(self._db.scalars(sa.select(_COLUMNS.id).where(named, ~_IS_LIVE)))

    def members(self, group_id: str, among: Collection[str] | None = None) -> list[ScimMember]:
        query = sa.select(_COLUMNS.id, _COLUMNS.kind, scim_members.c.display).where(
            scim_members.c.group_id == group_id, scim_members.c.member_id == _COLUMNS.id
        )
        query = query if among is None else query.where(scim_members.c.member_id.in_(among))
        return [ScimMember(*row) for row in self._db.execute(query.order_by(_COLUMNS.created_at, _COLUMNS.id))]

    def kinds(self, tenant: str, ids: Collection[str]) -> dict[str, ResourceKind]:
        """Of those that are the tenant's users or groups."""
        query, listed = sa.select(_COLUMNS.id, _COLUMNS.kind, _COLUMNS.tenant).where(_IS_LIVE), list(ids)
        batches = (listed[at : at + _IDS_AT_ONCE] for at in range(0, len(listed), _IDS_AT_ONCE))
        rows = (row for batch in batches for row in self._db.execute(query.where(_COLUMNS.id.in_(batch))))
        return {row.id: row.kind for row in rows if row.tenant == tenant}

    def change_members(self, group_id: str, removed: Collection[ScimMember], added: Collection[ScimMember]) -> None:
        if removed:
            gone = [{"group": group_id, "member": each.id} for each in removed]
            self._db.execute(scim_members.delete().where(_MEMBER_IS), gone)
        if added:
            new = [{"group_id": group_id, "member_id": each.id, "display": each.display} for each in added]
            self._db.execute(scim_members.insert(), new)

    def groups_of(self, member_id: str) -> list[str]:
        """The names of the groups that a user is in, directly or through other groups."""
        return sorted(data["displayName"] for data in self._db.scalars(_GROUPS_OF, {"id": member_id}))

    def users_in(self, group_id: str) -> set[str]:
        """Directly or through other groups."""
        return set(self._db.scalars(_USERS_IN, {"id": group_id}))

    def group_names(self, tenant: str, among: Collection[str]) -> set[str]:
        """Those of these folded names that are provisioned groups."""
        query = sa.select(_COLUMNS.folded_name).where(_of(tenant, "Group"), _COLUMNS.folded_name.in_(among))
        return set(self._db.scalars(query)) if among else set()

    def user_groups(self, tenant: str) -> dict[str, list[str]]:
        """Every provisioned user's groups, from whatever origin."""
        query = sa.select(users.c.id, users.c.groups).where(_of(tenant, "User"), _COLUMNS.user_id == users.c.id)
        return {row.id: row.groups for row in self._db.execute(query)}


def _of(tenant: str, kind: ResourceKind) -> sa.ColumnElement[bool]:
    return (_COLUMNS.tenant == tenant) & (_COLUMNS.kind == kind) & _IS_LIVE
