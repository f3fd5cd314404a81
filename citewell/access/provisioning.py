"""What a directory's users and groups mean in Citewell. `scim.py` speaks the protocol that they arrive by.

A provisioned user's membership of a provisioned group is the directory's to decide. Their other groups stay as sign-on
or an admin set them.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count

from citewell.access.accounts import record_change, record_identity, standing
from citewell.access.names import as_email, checked_name
from citewell.core.audit import digest_of
from citewell.core.errors import StateConflict
from citewell.core.principal import ADMIN, Principal, Role, fold
from citewell.core.records import new_id
from citewell.core.runs import Json
from citewell.core.settings import Settings
from citewell.store.catalog import Transaction
from citewell.store.queries.accounts import User
from citewell.store.queries.base import now
from citewell.store.queries.scim import ResourceKind, ScimMember, ScimRow

_NAMED_BY = {"User": "userName", "Group": "displayName"}


def is_unique_id(text: str) -> bool:
    """Whether it can only be one person's, as a UUID is. Two systems may give a short number to different people."""
    return len(text) >= 16


def with_provisioned_groups(tx: Transaction, user: User, gone: str = "") -> User:
    """For a provisioned user. `gone` is the folded name that a provisioned group has just given up."""
    decided = {gone, *tx.scim.group_names(user.tenant, [fold(name) for name in user.groups])}
    others = [name for name in user.groups if fold(name) not in decided]
    return replace(user, groups=sorted([*others, *tx.scim.groups_of(user.id)]))


def role_among(groups: Sequence[str], admin_group: str) -> Role:
    return "admin" if fold(admin_group.removeprefix("/")) in map(fold, groups) else "member"


