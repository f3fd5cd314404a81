"""Users and their keys."""

import hashlib
import hmac
import secrets
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime

from citewell.access.names import as_email, checked_groups, checked_name, checked_readers
from citewell.access.policy import is_operator, require_admin
from citewell.core.audit import digest_of
from citewell.core.edits import Expected, require_unchanged
from citewell.core.errors import Forbidden, InvalidInput, NotFound, StateConflict, Unauthenticated
from citewell.core.keys import Key, KeyScope
from citewell.core.principal import ADMIN, DEFAULT_TENANT, EVERYONE, SOURCE, Principal, Role, fold
from citewell.core.records import new_id
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.accounts import User
from citewell.store.queries.base import now


class Accounts:
    def __init__(self, catalog: Catalog, admin_key: str | None, *, role_from_sign_on: bool = False) -> None:
        self._catalog = catalog
        self.role_from_sign_on = role_from_sign_on
        self._admin_key_is_set = admin_key is not None
        self.local_token = _new_key()
        """Acts as the admin key while this process lives. It is for the CLI, which reads it from the data folder."""
        self._admin_hashes = [_hash(key.strip()) for key in (self.local_token, admin_key) if key]
        with catalog.write() as tx:
            admin = tx.accounts.user_named(DEFAULT_TENANT, ADMIN.name)
            self.admin_id = (admin or tx.accounts.add_user(DEFAULT_TENANT, ADMIN.name, [], "admin")).id

    def first_admin_key(self) -> str | None:
        """Makes the admin key if there is none yet. Only its hash is kept, so this is the one time it can be shown."""
        with self._catalog.write() as tx:
            if self._admin_key_is_set or any(key.scopes is None for key in tx.keys.of(self.admin_id)):
                return None
            return issue_key(tx, named_user(tx, DEFAULT_TENANT, ADMIN.name))[1]

    def identify(self, secret: str, within: Transaction | None = None) -> tuple[Principal, Key | None]:
        """Whose key this is, and the key itself if it has scopes, which the caller has to hold them to."""
        digest = _hash(secret)
        if any(hmac.compare_digest(digest, known) for known in self._admin_hashes):
            return ADMIN, None
        with nullcontext(within) if within else self._catalog.read() as tx:
            key, user_id = tx.keys.with_hash(digest) or (None, "")
            user = tx.accounts.user(user_id) if key else None
        is_replaced = user_id == self.admin_id and self._admin_key_is_set and key and key.scopes is None
        if key is None or user is None or is_replaced:
            raise Unauthenticated("This key is not valid.", "Ask an admin for a key.", "invalid_key")
        if user.disabled:
            raise disabled_account()
        if key.expires_at and key.expires_at <= now():
            raise Unauthenticated("This key has expired.", "Make another, or ask an admin for one.", "expired_key")
        return self.principal_of(user), None if key.scopes is None else key

    def authenticate(self, secret: str, within: Transaction | None = None) -> Principal:
        """For what gives all of a user's rights, as a session does."""
        principal, key = self.identify(secret, within)
        if key:
            raise Forbidden("This key is for a program, and cannot sign in.", "Use your own key.", "out_of_scope")
        return principal

    def acting(self, principal: Principal, *, tenant: str | None = None, user: str | None = None) -> Principal:
        """The admin key's holder as another tenant's admin, or as one of its users."""
        # A caller that lost the name on the way must not get the admin's own view instead.
        if any(name is not None and not name.strip() for name in (tenant, user)):
            raise InvalidInput("The user or tenant to act as is blank.", "Name one, or leave it out.", "bad_name")
        target = fold(tenant) if tenant else principal.tenant
        if target == principal.tenant and not user:
            return principal
        if not is_operator(principal):
            raise Forbidden(
                "Only the admin key may act as another user or in another tenant.", "Use CITEWELL_ADMIN_KEY."
            )
        with self._catalog.read() as tx:
            if user:
                return self.principal_of(named_user(tx, target, user))
            if not tx.accounts.has_tenant(target):
                raise NotFound(f"There is no tenant {target!r}.", "A tenant is made along with its first user.")
        return replace(ADMIN, tenant=target)

    def current(self, principal: Principal) -> Principal:
        """The principal as it stands now. One that a program made up is trusted, and its name is its address."""
        if principal.user_id is None and principal.is_admin:
            return principal
        with self._catalog.read() as tx:
            if principal.user_id is None:
                return replace(principal, source_readers=tx.source_members.readers_of(principal, [principal.name]))
            stored = self.principal_of(tx.accounts.user(principal.user_id))
        return replace(stored, shared_with=principal.shared_with, reviewer=principal.reviewer)

    def add_user(
        self,
        by: Principal,
        name: str,
        groups: Sequence[str] = (),
        role: Role = "member",
        tenant: str | None = None,
        email: str | None = None,
    ) -> tuple[User, str]:
        """A new user and their key. A name that is an address is their `email` too, unless another user has it."""
        require_admin(by, "add users")
        name, groups = checked_name(name, "a user's name"), checked_groups(groups)
        tenant = fold(checked_name(tenant, "a tenant's name")) if tenant else by.tenant
        if tenant != by.tenant and not is_operator(by):
            raise Forbidden("Only the admin key may add users to another tenant.", "Use CITEWELL_ADMIN_KEY.")
        with self._catalog.write() as tx:
            # What the admin key uploads to any tenant is owned by this name, so a member must not be able to take it.
            if tx.accounts.user_named(tenant, name) or (fold(name) == ADMIN.name and role != "admin"):
                raise StateConflict(f"The name {name!r} is taken.", "Choose another.", "user_exists")
            user = tx.accounts.add_user(tenant, name, groups, role)
            tx.audit.note(replace(by, tenant=tenant), "user", user.name, "added", standing(user))
            if email is None and not tx.accounts.user_with_email(tenant, name):
                email = as_email(name)
            user = _with_email(tx, replace(by, tenant=tenant), user, email)
            return user, issue_key(tx, user)[1]

    def change_user(
        self,
        by: Principal,
        name: str,
        *,
        groups: Sequence[str] | None = None,
        role: Role | None = None,
        disabled: bool | None = None,
        email: str | None = None,
        expected: Expected | None = None,
        by_provider: bool = False,
    ) -> User:
        """What is left out stays. Only a change `by_provider` can alter what sign-on decides, or leave no admin."""
        require_admin(by, "change users")
        with self._catalog.write() as tx:
            user = before = named_user(tx, by.tenant, name)
            if user.id == self.admin_id or (fold(user.name) == ADMIN.name and role == "member"):
                raise Forbidden("The built-in admin cannot be changed.", "Add another user with the role you need.")
            # A form shows a missing address as a blank one.
            is_blank = user.email is None and (expected or {}).get("email") == ""
            require_unchanged(expected, vars(user) | ({"email": ""} if is_blank else {}))
            user = replace(
                user,
                groups=user.groups if groups is None else checked_groups(groups),
                role=role or user.role,
                disabled=user.disabled if disabled is None else disabled,
            )
            tx.accounts.save_user(user)
            if not by_provider:
                self._check_change(tx, by, before, user)
            record_change(tx, by, before, user)
            return _with_email(tx, by, user, email)

    def _check_change(self, tx: Transaction, by: Principal, before: User, after: User) -> None:
        regrouped = set(map(fold, before.groups)) ^ set(map(fold, after.groups))
        if tx.scim.is_provisioned(before.id) and (decided := tx.scim.group_names(by.tenant, regrouped)):
            cause = f"The directory decides who is in {min(decided)!r}."
            raise StateConflict(cause, "Make the change there, and SCIM brings it here.", "from_scim")
        if before.sign_on and (regrouped or (self.role_from_sign_on and before.role != after.role)):
            raise StateConflict(
                f"The {'groups' if regrouped else 'role'} of {before.name} would be put back at their next sign-on.",
                "Make the change there, or unlink the user from sign-on.",
                "from_sign_on",
            )
        # The built-in admin does not count, since nobody may have its key to hand. Its holder can always get back in.
        if by.user_id and before.role == "admin" and not set(tx.accounts.enabled_admins(by.tenant)) - {self.admin_id}:
            raise StateConflict(f"{before.name} is the last admin.", "Make someone else an admin first.", "last_admin")

    def link(self, by: Principal, name: str, subject: str | None = None) -> User:
        """Hands a user over to sign-on, which decides their groups from now on.

        They are the person whose id at the provider is `subject`, or else the next to sign on under their name.
        """
        with self._catalog.write() as tx:
            user = self.within_reach(tx, by, name, "link users")
            if fold(user.name) == ADMIN.name:
                raise Forbidden("The user `admin` cannot be linked to sign-on.", "Add another user with that role.")
            if user.sign_on == "linked":
                raise StateConflict(f"{user.name} is linked already.", "Unlink them first.", "already_linked")
            person = digest_of(subject.strip()) if subject and subject.strip() else user.id
            other = tx.accounts.user_with_subject(by.tenant, person)
            if other and other.id != user.id:
                raise StateConflict(
                    f"That person is the user {other.name}.", "Unlink that user first.", "already_linked"
                )
            tx.accounts.expect(user.id, person)
            tx.audit.note(by, "user", user.name, "linked", f"to sign-on, by {'name' if person == user.id else 'id'}")
        return replace(user, sign_on="expected")

    def unlink(self, by: Principal, name: str) -> User:
        """Forgets who the user is to the provider, and ends their sessions. Their groups can then be edited."""
        with self._catalog.write() as tx:
            user = replace(self.within_reach(tx, by, name, "unlink users"), sign_on=None)
            tx.accounts.unlink(user.id)
            require_way_in(tx, by, user)
            tx.profiles.put_claimed(user.id, {})
            tx.sessions.remove_all(user.id)
            tx.audit.note(by, "user", user.name, "unlinked")
        return user

    def new_key(self, by: Principal, name: str) -> str:
        """A key in place of all that the user has. Their sessions and links end with it."""
        with self._catalog.write() as tx:
            user = self.within_reach(tx, by, name, "replace keys")
            if user.id == self.admin_id and self._admin_key_is_set:
                raise StateConflict("The admin key comes from the settings.", "Change CITEWELL_ADMIN_KEY and restart.")
            tx.sessions.remove_all(user.id)
            tx.keys.remove_all(user.id)
            tx.audit.note(by, "key", user.name, "replaced")
            return issue_key(tx, user)[1]

    def listed(self, by: Principal, search: str, after: str, limit: int) -> list[User]:
        """By name. `search` is part of a name or of a group."""
        require_admin(by, "list users")
        with self._catalog.read() as tx:
            return tx.accounts.users(by.tenant, fold(search), after, limit)

    def groups(self, by: Principal) -> dict[str, int]:
        """How many members each has. A group exists for as long as someone is in it."""
        require_admin(by, "list groups")
        with self._catalog.read() as tx:
            return dict(sorted(Counter(map(fold, tx.accounts.memberships(by.tenant))).items()))

    def unknown_readers(self, by: Principal, readers: Sequence[str]) -> list[str]:
        """Those that stand for no user of the tenant. They are allowed, since someone may join later."""
        with self._catalog.read() as tx:
            known = {EVERYONE, f"user:{ADMIN.name}", *(f"group:{fold(g)}" for g in tx.accounts.memberships(by.tenant))}
            others = (
                reader
                for reader in checked_readers(readers)
                if fold(reader) not in known and not reader.startswith(SOURCE)
            )
            return [r for r in others if not (r.startswith("user:") and tx.accounts.user_named(by.tenant, r[5:]))]

    def within_reach(self, tx: Transaction, by: Principal, name: str, action: str) -> User:
        """A user whose credentials this admin may make. Those of the built-in admin open every tenant."""
        require_admin(by, action)
        user = named_user(tx, by.tenant, name)
        if user.id == self.admin_id and not is_operator(by):
            raise Forbidden(f"Only the admin key may {action} for itself.", "Use `citewell users` on the server.")
        return user

    def principal_of(self, user: User | None) -> Principal:
        if user is None or user.disabled:
            raise Forbidden("This user is disabled.", "Ask an admin to enable them.", "user_disabled")
        return ADMIN if user.id == self.admin_id else user.principal()


