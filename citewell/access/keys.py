"""Keys for programs. Each may do only what both its scopes and its user allow."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from citewell.access.accounts import Accounts, issue_key, named_user, require_way_in
from citewell.access.names import checked_name
from citewell.core.errors import Forbidden, InvalidInput, NotFound, StateConflict
from citewell.core.keys import Key, KeyScope
from citewell.core.limits import MAX_KEYS
from citewell.core.principal import Principal, fold
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.accounts import User
from citewell.store.queries.base import now


class Keys:
    def __init__(self, catalog: Catalog, accounts: Accounts, signed_on_days: float) -> None:
        self._signed_on_days = signed_on_days
        self._catalog = catalog
        self._accounts = accounts

    def add(
        self, by: Principal, user: str | None, name: str, scopes: Sequence[KeyScope], expires_at: datetime | None
    ) -> tuple[Key, str]:
        """For the caller or, by an admin, for another user. Gives the key and its secret."""
        name, until = checked_name(name, "a key's name", slashes=True), expires_at and _in_utc(expires_at)
        if not scopes:
            raise InvalidInput("A key needs a scope.", "Give `upload` for a portal, or `read` and `ask` for a client.")
        if until and until <= now():
            raise InvalidInput("The key would have expired already.", "Give a time in the future.", "bad_date")
        with self._catalog.write() as tx:
            holder = self._holder(tx, by, user)
            if holder.role != "admin" and {"admin", "metrics", "scim"}.intersection(scopes):
                raise Forbidden("Only an admin's key can have the scope `admin`, `metrics` or `scim`.", "Leave it out.")
            if len(tx.keys.of(holder.id)) >= MAX_KEYS:
                raise StateConflict(f"A user can have {MAX_KEYS} keys.", "Revoke one first.", "too_many_keys")
            if holder.sign_on:
                # The provider cannot tell Citewell that they have left.
                latest = now() + timedelta(days=self._signed_on_days)
                until = min(until or latest, latest)
            key, secret = issue_key(tx, holder, name, sorted(set(scopes)), until)
            ends = f"until {until:%Y-%m-%d %H:%M} UTC" if until else "with no end"
            tx.audit.note(by, "key", holder.name, "added", f"{key.id}, to {', '.join(sorted(set(scopes)))}, {ends}")
        return key, secret

    def listed(self, by: Principal, user: str | None) -> list[Key]:
        with self._catalog.read() as tx:
            return tx.keys.of(self._holder(tx, by, user).id)

    def revoke(self, by: Principal, key_id: str) -> Key:
        with self._catalog.write() as tx:
            key = tx.keys.get(by.tenant, key_id)
            if key is None or not (by.is_admin or fold(key.user) == fold(by.name)):
                raise NotFound("There is no such key.", "See the list of keys.")
            holder = self._holder(tx, by, key.user)
            if holder.id == self._accounts.admin_id and key.scopes is None:
                raise StateConflict("The admin key can be replaced, not revoked.", "Run `citewell users key admin`.")
            tx.keys.remove(key.id)
            if key.scopes is None:
                require_way_in(tx, by, holder)
                # It may have opened some.
                tx.sessions.remove_all(holder.id)
            tx.audit.note(by, "key", key.user, "revoked", key.id)
        return key

    def uploaded(self, key: Key, run_id: str, *, started: bool) -> bool:
        with self._catalog.read() as tx:
            return tx.keys.uploaded(key, run_id, started=started)

    def started_version(self, key: Key, document_id: str, number: int) -> bool:
        with self._catalog.read() as tx:
            version = tx.versions.get(document_id, number)
            return version is not None and tx.keys.uploaded(key, version.run_id, started=True)

    def _holder(self, tx: Transaction, by: Principal, user: str | None) -> User:
        if by.user_id and fold(user or by.name) == fold(by.name):
            return named_user(tx, by.tenant, by.name)
        return self._accounts.within_reach(tx, by, user or by.name, "manage another user's keys")


def _in_utc(moment: datetime) -> datetime:
    """The end of time, as some write "never", is held to a day that every zone has."""
    latest = datetime(9999, 12, 30, tzinfo=UTC)
    return max(min(moment.replace(tzinfo=moment.tzinfo or UTC), latest), datetime(2000, 1, 1, tzinfo=UTC)).astimezone(
        UTC
    )