@dataclass
class Provisioner:
    """The changes of one request. `data` is a resource as SCIM writes it, and `members` maps ids to display names."""

    tx: Transaction
    by: Principal
    settings: Settings
    disabled: list[User] = field(default_factory=list)
    """Those whose runs and streams the caller has to stop after the commit."""

    def add_user(self, data: Json) -> ScimRow:
        row, accounts = self._new_row("User", data), self.tx.accounts
        for former in self.tx.scim.deleted_users(row.tenant, row.folded_name):
            # If it is the same person after all, their sign-on has to lead to the new user.
            accounts.unlink(former)
        user = self._existing_user(row)
        if user is None:
            name = checked_name(data["userName"], "a user's name")
            names = chain([name], (f"{name} ({number})" for number in count(2)))
            free = next(
                each for each in names if fold(each) != ADMIN.name and not accounts.user_named(row.tenant, each)
            )
            user = accounts.add_user(row.tenant, free, [], "member")
        self.tx.audit.note(self.by, "user", user.name, "provisioned", standing(user))
        self.tx.scim.add(row := replace(row, id=user.id))
        self._apply(user, {}, data)
        return row

    def _existing_user(self, row: ScimRow) -> User | None:
        """The user from before provisioning began who is this person."""
        accounts, tenant, email = self.tx.accounts, row.tenant, _email(row.data)

        def is_free(user: User | None) -> bool:
            return user is not None and fold(user.name) != ADMIN.name and not self.tx.scim.has_known(user.id)

        if is_unique_id(person := row.external_id or ""):
            by_id = (
                accounts.user_with_directory_id(tenant, person),
                accounts.user_with_subject(tenant, digest_of(person)),
            )
            if user := next(filter(is_free, by_id), None):
                return user
        addresses = list(filter(None, (as_email(row.folded_name), email)))
        verified = (accounts.user_with_email(tenant, each) for each in addresses)
        if user := next(filter(is_free, verified), None):
            return user
        user = next(
            filter(is_free, (accounts.user_named(tenant, each) for each in (row.folded_name, *addresses))), None
        )
        is_trusted = self.settings.oidc_trust_email or self.settings.oidc_link == "always"
        if user and user.sign_on == "linked" and not is_trusted:
            raise StateConflict(
                f"Someone signed on as {user.name}, and the provider did not vouch for that name.",
                "Send their id at the provider as externalId, or turn on CITEWELL_OIDC_TRUST_EMAIL.",
            )
        return user

    def change_user(self, before: ScimRow, data: Json) -> ScimRow:
        row = self._saved(before, data)
        if user := self.tx.accounts.user(row.id):
            self._apply(user, before.data, data)
        return row

    def remove_user(self, row: ScimRow) -> None:
        """They are disabled, and what they own is kept until an admin erases them."""
        self.tx.scim.remove(row)
        if user := self.tx.accounts.user(row.id):
            self._save_user(user, replace(user, disabled=True, email=None, directory_id=None))

    def _apply(self, user: User, before: Json, data: Json) -> None:
        """Only a change from inactive enables a user, so a routine update does not undo an admin's disabling."""
        is_revived = before.get("active") is False and data.get("active") is True
        # Entra's default `externalId` is a nickname, which must not replace the object id that sign-on has given.
        follows = user.directory_id in (None, fold(before.get("externalId", "")))
        changed = replace(
            user,
            disabled=data.get("active") is False or (user.disabled and not is_revived),
            email=_email(data) or (None if _email(before) else user.email),
            directory_id=(fold(data.get("externalId", "")) or None) if follows else user.directory_id,
        )
        self._save_user(user, changed)

    def add_group(self, data: Json, members: Mapping[str, str | None]) -> ScimRow:
        self.tx.scim.add(row := self._new_row("Group", data))
        self.tx.audit.note(self.by, "group", data["displayName"], "provisioned")
        self._regroup(self._set_members(row, [], members) | self._holders(row))
        return row

    def change_group(
        self, before: ScimRow, data: Json, present: Sequence[ScimMember], members: Mapping[str, str | None]
    ) -> ScimRow:
        """`members` takes the place of those that are `present`, which may be only some of the group's."""
        row = self._saved(before, data)
        affected = self._set_members(row, present, members)
        if data["displayName"] == before.data["displayName"]:
            self._regroup(affected)
        else:
            self.tx.audit.note(self.by, "group", data["displayName"], "renamed", f"from {before.data['displayName']}")
            self._regroup(affected | self.tx.scim.users_in(row.id) | self._holders(row), before.folded_name)
        return row

    def remove_group(self, row: ScimRow) -> None:
        affected = self.tx.scim.users_in(row.id)
        self.tx.scim.remove(row)
        self.tx.audit.note(self.by, "group", row.data["displayName"], "removed")
        self._regroup(affected, row.folded_name)

    def _set_members(self, row: ScimRow, present: Sequence[ScimMember], members: Mapping[str, str | None]) -> set[str]:
        """Gives the users whose groups may have changed. An unknown id, such as an erased user's, is passed over."""
        kinds = self.tx.scim.kinds(row.tenant, members)
        wanted = {ScimMember(each, kind, members[each]) for each, kind in kinds.items()}
        removed, added = set(present) - wanted, wanted - set(present)
        self.tx.scim.change_members(row.id, removed, added)
        reached = ({each.id} if each.kind == "User" else self.tx.scim.users_in(each.id) for each in removed | added)
        return set(chain.from_iterable(reached))

    def _holders(self, row: ScimRow) -> set[str]:
        """The provisioned users who were in a group of this name before the directory took it over."""
        held = self.tx.scim.user_groups(row.tenant).items()
        return {user_id for user_id, groups in held if row.folded_name in map(fold, groups)}

    def _regroup(self, user_ids: Iterable[str], gone: str = "") -> None:
        for user in filter(None, map(self.tx.accounts.user, user_ids)):
            self._save_user(user, user, gone)

    def _save_user(self, before: User, user: User, gone: str = "") -> None:
        user = with_provisioned_groups(self.tx, user, gone)
        admins = self.settings.oidc_admin_group
        if admins and role_among(user.groups, admins) != role_among(before.groups, admins):
            user = replace(user, role=role_among(user.groups, admins))
        self.tx.accounts.save_user(user)
        record_change(self.tx, self.by, before, user)
        record_identity(self.tx, self.by, before, user)
        if user.disabled and not before.disabled:
            self.disabled.append(user)

    def _new_row(self, kind: ResourceKind, data: Json) -> ScimRow:
        return ScimRow(
            id=new_id("grp"),
            tenant=self.by.tenant,
            kind=kind,
            folded_name=self._free_name(kind, data, None),
            external_id=data.get("externalId"),
            data=data,
            created_at=now(),
            updated_at=now(),
        )

    def _saved(self, before: ScimRow, data: Json) -> ScimRow:
        name = self._free_name(before.kind, data, before.id)
        row = replace(before, folded_name=name, external_id=data.get("externalId"), data=data, updated_at=now())
        self.tx.scim.save(row)
        return row

    def _free_name(self, kind: ResourceKind, data: Json, own_id: str | None) -> str:
        attribute = _NAMED_BY[kind]
        name = checked_name(data.get(attribute, ""), f"a {attribute}", slashes=kind == "Group")
        checked_name(data.get("externalId", "").strip() or name, "an externalId", slashes=True)
        if any(each.id != own_id for each in self.tx.scim.found(self.by.tenant, kind, {"folded_name": fold(name)})):
            raise StateConflict(f"The {attribute} {name!r} is taken.", "Give each its own in the directory.")
        return fold(name)


def _email(data: Json) -> str | None:
    """The primary address, or the one for work, or else a `userName` that is one. Others may be the user's own word."""
    emails = data.get("emails", [])
    official = chain((each for each in emails if each.get("primary")), (e for e in emails if e.get("type") == "work"))
    return next(filter(None, map(as_email, [*(each.get("value") for each in official), data.get("userName")])), None)