def record_change(tx: Transaction, by: Principal, before: User, after: User) -> None:
    """Audits a saved change, and ends the sessions of a user whom it disabled."""
    if after.disabled != before.disabled:
        tx.audit.note(by, "user", after.name, "disabled" if after.disabled else "enabled")
        (tx.sessions.disable_all if after.disabled else tx.sessions.remove_all)(after.id)
    if standing(after) != standing(before):
        tx.audit.note(by, "user", after.name, "changed", f"{standing(after)}; before: {standing(before)}")


def record_identity(tx: Transaction, by: Principal, before: User, after: User) -> User:
    """Saves and audits a new `email` or `directory_id`, since these decide what the user may read at a source."""
    if changed := [name for name in ("email", "directory_id") if getattr(before, name) != getattr(after, name)]:
        tx.accounts.save_identity(after)
        tx.audit.note(by, "user", after.name, "changed", " and ".join(changed))
    return after


def _with_email(tx: Transaction, by: Principal, user: User, given: str | None) -> User:
    """None leaves their address as it is, and a blank one removes it."""
    if given is None:
        return user
    if (email := as_email(given)) is None and given.strip():
        raise InvalidInput(f"{given[:60]!r} is not an e-mail address.", "Write ana@example.com.", "bad_address")
    if email and (other := tx.accounts.user_with_email(user.tenant, email)) and other.id != user.id:
        raise StateConflict(f"That is the address of {other.name}.", "Remove it from that user first.", "email_taken")
    return record_identity(tx, by, user, replace(user, email=email))


