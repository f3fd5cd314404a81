"""An OpenID Connect provider: sending a browser there, and checking the tokens that it signs."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import OAuth2Client
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import ExpiredTokenError, InvalidKeyIdError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from citewell.access.sign_on import claim_of
from citewell.core.errors import InvalidInput, Unauthenticated, Unavailable
from citewell.core.hosts import is_loopback
from citewell.core.log import log
from citewell.core.runs import Json
from citewell.core.settings import Settings

# No shared-secret algorithm: whoever knew the public key could sign with it.
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA", "Ed25519"]
_LEEWAY_SECONDS, _TIMEOUT_SECONDS = 30, 10
_KNOWN_SECONDS, _SOONEST_SECONDS = 3_600, 10
"""Its keys are fetched again after the first and, for a token with an unknown key, no sooner than the second."""


@dataclass(frozen=True)
class SignOnAttempt:
    """What a browser keeps while it is at the provider, and has to come back with."""

    state: str = field(default_factory=secrets.token_urlsafe)
    nonce: str = field(default_factory=secrets.token_urlsafe)
    verifier: str = field(default_factory=lambda: secrets.token_urlsafe(48))


class OidcProvider:
    def __init__(self, settings: Settings) -> None:
        if not (settings.oidc_issuer and settings.oidc_client_id):
            raise InvalidInput("Sign-on needs a client id.", "Set CITEWELL_OIDC_CLIENT_ID.", "bad_setting")
        self._settings = settings
        self._issuer = settings.oidc_issuer.removesuffix("/.well-known/openid-configuration").rstrip("/")
        self._is_local = is_loopback(httpx2.URL(self._issuer).host)
        if not (self._issuer.startswith("https:") or self._is_local):
            raise InvalidInput("The setting OIDC_ISSUER is not https.", "Use its https address.", "bad_setting")
        self._lock = threading.Lock()
        self._known: tuple[Json, KeySet] | None = None
        self._asked_at = float("-inf")

    def address(self, attempt: SignOnAttempt, back_to: str) -> str:
        with self._client(back_to) as client:
            url, _ = client.create_authorization_url(
                self.discover()[0]["authorization_endpoint"], attempt.state, attempt.verifier, nonce=attempt.nonce
            )
        return str(url)

    def redeem(self, attempt: SignOnAttempt, back_to: str, code: str) -> Json:
        """The claims of whoever was given the code. Some providers put groups only in their `userinfo`."""
        about, client_id = self.discover()[0], self._settings.oidc_client_id or ""
        with _reaching(), _checking(), self._client(back_to) as client:
            methods = about.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
            if client.client_secret and "client_secret_basic" not in methods:
                client.token_endpoint_auth_method = "client_secret_post"
            tokens = client.fetch_token(about["token_endpoint"], code=code, code_verifier=attempt.verifier)
            signed = self._verified(tokens.get("id_token", ""), client_id)
            expected = {"nonce": attempt.nonce, "client_id": client_id, "access_token": tokens.get("access_token")}
            CodeIDToken(signed.claims, signed.header, params=expected).validate(leeway=_LEEWAY_SECONDS)
            more = self._userinfo(client, about.get("userinfo_endpoint"), signed.claims)
        return (more if more.get("sub") == signed.claims["sub"] else {}) | signed.claims

    def _userinfo(self, client: Any, endpoint: str | None, signed: Json) -> Json:
        """If it fails, an ID token that names the person is enough. Groups that are only here are then left out."""
        if not endpoint:
            return {}
        try:
            with _reaching():
                reply = client.get(endpoint).raise_for_status()
                return (
                    dict(reply.json()) if reply.headers.get("content-type", "").startswith("application/json") else {}
                )
        except (Unavailable, AuthlibBaseError) as error:
            if claim_of(signed, self._settings.oidc_name_claim) is None:
                raise _unusable("its `userinfo` failed, and its ID token does not name the user") from None
            log.warning("The sign-on provider's userinfo failed, so only the ID token was used", cause=str(error))
            return {}

    def bearer(self, token: str, resource: str | None = None) -> Json:
        """The token may also be for `resource`, which is the address that an MCP client asks the provider for."""
        own = self._settings.oidc_audience or self._settings.oidc_client_id or ""
        with _checking():
            claims = self._verified(token, own, *filter(None, [resource])).claims
        # Okta's access tokens have the login as `sub`. The id that its ID tokens have there is in `uid`.
        return claims | {"sub": claims["uid"]} if {"uid", "cid", "ver"} <= claims.keys() else claims

    def discover(self, unless_within: float = _KNOWN_SECONDS) -> tuple[Json, KeySet]:
        """Its configuration and keys. While it cannot be reached, those from before still serve."""
        if self._known and time.monotonic() < self._asked_at + unless_within:
            return self._known
        with self._lock:
            if time.monotonic() >= self._asked_at + (unless_within if self._known else 1):
                self._asked_at = time.monotonic()
                try:
                    self._known = self.fetch()
                except Unavailable:
                    if self._known is None:
                        raise
                finally:
                    self._asked_at = time.monotonic()
            if self._known is None:
                raise _unusable("it has just failed to answer")
            return self._known

    def fetch(self) -> tuple[Json, KeySet]:
        with _reaching(), httpx2.Client(timeout=_TIMEOUT_SECONDS, trust_env=not self._is_local) as http:
            about = http.get(f"{self._issuer}/.well-known/openid-configuration").raise_for_status().json()
            if about["issuer"].rstrip("/") != self._issuer:
                raise _unusable(f"it calls itself {about['issuer']}")
            return about, KeySet.import_key_set(http.get(about["jwks_uri"]).raise_for_status().json())

    def _verified(self, token: str, *audiences: str) -> jwt.Token:
        registry = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
        try:
            signed = jwt.decode(token, self.discover()[1], registry=registry)
        except InvalidKeyIdError:
            signed = jwt.decode(token, self.discover(_SOONEST_SECONDS)[1], registry=registry)
        _require_issuer(signed.claims, self.discover()[0]["issuer"])
        required: dict[str, Any] = {
            "aud": {"essential": True, "values": list(audiences)},
            "sub": {"essential": True},
            "exp": {"essential": True},
        }
        jwt.JWTClaimsRegistry(leeway=_LEEWAY_SECONDS, **required).validate(signed.claims)
        return signed

    def _client(self, back_to: str) -> Any:
        secret = self._settings.oidc_client_secret
        return OAuth2Client(
            self._settings.oidc_client_id,
            secret and secret.get_secret_value(),
            scope=" ".join(dict.fromkeys(["openid", *self._settings.oidc_scopes.replace(",", " ").split()])),
            redirect_uri=back_to,
            code_challenge_method="S256",
            timeout=_TIMEOUT_SECONDS,
            trust_env=not self._is_local,
        )


def _require_issuer(claims: Json, expected: str) -> None:
    """For a token whose signature holds. Entra signs both its versions with the same keys, under different issuers."""
    if (issuer := claims.get("iss")) == expected:
        return
    if claims.get("ver") == "1.0" and expected.endswith("/v2.0"):
        raise Unauthenticated(
            "This is a version 1 token of Microsoft Entra, and CITEWELL_OIDC_ISSUER is its version 2 issuer.",
            "In the manifest of Citewell's app registration, set `api.requestedAccessTokenVersion` to 2.",
            "wrong_issuer",
        )
    raise Unauthenticated(
        f"The token's issuer is {str(issuer)[:120]!r}, and not {expected!r}.",
        "Get it from that issuer, or correct CITEWELL_OIDC_ISSUER.",
        "wrong_issuer",
    )


def _unusable(cause: str) -> Unavailable:
    hint = "Try again shortly. If it lasts, check CITEWELL_OIDC_ISSUER."
    return Unavailable(f"The sign-on provider cannot be used: {cause}.", hint, "provider_unavailable").after(5)


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except httpx2.HTTPStatusError as error:
        raise _unusable(f"it answered {error.response.status_code}") from None
    except httpx2.HTTPError:
        raise _unusable("it does not answer") from None
    except (ValueError, KeyError, TypeError, JoseError):
        raise _unusable("its reply is not OpenID Connect") from None


@contextmanager
def _checking() -> Iterator[None]:
    try:
        yield
    except ExpiredTokenError:
        raise Unauthenticated("This token has expired.", "Get a new one.", "expired_token") from None
    except (JoseError, AuthlibBaseError, ValueError, TypeError) as error:
        cause = " ".join(filter(None, (getattr(error, "error", "malformed"), getattr(error, "claim", ""))))
        hint = "Check CITEWELL_OIDC_CLIENT_ID, its secret, and CITEWELL_OIDC_AUDIENCE."
        raise Unauthenticated(f"The token is not valid here ({cause[:60]}).", hint, "invalid_token") from None
