"""Sign-on and MCP's OAuth, with the mock provider bent to behave as Entra, Okta and Keycloak do."""

import json
import secrets
import time
from contextlib import contextmanager

import flask
import httpx2
import oidc_provider_mock
import pytest
from anyio.from_thread import start_blocking_portal
from joserfc import jwt
from joserfc.jwk import RSAKey
from joserfc.jws import extract_compact
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from citewell.access.oidc import _require_issuer
from citewell.access.sign_on import SignOn
from citewell.core.errors import Unauthenticated
from tests.serving import KEYWORDS_ONLY, served
from tests.support import Caller, problem

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
OBJECT_ID, OKTA_ID = "0a21f0f2-8d2a-4f8e-bf98-7363c4aed4ef", "00ujl29u0le5T6Aj10h7"


class Provider:
    """The mock, with a key that the test can sign with, access tokens that are JWTs, and a `userinfo` that can fail."""

    def __init__(self, running):
        self.url, self.userinfo_status = f"http://localhost:{running.server_port}", 200
        self.http = httpx2.Client(base_url=self.url, trust_env=False)
        self._key = RSAKey.generate_key(2048, auto_kid=True)
        running.app.after_request(self._bent)

    def _bent(self, response):
        path, body = flask.request.path, response.get_json(silent=True)
        if path == "/userinfo" and self.userinfo_status != 200:
            return flask.Response("down", self.userinfo_status)
        if path == "/jwks":
            body["keys"] = [self._key.as_dict(private=False)]
        elif path == "/.well-known/openid-configuration":
            body |= {
                "registration_endpoint": f"{self.url}/oauth2/clients",
                "code_challenge_methods_supported": ["S256"],
            }
        elif path == "/oauth2/token":
            person = json.loads(extract_compact(body["id_token"].encode()).payload)
            body["id_token"] = self.token(**person)
            if resource := flask.request.form.get("resource"):
                body["access_token"] = self.token(aud=resource, sub=person["sub"], email=person["email"])
        else:
            return response
        response.set_data(json.dumps(body))
        return response

    def token(self, **claims):
        usual = {"iss": self.url, "aud": "citewell", "iat": int(time.time()), "exp": int(time.time()) + 600}
        return jwt.encode({"alg": "RS256", "kid": self._key.kid}, usual | claims, self._key)

    def sign_on(self, site, subject=None, **claims):
        """Gives the browser, which knows where it `landed`."""
        subject, browser = subject or secrets.token_hex(4), httpx2.Client(base_url=site.url, trust_env=False)
        self.http.put(f"/users/{subject}", json={"email": f"{subject}@example.com"} | claims).raise_for_status()
        back = self.http.post(browser.get("/v1/sign-on/start").headers["location"], data={"sub": subject})
        browser.landed = browser.get(back.headers["location"]).headers["location"]
        return browser


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch, oidc_provider_mock.run_server_in_thread() as running:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        yield Provider(running)


@pytest.fixture(scope="module")
def site(tmp_path_factory, provider):
    settings = {"oidc_issuer": provider.url, "oidc_client_id": "citewell", "oidc_client_secret": "shh"}
    with served(tmp_path_factory.mktemp("providers"), **settings, **KEYWORDS_ONLY) as running:
        running.services.settings = running.services.settings.model_copy(update={"public_url": running.url})
        running.admin.add("pay.md", "Pay rises by four per cent.", readers=["group:hr"])
        yield running


@contextmanager
def configured(site, **changes):
    access = site.services.access
    changed = SignOn(site.services.stores.catalog, access.accounts, site.services.settings.model_copy(update=changes))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(access, "sign_on", changed)
        yield


def user(site, search):
    [found] = site.admin.get("/v1/users", params={"search": search}).json()["users"]
    return found


def provision(site, kind, **attributes):
    body = {"schemas": [f"urn:ietf:params:scim:schemas:core:2.0:{kind}"], **attributes}
    return site.admin.post(f"/scim/v2/{kind}s", json=body)


