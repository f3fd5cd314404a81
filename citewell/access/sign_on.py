"""The user behind a provider's claims. The first sign-on makes them, and each later one brings their groups."""

from dataclasses import replace
from functools import reduce
from typing import Any

from citewell.access.accounts import Accounts, record_change, record_identity, standing
from citewell.access.names import as_email, checked_groups, checked_name
from citewell.access.provisioning import is_unique_id, role_among, with_provisioned_groups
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
_TRUST = "If only the company can set addresses at the provider, an admin can turn on CITEWELL_OIDC_TRUST_EMAIL."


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
            if known:
                user, asserted_at = known
                # Many providers leave groups out of access tokens. A sign-on's then hold for as long as its session.
                is_silent = is_bearer and claim_of(claims, self._settings.oidc_groups_claim) is None
                if is_silent and issued < asserted_at + self._settings.oidc_session_hours * 3_600:
                    return self._accounts.principal_of(user)
                is_same = (self._as_claimed(tx, user, claims), profile) == (user, supplied)
                if issued < asserted_at or (issued == asserted_at and is_same):
                    return self._accounts.principal_of(user)
        with self._catalog.write() as tx:
            user, asserted = tx.accounts.user_known_as(tenant, subject) or (self._newcomer(tx, tenant, claims), None)
            if not tx.accounts.link(user.id, subject, max(issued, asserted or 0)):
                raise _refused(f"The name {user.name!r} belongs to another person at the provider.", "name_taken")
            if issued >= (asserted or 0):
                before, user, by = user, self._as_claimed(tx, user, claims), Principal(_PROVIDER, tenant=tenant)
                tx.profiles.put_claimed(user.id, profile)
                tx.accounts.save_user(user)
                if asserted is None:
                    tx.accounts.save_identity(user)
                    tx.audit.note(by, "user", user.name, "linked", standing(user))
                else:
                    record_change(tx, by, before, user)
                    record_identity(tx, by, before, user)
            return self._accounts.principal_of(tx.accounts.user(user.id))

    def _newcomer(self, tx: Transaction, tenant: str, claims: Json) -> User:
        """One whom an admin has linked, SCIM has provisioned, or an admin has added under that name, is that user."""
        if user := self._announced(tx, tenant, claims):
            return user
        claim = self._settings.oidc_name_claim
        name = claim_of(claims, claim)
        if not isinstance(name, str):
            hint = "Sign in to the web app once, or ask an admin."
            raise Forbidden(f"The provider gave no claim `{claim}` to name you by.", hint, "no_name")
        is_verified = claim == "email" and self._verified_email(claims) is not None
        if claim == "email" and not is_verified and claims.get("email_verified") in (False, "false"):
            raise Forbidden("The provider has not verified your e-mail address.", _TRUST, "unverified_email")
        if fold(name) == ADMIN.name:
            raise _refused("The name `admin` is kept for the admin key.", "name_taken")
        if not tx.accounts.has_tenant(tenant):
            raise _refused(f"There is no tenant {tenant[:60]!r}.", "no_tenant")
        name = checked_name(name, "a user's name")
        user = tx.accounts.user_named(tenant, name)
        if user and tx.accounts.user_expected_as(tenant, user.id):
            return user
        # One who is still expected here was linked by an id, which is not this person's.
        if user and (user.sign_on == "expected" or not (is_verified or self._settings.oidc_link == "always")):
            cause = f"There is a user {name!r}, and the provider does not vouch that it is you."
            raise Forbidden(cause, "Ask an admin." if is_verified else _TRUST, "name_taken")
        return user or tx.accounts.add_user(tenant, name, [], "member")

    def _announced(self, tx: Transaction, tenant: str, claims: Json) -> User | None:
        """The user who is known by this person's id or verified address, whatever their name is."""
        if expected := tx.accounts.user_expected_as(tenant, self._subject(claims).partition(":")[2]):
            return expected
        for person in (self._directory_id(claims), str(claim_of(claims, self._settings.oidc_subject_claim))):
            if person and is_unique_id(person) and (user := tx.accounts.user_with_directory_id(tenant, person)):
                return user
        email = self._verified_email(claims)
        user = tx.accounts.user_with_email(tenant, email) if email else None
        return user if user and user.sign_on is None and fold(user.name) != ADMIN.name else None

    def _verified_email(self, claims: Json) -> str | None:
        # Entra never sends `email_verified`. Its optional `xms_edov` says that the address's domain is the company's.
        is_verified = any(claims.get(name) in (True, "true", "1") for name in ("email_verified", "xms_edov"))
        return as_email(claims.get("email")) if is_verified or self._settings.oidc_trust_email else None

    def _directory_id(self, claims: Json) -> str | None:
        given = claim_of(claims, self._settings.oidc_directory_id_claim)
        return fold(given) or None if isinstance(given, str) else None

    def _require(self, claims: Json, groups: list[str]) -> None:
        claim, _, wanted = (part.strip() for part in (self._settings.oidc_required_claim or "").partition("="))
        given = groups if claim == self._settings.oidc_groups_claim else _names(claim_of(claims, claim))
        if claim and fold(wanted.removeprefix("/")) not in map(fold, given):
            raise _refused(f"Your claim `{claim}` does not have what this server requires.", "not_admitted")

    def _subject(self, claims: Json) -> str:
        """The provider, and the person there."""
        claim = self._settings.oidc_subject_claim
        if not isinstance(person := claim_of(claims, claim), str | int):
            raise _refused(f"The provider gave no claim `{claim}` to know you by.", "no_name")
        return f"{digest_of(claims['iss'] + claim)[:16]}:{digest_of(str(person))}"

    def _as_claimed(self, tx: Transaction, user: User, claims: Json) -> User:
        """Raises if they are not admitted. A missing claim means no groups: providers leave out an empty one."""
        claim, is_provisioned = self._settings.oidc_groups_claim, tx.scim.is_provisioned(user.id)
        is_left_out = claim in claims.get("_claim_names", ()) or (claim == "groups" and claims.get("hasgroups"))
        if is_left_out and not (is_provisioned and tx.scim.count(user.tenant, "Group")):
            raise Forbidden(
                "You are in more groups than the provider puts in a token. Microsoft Entra stops at 200.",
                "An admin can have it send only the groups assigned to the application, or provision groups by SCIM.",
                "too_many_groups",
            )
        user = replace(user, groups=checked_groups(_names(claim_of(claims, claim))))
        user = with_provisioned_groups(tx, user) if is_provisioned else user
        self._require(claims, user.groups)
        admins, email = self._settings.oidc_admin_group, self._verified_email(claims)
        return replace(
            user,
            role=role_among(user.groups, admins) if admins else user.role,
            email=(user.email or email) if is_provisioned else (email or user.email),
            directory_id=self._directory_id(claims) or user.directory_id,
        )

    def _profile(self, claims: Json) -> dict[str, str]:
        """Each entry of the setting is a claim, or `field=claim`."""
        profile = {}
        for entry in self._settings.oidc_profile_claims.split(","):
            field, _, claim = (part.strip() for part in entry.partition("="))
            given = claim_of(claims, claim or field)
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
        tenant = claim_of(claims, claim) if claim else DEFAULT_TENANT
        if not isinstance(tenant, str):
            raise _refused(f"The provider gave no claim `{claim}` with your tenant.", "no_tenant")
        return fold(tenant)


def claim_of(claims: Json, name: str) -> Any:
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
