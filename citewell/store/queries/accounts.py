"""Queries for tenants and users, with their keys, sessions, profiles and preferences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from itertools import chain, islice
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import Field

from citewell.core.keys import Key
from citewell.core.learning import Preference
from citewell.core.principal import Principal, Role, fold, own_label
from citewell.core.records import new_id, pack, unpack
from citewell.store.queries.base import Rows, in_utc, now
from citewell.store.queries.connectors import SourceMemberRows
from citewell.store.schema.accounts import key_uploads, keys, sessions, tenants, user_preferences, users

# Tenants and users.


@dataclass(frozen=True, kw_only=True)
class User:
    id: str
    name: str
    groups: list[str]
    role: Role
    tenant: str
    disabled: bool
    sign_on: Literal["linked", "expected"] | None = None
    """Set if the company's provider decides their groups. They are `expected` until they first sign on."""
    email: str | None = None
    """An address that the provider or an admin vouches for. Slack and connectors know the user by it."""
    directory_id: str | None = None
    """Their id in the company's directory, such as Entra's object id."""
    source_readers: Annotated[tuple[str, ...], Field(exclude=True)] = field(default=(), compare=False)
    """Looked up for one user, and not for a list of them."""

    def principal(self) -> Principal:
        return Principal(
            self.name,
            self.groups,
            role=self.role,
            tenant=self.tenant,
            user_id=self.id,
            source_readers=self.source_readers,
        )


_EXPECTED = "expected:"
"""Stands in the provider's place in the subject of a user who is linked, and has not signed on since."""
_SIGN_ON = sa.case((users.c.subject.startswith(_EXPECTED), "expected"), (users.c.subject.is_not(None), "linked"))
_USERS = sa.select(
    *users.c["id", "name", "groups", "role", "tenant", "disabled", "email", "directory_id"], _SIGN_ON.label("sign_on")
)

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
        stored = {name: value for name, value in vars(user).items() if name in users.c}
        self._insert(users, **stored, folded_name=fold(name))
        return user

    def save_user(self, user: User) -> None:
        changes = {"groups": user.groups, "role": user.role, "disabled": user.disabled}
        self._db.execute(users.update().where(users.c.id == user.id).values(changes))

    def save_identity(self, user: User) -> None:
        """Stores their `email` and `directory_id`. Addresses are reused, so whoever had either before loses it."""
        for column, value in ((users.c.email, user.email), (users.c.directory_id, user.directory_id)):
            if value:
                held = (users.c.tenant == user.tenant) & (column == fold(value))
                self._db.execute(users.update().where(held).values({column: None}))
            self._db.execute(users.update().where(users.c.id == user.id).values({column: value and fold(value)}))

    def user_with_email(self, tenant: str, email: str) -> User | None:
        return self._user((users.c.tenant == tenant) & (users.c.email == fold(email)))

    def user_with_directory_id(self, tenant: str, directory_id: str) -> User | None:
        return self._user((users.c.tenant == tenant) & (users.c.directory_id == fold(directory_id)))

    def user(self, user_id: str) -> User | None:
        return self._user(users.c.id == user_id)

    def user_named(self, tenant: str, name: str) -> User | None:
        return self._user((users.c.tenant == tenant) & (users.c.folded_name == fold(name)))

    def user_known_as(self, tenant: str, subject: str) -> tuple[User, int] | None:
        """To the sign-on provider, with when it last spoke of them."""
        query = _USERS.add_columns(users.c.asserted_at).where(users.c.tenant == tenant, users.c.subject == subject)
        row = self._db.execute(query).first()
        return (
            (self._with_sources(User(**dict(zip(row._fields[:-1], row, strict=False)))), row.asserted_at)
            if row
            else None
        )

    def link(self, user_id: str, subject: str, asserted_at: int) -> bool:
        """False if the user is someone else to the same provider, which is the subject's part before the colon."""
        is_free = users.c.subject.is_(None) | ~users.c.subject.startswith(subject.partition(":")[0])
        same = users.update().where(users.c.id == user_id, is_free | (users.c.subject == subject))
        return self._db.execute(same.values(subject=subject, asserted_at=asserted_at)).rowcount == 1

    def unlink(self, user_id: str) -> None:
        self._db.execute(users.update().where(users.c.id == user_id).values(subject=None, asserted_at=None))

    def expect(self, user_id: str, person: str) -> None:
        """`person` is what `user_expected_as` will find them by."""
        self._db.execute(users.update().where(users.c.id == user_id).values(subject=_EXPECTED + person))

    def user_expected_as(self, tenant: str, person: str) -> User | None:
        return self._user((users.c.tenant == tenant) & (users.c.subject == _EXPECTED + person))

    def user_with_subject(self, tenant: str, person: str) -> User | None:
        """Whoever is, or is expected to be, this person at any provider."""
        return self._user((users.c.tenant == tenant) & users.c.subject.endswith(f":{person}", autoescape=True))

    def enabled_admins(self, tenant: str) -> list[str]:
        """Their ids."""
        query = sa.select(users.c.id).where(users.c.tenant == tenant, users.c.role == "admin", ~users.c.disabled)
        return list(self._db.scalars(query))

    def users(self, tenant: str, search: str, after: str, limit: int) -> list[User]:
        query = _USERS.where(users.c.tenant == tenant, users.c.folded_name > after).order_by(users.c.folded_name)
        found = (User(**row._asdict()) for row in self._db.execute(query).all())
        return list(islice((u for u in found if any(search in fold(name) for name in (u.name, *u.groups))), limit))

    def memberships(self, tenant: str) -> list[str]:
        """Each group once for each of its members."""
        return list(chain.from_iterable(self._db.scalars(sa.select(users.c.groups).where(users.c.tenant == tenant))))

    def _user(self, condition: Any) -> User | None:
        row = self._db.execute(_USERS.where(condition)).first()
        return self._with_sources(User(**row._asdict())) if row else None

    def _with_sources(self, user: User) -> User:
        known_by = filter(None, [user.email]), filter(None, [user.directory_id])
        return replace(user, source_readers=SourceMemberRows(self._db).readers_of(user.principal(), *known_by))