def named_user(tx: Transaction, tenant: str, name: str) -> User:
    user = tx.accounts.user_named(tenant, name)
    if user is None:
        raise NotFound(f"There is no user {name[:60]!r}.", "Add one with `citewell users add` or POST /v1/users.")
    return user


def require_way_in(tx: Transaction, by: Principal, user: User) -> None:
    """Refuses a change, already made in `tx`, by which a user would lock themselves out."""
    if by.user_id == user.id and user.sign_on != "linked" and all(key.scopes for key in tx.keys.of(user.id)):
        raise StateConflict(
            "This is your only way to sign in.", "If it is no longer safe, ask an admin for a new key.", "only_way_in"
        )


def disabled_account() -> Unauthenticated:
    return Unauthenticated("Your account is disabled.", "Ask an admin to enable it.", "user_disabled")


def standing(user: User) -> str:
    """As the audit log has it."""
    return f"{user.role}, in {', '.join(user.groups) or 'no group'}"


def issue_key(
    tx: Transaction, user: User, name: str = "", scopes: list[KeyScope] | None = None, until: datetime | None = None
) -> tuple[Key, str]:
    key = Key(id=new_id("key"), user=user.name, name=name, scopes=scopes, created_at=now(), expires_at=until)
    secret = _new_key()
    tx.keys.add(user.id, _hash(secret), key)
    return key, secret


def _new_key() -> str:
    return f"cw_{secrets.token_urlsafe(32)}"


def _hash(key: str) -> str:
    # Keys are 256 random bits, so a slow, salted hash would add nothing.
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
