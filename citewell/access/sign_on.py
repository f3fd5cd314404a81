"""The user behind a provider's claims. The first sign-on makes them, and each later one brings their groups."""

from dataclasses import replace
from functools import reduce
from typing import Any

from citewell.access.accounts import Accounts, standing
from citewell.access.names import checked_groups, checked_name
from citewell.core.audit import digest_of
from citewell.core.errors import Forbidden
from citewell.core.limits import MAX_NAME_CHARS
from citewell.core.principal import ADMIN, DEFAULT_TENANT, Principal, fold
from citewell.core.query import tidied
from citewell.core.runs import Json
from citewell.core.settings import Settings
from citewell.store.catalog import Catalog, Transaction
from citewell.store.queries.accounts import User

_PROVIDER = "sign-on"


class SignOn:
    def __init__(self, catalog: Catalog, accounts: Accounts, settings: Settings) -> None:
        self._catalog = catalog
        self._accounts = accounts
        self._settings = settings

    def principal(self, claims: Json, *, is_bearer: bool = False) -> Principal:
        """The claims have been checked. A disabled user stays out, whatever they say."""
        tenant, subject, issued = self._tenant(claims), self._subject(claims), int(claims.get("iat", 0))
        with self._catalog.read() as tx:
            known = tx.accounts.user_known_as(tenant, subject)
            supplied = tx.profiles.claimed(known[0].principal()) if known else {}
        # A bearer token often has fewer claims than a sign-on, so what it leaves out stays.
        profile = (supplied if is_bearer else {}) | self._profile(claims)
        # Many providers leave groups out of access tokens. Those of a sign-on then hold for as long as its session.
        is_silent = is_bearer and _claim(claims, self._settings.oidc_groups_claim) is None
        if known and is_silent and issued < known[1] + self._settings.oidc_session_hours * 3_600:
            return self._accounts.principal_of(known[0])
        self._require(claims)
        if known:
            user, asserted_at = known
            if issued < asserted_at or (
                issued == asserted_at and (self._as_claimed(user, claims), profile) == (user, supplied)
            ):
                return self._accounts.principal_of(user)
        with self._catalog.write() as tx:
            user, asserted = tx.accounts.user_known_as(tenant, subject) or (self._newcomer(tx, tenant, claims), None)
            if not tx.accounts.link(user.id, subject, max(issued, asserted or 0)):
                raise _refused(f"The name {user.name!r} belongs to another person at the provider.", "name_taken")
            before, user = user, user if issued < (asserted or 0) else self._as_claimed(user, claims)
            if issued >= (asserted or 0):
                tx.profiles.put_claimed(user.id, profile)
            if asserted is None or user != before:
                tx.accounts.save_user(user)
                decision = "linked" if asserted is None else "changed"
                tx.audit.note(Principal(_PROVIDER, tenant=tenant), "user", user.name, decision, standing(user))
            return self._accounts.principal_of(user)

    def _newcomer(self, tx: Transaction, tenant: str, claims: Json) -> User:
        """One whom an admin has linked, or has added under the same name, is that user."""
        if expected := tx.accounts.user_expected_as(tenant, self._subject(claims).partition(":")[2]):
            return expected
        claim = self._settings.oidc_name_claim
        name = _claim(claims, claim)
        if not isinstance(name, str):
            raise _refused(f"The provider gave no claim `{claim}` to name you by.", "no_name")
        if claim == "email" and claims.get("email_verified") in (False, "false"):
            raise _refused("The provider has not verified your e-mail address.", "unverified_email")
        if fold(name) == ADMIN.name:
            raise _refused("The name `admin` is kept for the admin key.", "name_taken")
        if not tx.accounts.has_tenant(tenant):
            raise _refused(f"There is no tenant {tenant[:60]!r}.", "no_tenant")
        name = checked_name(name, "a user's name")
        user = tx.accounts.user_named(tenant, name)
        is_verified = claim == "email" and claims.get("email_verified") in (True, "true")
        if user and tx.accounts.user_expected_as(tenant, user.id):
            return user
        # One who is still expected here was linked by an id, which is not this person's.
        if user and (user.sign_on == "expected" or not (is_verified or self._settings.oidc_link == "always")):
            raise _refused(f"There is a user {name!r}, and the provider does not vouch that it is you.", "name_taken")
        return user or tx.accounts.add_user(tenant, name, [], "member")

    def _require(self, claims: Json) -> None:
        claim, _, wanted = (self._settings.oidc_required_claim or "").partition("=")
        if claim and fold(wanted.strip().removeprefix("/")) not in map(fold, _names(_claim(claims, claim.strip()))):
            raise _refused(f"Your claim `{claim.strip()}` does not have what this server requires.", "not_admitted")

    def _subject(self, claims: Json) -> str:
        """The provider, and the person there."""
        claim = self._settings.oidc_subject_claim
        if not isinstance(person := _claim(claims, claim), str | int):
            raise _refused(f"The provider gave no claim `{claim}` to know you by.", "no_name")
        return f"{digest_of(claims['iss'] + claim)[:16]}:{digest_of(str(person))}"

    def _as_claimed(self, user: User, claims: Json) -> User:
        """A missing claim means no groups: providers leave out an empty one."""
        claim, admins = self._settings.oidc_groups_claim, self._settings.oidc_admin_group
        if claim in claims.get("_claim_names", ()):
            raise _refused("You are in more groups than the provider puts in a token.", "too_many_groups")
        groups = checked_groups(_names(_claim(claims, claim)))
        if admins is None:
            return replace(user, groups=groups)
        is_admin = fold(admins.removeprefix("/")) in map(fold, groups)
        return replace(user, groups=groups, role="admin" if is_admin else "member")

    def _profile(self, claims: Json) -> dict[str, str]:
        """Each entry of the setting is a claim, or `field=claim`."""
        profile = {}
        for entry in self._settings.oidc_profile_claims.split(","):
            field, _, claim = (part.strip() for part in entry.partition("="))
            given = _claim(claims, claim or field)
            values = (
                str(each)
                for each in (given if isinstance(given, list) else [given])
                if isinstance(each, str | int | float)
            )
            if value := tidied(", ".join(values))[:MAX_NAME_CHARS]:
                profile[field] = value
        return profile

    def _tenant(self, claims: Json) -> str:
        claim = self._settings.oidc_tenant_claim
        tenant = _claim(claims, claim) if claim else DEFAULT_TENANT
        if not isinstance(tenant, str):
            raise _refused(f"The provider gave no claim `{claim}` with your tenant.", "no_tenant")
        return fold(tenant)


def _claim(claims: Json, name: str) -> Any:
    """By its whole name, which may be a URL, or else by a path with dots."""
    if name in claims:
        return claims[name]
    return reduce(lambda within, key: within.get(key) if isinstance(within, dict) else None, name.split("."), claims)  # type: ignore[arg-type, return-value]


def _names(given: Any) -> list[str]:
    # Keycloak writes a group as its path.
    names = (str(each).removeprefix("/") for each in (given if isinstance(given, list) else [given or ""]))
    return sorted(name for name in names if name.strip())


def _refused(cause: str, code: str) -> Forbidden:
    return Forbidden(cause, "Ask an admin.", code)