# Users' keys, by their hashes.

_KEYS = sa.select(
    *(keys.c[each.name] for each in fields(Key) if each.name != "user"), users.c.name.label("user"), keys.c.user_id
).join_from(keys, users)
_WITH_HASH = _KEYS.where(keys.c.sha256 == sa.bindparam("sha256"))


class KeyRows(Rows):
    def add(self, user_id: str, sha256: str, key: Key) -> None:
        stored = {name: value for name, value in vars(key).items() if name != "user"}
        self._insert(keys, sha256=sha256, user_id=user_id, **stored)

    def with_hash(self, sha256: str) -> tuple[Key, str] | None:
        """The key, and its user's id."""
        row = self._db.execute(_WITH_HASH, {"sha256": sha256}).first()
        return (_key(row), row.user_id) if row else None

    def get(self, tenant: str, key_id: str) -> Key | None:
        row = self._db.execute(_KEYS.where(keys.c.id == key_id, users.c.tenant == tenant)).first()
        return _key(row) if row else None

    def of(self, user_id: str) -> list[Key]:
        return list(map(_key, self._db.execute(_KEYS.where(keys.c.user_id == user_id).order_by(keys.c.created_at))))

    def remove(self, key_id: str) -> None:
        self._db.execute(keys.delete().where(keys.c.id == key_id))

    def remove_all(self, user_id: str) -> None:
        self._db.execute(keys.delete().where(keys.c.user_id == user_id))

    def note_upload(self, key: Key, run_id: str, *, started: bool) -> None:
        if not self.uploaded(key, run_id, started=False):
            row = sa.select(sa.literal(run_id), keys.c.user_id, keys.c.name, sa.literal(started))
            self._db.execute(key_uploads.insert().from_select(key_uploads.c.keys(), row.where(keys.c.id == key.id)))

    def uploaded(self, key: Key, run_id: str, *, started: bool) -> bool:
        """Whether its upload led to the run, and with `started`, whether that upload made it."""
        same = (keys.c.user_id == key_uploads.c.user_id) & (keys.c.name == key_uploads.c.name)
        query = sa.select(key_uploads.c.started).where(same, keys.c.id == key.id, key_uploads.c.run_id == run_id)
        return self._db.scalar(query) in ((True,) if started else (True, False))


def _key(row: sa.Row[*tuple[Any, ...]]) -> Key:
    return Key(**{name: value for name, value in in_utc(row).items() if name != "user_id"})


# Browsers' sessions and the codes of sign-in links, by their digests.

Kind = Literal["session", "link", "disabled"]
"""One that is `disabled` opens nothing. It is kept so that its holder can be told why."""


class SessionRows(Rows):
    def add(self, kind: Kind, digest: str, user_id: str, expires_at: datetime) -> None:
        self._db.execute(sessions.delete().where(sessions.c.expires_at <= now()))
        self._insert(sessions, digest=digest, user_id=user_id, kind=kind, expires_at=expires_at)

    def holder(self, kind: Kind, digest: str) -> str | None:
        """The id of its user, unless it has expired."""
        is_live = (sessions.c.digest == digest) & (sessions.c.kind == kind) & (sessions.c.expires_at > now())
        user_id: str | None = self._db.scalar(sa.select(sessions.c.user_id).where(is_live))
        return user_id

    def remove(self, digest: str) -> None:
        self._db.execute(sessions.delete().where(sessions.c.digest == digest))

    def remove_all(self, user_id: str) -> None:
        self._db.execute(sessions.delete().where(sessions.c.user_id == user_id))

    def disable_all(self, user_id: str) -> None:
        self._db.execute(sessions.update().where(sessions.c.user_id == user_id).values(kind="disabled"))


# What is known about each user, such as their name and country. It is shown to the chat model, and grants nothing.


class ProfileRows(Rows):
    def of(self, principal: Principal) -> dict[str, str]:
        """Empty for a principal with no stored user. Sign-on's fields prevail over written ones of the same name."""
        claimed = self.claimed(principal)
        taken = set(map(fold, claimed))
        written = self._fields(principal, users.c.profile)
        return claimed | {name: value for name, value in written.items() if fold(name) not in taken}

    def claimed(self, principal: Principal) -> dict[str, str]:
        """The fields that sign-on supplies."""
        return self._fields(principal, users.c.claimed_profile)

    def put(self, user_id: str, fields: Mapping[str, str]) -> None:
        self._db.execute(users.update().where(users.c.id == user_id).values(profile=dict(fields)))

    def put_claimed(self, user_id: str, fields: Mapping[str, str]) -> None:
        self._db.execute(users.update().where(users.c.id == user_id).values(claimed_profile=dict(fields)))

    def _fields(self, principal: Principal, column: sa.Column[dict[str, str]]) -> dict[str, str]:
        theirs = (users.c.tenant == principal.tenant) & (users.c.folded_name == fold(principal.name))
        return self._db.scalar(sa.select(column).where(theirs)) or {}


# What each user has asked to have remembered.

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