def test_an_unverified_address_is_refused_with_its_remedy_until_an_admin_trusts_the_provider(site, provider):
    assert provider.sign_on(site, "ldap", email_verified=False).landed == "/#sign_on=unverified_email"
    bearer = Caller(site.url, provider.token(sub="ldap", email="ldap@example.com", email_verified=False))
    assert "OIDC_TRUST_EMAIL" in problem(bearer.get("/v1/session"), 403, "unverified_email")["hint"]
    with configured(site, oidc_trust_email=True):
        assert provider.sign_on(site, "ldap", email_verified=False).landed == "/"
    assert user(site, "ldap@")["email"] == "ldap@example.com"


def test_only_an_address_that_the_provider_vouches_for_is_recorded_and_one_user_has_it(site, provider):
    provider.sign_on(site, "silent", oid="A1B2")
    assert (user(site, "silent@")["email"], user(site, "silent@")["directory_id"]) == (None, "a1b2")
    provider.sign_on(site, "silent", email="Desk@example.com", xms_edov=True)
    assert user(site, "silent@")["email"] == "desk@example.com"
    provider.sign_on(site, "successor")
    provider.sign_on(site, "successor", email="desk@example.com", email_verified=True)
    assert [user(site, name)["email"] for name in ("silent@", "successor@")] == [None, "desk@example.com"]


def test_an_admin_gives_a_user_an_address_by_which_sign_on_then_finds_them(site, provider):
    site.admin.new_user("hana")
    site.admin.new_user("Ivo@example.com")
    problem(site.admin.patch("/v1/users/hana", json={"email": "ivo@example.com"}), 409, "email_taken")
    problem(site.admin.patch("/v1/users/hana", json={"email": "hana"}), 422, "bad_address")
    assert site.admin.patch("/v1/users/hana", json={"email": " H@example.com"}).json()["email"] == "h@example.com"
    assert (
        provider.sign_on(site, email="h@example.com", email_verified=True).get("/v1/session").json()["name"] == "hana"
    )
    assert site.admin.patch("/v1/users/hana", json={"email": ""}).json()["email"] is None
    for seen in (None, ""):
        assert site.admin.patch("/v1/users/hana", json={"expected": {"email": seen}}).is_success


def test_groups_that_entra_leaves_out_are_named_as_the_cause_unless_scim_brings_them(site, provider):
    overage = {"sub": "busy", "oid": OBJECT_ID, "email": "busy@example.com", "_claim_names": {"groups": "src1"}}
    with configured(site, oidc_required_claim="groups=hr"):
        caller = Caller(site.url, provider.token(**overage))
        refusal = problem(caller.get("/v1/session"), 403, "too_many_groups")
        assert "200" in refusal["detail"] and "SCIM" in refusal["hint"]
        busy = provision(site, "User", userName="b.usy@corp.example", externalId=OBJECT_ID.upper()).json()
        provision(site, "Group", displayName="HR", members=[{"value": busy["id"]}]).raise_for_status()
        assert "four per cent" in caller.found("pay")
        assert caller.get("/v1/session").json()["name"] == "b.usy@corp.example"


def test_a_provisioned_user_is_known_by_their_id_and_a_token_cannot_put_them_in_a_provisioned_group(site, provider):
    okta = provision(site, "User", userName="okta@example.com", externalId=OKTA_ID).json()
    provision(site, "Group", displayName="Board")
    session = provider.sign_on(site, OKTA_ID, email="okta@example.com", email_verified=False, groups=["board", "gym"])
    assert [session.get("/v1/session").json()[name] for name in ("name", "groups")] == ["okta@example.com", ["gym"]]
    access_token = provider.token(sub="okta@example.com", uid=OKTA_ID, cid="a-client", ver=1)
    assert Caller(site.url, access_token).get("/v1/session").json()["name"] == "okta@example.com"
    site.admin.delete(f"/scim/v2/Users/{okta['id']}").raise_for_status()
    problem(session.get("/v1/session"), 401, "user_disabled")
    problem(Caller(site.url, access_token).get("/v1/session"), 403, "user_disabled")
    assert provider.sign_on(site, OKTA_ID, email_verified=True).landed == "/#sign_on=user_disabled"


