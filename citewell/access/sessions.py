"""Signing a browser in, with a key, a one-time link or the company's sign-on."""

import hmac
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

from citewell.access.accounts import Accounts, disabled_account
from citewell.core.errors import StateConflict, Unauthenticated
from citewell.core.principal import Principal
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.accounts import Kind
from citewell.store.queries.base import now

_LINK_LIFETIME = timedelta(hours=24)


@dataclass(frozen=True)
class SessionToken:
    """A session's token or a link's code. Only its digest is kept."""

    secret: str
    expires_at: datetime


class Sessions:
    def __init__(self, catalog: Catalog, accounts: Accounts, days: float, admin_key: str | None) -> None:
        self._catalog = catalog
        self._accounts = accounts
        self._lifetime = timedelta(days=days)
        # The catalog never learns that this key was changed, so its sessions end by no longer being found.
        self._pepper = (admin_key or "").encode(errors="replace")

    def link(self, by: Principal, name: str) -> SessionToken:
        with self._catalog.write() as tx:
            user = self._accounts.within_reach(tx, by, name, "make sign-in links")
            self._accounts.principal_of(user)
            tx.audit.note(by, "link", user.name, "made")
            return self._issue(tx, "link", user.id, _LINK_LIFETIME)

    def open_with_key(self, key: str) -> SessionToken:
        self._accounts.authenticate(key.strip())  # A stranger's attempt must not cost a write.
        with self._catalog.write() as tx:
            user_id = self._accounts.authenticate(key.strip(), tx).user_id or self._accounts.admin_id
            return self._open(tx, user_id, "key", self._lifetime)

    def open_signed_on(self, user_id: str, lifetime: timedelta) -> SessionToken:
        with self._catalog.write() as tx:
            return self._open(tx, user_id, "sign-on", lifetime)

    def open_with_link(self, code: str, unless_signed_in: str = "") -> SessionToken:
        """The link stays unused if that token is the session of someone else."""
        with self._catalog.write() as tx:
            user_id = tx.sessions.holder("link", self._digest(code))
            if user_id is None:
                self._tell_if_disabled(tx, code)
                raise Unauthenticated(
                    "This link has been used, or has expired.",
                    "Sign in with your key, or ask for a new link.",
                    "invalid_link",
                )
            if tx.sessions.holder("session", self._digest(unless_signed_in)) not in (None, user_id):
                raise StateConflict(
                    "This link is for another user than the one who is signed in.",
                    "Sign out first, or send it again with `replace`.",
                    "already_signed_in",
                )
            tx.sessions.remove(self._digest(code))
            return self._open(tx, user_id, "link", self._lifetime)

    def principal(self, token: str) -> Principal:
        with self._catalog.read() as tx:
            user_id = tx.sessions.holder("session", self._digest(token))
            if user_id is None:
                self._tell_if_disabled(tx, token)
                raise Unauthenticated("Your session has ended.", "Sign in again.", "session_ended")
            return self._accounts.principal_of(tx.accounts.user(user_id))

    def close(self, token: str) -> None:
        with self._catalog.write() as tx:
            tx.sessions.remove(self._digest(token))

    def _tell_if_disabled(self, tx: Transaction, secret: str) -> None:
        if tx.sessions.holder("disabled", self._digest(secret)):
            raise disabled_account()

    def _open(self, tx: Transaction, user_id: str, means: str, lifetime: timedelta) -> SessionToken:
        user = self._accounts.principal_of(tx.accounts.user(user_id))
        tx.audit.note(user, "session", user.name, "opened", f"by {means}")
        return self._issue(tx, "session", user_id, lifetime)

    def _issue(self, tx: Transaction, kind: Kind, user_id: str, lifetime: timedelta) -> SessionToken:
        made = SessionToken(secrets.token_urlsafe(32), now() + lifetime)
        tx.sessions.add(kind, self._digest(made.secret), user_id, made.expires_at)
        return made

    def _digest(self, secret: str) -> str:
        return hmac.digest(self._pepper, secret.encode(errors="replace"), "sha256").hex()