def test_scim_does_not_hand_a_person_to_someone_who_signed_on_under_their_unverified_address(site, provider):
    provider.sign_on(site, "a-long-id-at-the-provider", email="ceo@example.com")
    refusal = provision(site, "User", userName="ceo@example.com", externalId="ceo")
    assert refusal.status_code == 409 and "OIDC_TRUST_EMAIL" in refusal.json()["detail"]
    assert (
        provision(site, "User", userName="ceo@example.com", externalId="a-long-id-at-the-provider").json()["id"]
        == user(site, "ceo@")["id"]
    )


def test_a_short_id_that_two_systems_happen_to_share_joins_nobody(site, provider):
    provision(site, "User", userName="employee", externalId="1042").raise_for_status()
    assert provider.sign_on(site, "1042").get("/v1/session").json()["name"] == "1042@example.com"


def test_a_token_from_another_issuer_names_both_and_entras_first_version_names_the_remedy(site, provider):
    other = Caller(site.url, provider.token(sub="v1", iss="https://sts.windows.net/t/"))
    detail = problem(other.get("/v1/session"), 401, "wrong_issuer")["detail"]
    assert "sts.windows.net" in detail and provider.url in detail
    with pytest.raises(Unauthenticated, match="requestedAccessTokenVersion"):
        _require_issuer({"iss": "https://sts.windows.net/t/", "ver": "1.0"}, "https://login.microsoftonline.com/t/v2.0")


@pytest.mark.parametrize("status", [401, 503])
def test_a_failing_userinfo_stops_only_an_id_token_that_does_not_name_the_user(site, provider, monkeypatch, status):
    monkeypatch.setattr(provider, "userinfo_status", status)
    assert provider.sign_on(site, groups=["sales"]).get("/v1/session").json()["groups"] == ["sales"]
    assert provider.sign_on(site, email=None).landed == "/#sign_on=provider_unavailable"


def test_an_mcp_client_finds_the_provider_signs_in_and_reads_as_that_user(site, provider):
    provider.sign_on(site, "mia", groups=["hr"])

    async def consent(url):
        async with httpx2.AsyncClient(trust_env=False) as browser:
            at_provider = (await browser.get(url)).headers["location"]
            await browser.get((await browser.post(at_provider, data={"sub": "mia"})).headers["location"])

    def direct(**options):
        return httpx2.AsyncClient(trust_env=False, **options)

    http = direct(auth=BrowserAuth("A chat program", open_url=consent, http_client_factory=direct), timeout=60)
    client = Client(streamable_http_client(f"{site.url}/mcp", http_client=http))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as tools:
        found = portal.call(tools.call_tool, "search", {"query": "pay"})
    assert "four per cent" in found.structured_content["hits"][0]["text"]


def test_a_token_for_mcp_opens_nothing_else_and_the_host_header_chooses_no_audience(site, provider):
    person = {"sub": "noa", "email": "noa@example.com"}
    problem(Caller(site.url, provider.token(aud=f"{site.url}/mcp", **person)).get("/v1/session"), 401, "invalid_token")
    elsewhere = Caller(site.url, provider.token(aud="http://other.example/mcp", **person))
    refusal = elsewhere.post("/mcp", json={}, headers={"Host": "other.example"})
    problem(refusal, 401, "invalid_token")
    assert (
        f'resource_metadata="{site.url}/.well-known/oauth-protected-resource/mcp"'
        in refusal.headers["www-authenticate"]
    )
