"""Against a real OpenID Connect provider on loopback."""

import base64
import json
import secrets
import time
from urllib.parse import parse_qs, urlsplit

import httpx2
import oidc_provider_mock
import pytest
from joserfc import jwt
from joserfc.jwk import OctKey, RSAKey

from citewell import Citewell, Forbidden, InvalidInput
from citewell.access.sign_on import SignOn
from tests.serving import KEYWORDS_ONLY, served
from tests.support import Caller, problem

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch, oidc_provider_mock.run_server_in_thread(require_nonce=True) as running:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with httpx2.Client(base_url=f"http://localhost:{running.server_port}", trust_env=False) as client:
            yield client


@pytest.fixture(scope="module")
def site(tmp_path_factory, provider):
    settings = {"oidc_client_id": "citewell", "oidc_client_secret": "shh", "oidc_admin_group": "IT-Admins"}
    with served(
        tmp_path_factory.mktemp("sign-on"), oidc_issuer=str(provider.base_url), **settings, **KEYWORDS_ONLY
    ) as running:
        running.admin.add("pay.md", "Pay rises by four per cent.", readers=["group:hr"])
        yield running


@pytest.fixture
def person(provider):
    def person(subject=None, **claims):
        subject = subject or secrets.token_hex(4)
        provider.put(f"/users/{subject}", json={"email": f"{subject}@example.com"} | claims).raise_for_status()
        return subject

    return person


def way_back(browser, provider, form, page="/"):
    at_provider = browser.get("/v1/sign-on/start", params={"next": page}).headers["location"]
    assert parse_qs(urlsplit(at_provider).query)["code_challenge_method"] == ["S256"]
    return provider.post(at_provider, data=form).headers["location"]


def signed_on(site, provider, subject, page="/"):
    browser = httpx2.Client(base_url=site.url, trust_env=False)
    browser.landed = browser.get(way_back(browser, provider, {"sub": subject}, page)).headers["location"]
    return browser


def token_for(provider, subject, client="citewell"):
    asked = {"client_id": client, "redirect_uri": "http://localhost/back", "response_type": "code", "nonce": "n"}
    back = provider.post("/oauth2/authorize", params=asked | {"scope": "openid email"}, data={"sub": subject})
    form = asked | {
        "grant_type": "authorization_code",
        "code": parse_qs(urlsplit(back.headers["location"]).query)["code"][0],
    }
    return provider.post("/oauth2/token", data=form, auth=(client, "shh")).json()["id_token"]


def keys_read(caller):
    return [document["key"] for document in caller.get("/v1/documents").json()["documents"]]


def test_signing_on_makes_the_user_and_each_time_brings_their_groups_and_role(site, provider, person):
    subject = person(groups=["/HR"])
    browser = signed_on(site, provider, subject, "/library?search=pay")
    session = browser.get("/v1/session").json()
    assert (session["name"], session["groups"], session["role"]) == (f"{subject}@example.com", ["HR"], "member")
    assert browser.landed == "/library?search=pay" and keys_read(browser) == ["pay.md"]
    person(subject, email="married@example.com")
    assert signed_on(site, provider, subject).get("/v1/session").json()["name"] == session["name"]
    assert keys_read(browser) == []
    person(subject, groups="it-admins")
    assert signed_on(site, provider, subject).get("/v1/session").json()["role"] == "admin"


def test_a_user_whom_an_admin_added_is_linked_to_one_person_only(site, provider, person):
    site.admin.new_user("Bo@example.com").add("notes.md", "Lunch is at noon.")
    unverified = person(email="bo@example.com", email_verified=False)
    assert signed_on(site, provider, unverified).landed == "/#sign_on=unverified_email"
    assert signed_on(site, provider, person(email="bo@example.com")).landed == "/#sign_on=name_taken"
    bo, anew, admin = (
        person(email=name, email_verified=True) for name in ("bo@example.com", "BO@example.com", "Admin")
    )
    assert keys_read(signed_on(site, provider, bo)) == ["notes.md"]
    assert {signed_on(site, provider, each).landed for each in (anew, admin)} == {"/#sign_on=name_taken"}
    site.admin.delete("/v1/users/bo@example.com/sign-on").raise_for_status()
    assert keys_read(signed_on(site, provider, anew)) == ["notes.md"]


def test_an_edit_cannot_change_what_sign_on_decides_until_the_user_is_unlinked(site, provider, person):
    subject = person(groups=["hr"])
    signed_on(site, provider, subject)
    path = f"/v1/users/{subject}@example.com"
    assert [each["sign_on"] for each in site.admin.get("/v1/users", params={"search": subject}).json()["users"]] == [
        "linked"
    ]
    for change in ({"groups": ["board"]}, {"role": "admin"}):
        problem(site.admin.patch(path, json=change), 409, "from_sign_on")
    assert site.admin.patch(path, json={"groups": ["HR"], "role": "member", "disabled": False}).is_success
    problem(site.admin.put(f"{path}/sign-on"), 409, "already_linked")
    assert site.admin.delete(f"{path}/sign-on").json()["sign_on"] is None
    assert site.admin.patch(path, json={"groups": ["board"]}).json()["groups"] == ["board"]


def test_an_admin_links_a_user_by_name_or_by_their_id_at_the_provider(site, provider, person):
    for name in ("eve@example.com", "flo@example.com", "gus"):
        site.admin.new_user(name)
    eve, flo, namesake = person(email="eve@example.com"), person(), person(email="flo@example.com", email_verified=True)
    assert signed_on(site, provider, eve).landed == "/#sign_on=name_taken"
    assert site.admin.put("/v1/users/eve@example.com/sign-on").json()["sign_on"] == "expected"
    assert signed_on(site, provider, eve).get("/v1/session").json()["name"] == "eve@example.com"

    site.admin.put("/v1/users/flo@example.com/sign-on", json={"subject": flo}).raise_for_status()
    assert signed_on(site, provider, namesake).landed == "/#sign_on=name_taken"
    for taken in (eve, flo):
        problem(site.admin.put("/v1/users/gus/sign-on", json={"subject": taken}), 409, "already_linked")
    assert signed_on(site, provider, flo).get("/v1/session").json()["name"] == "flo@example.com"
    problem(site.admin.put("/v1/users/admin/sign-on"), 403, "forbidden")


def test_an_admin_with_no_key_cannot_unlink_themselves(site, provider, person):
    subject = person(groups=["it-admins"])
    caller = Caller(site.url, token_for(provider, subject))
    problem(caller.delete(f"/v1/users/{subject}@example.com/sign-on"), 409, "only_way_in")
    assert caller.get("/v1/users", params={"search": subject}).json()["users"][0]["sign_on"] == "linked"


def test_only_the_browser_that_set_out_is_signed_in_and_only_to_a_page_of_citewells(site, provider, person):
    browser, other = (httpx2.Client(base_url=site.url, trust_env=False) for _ in range(2))
    back = way_back(browser, provider, {"sub": person()})
    other.get("/v1/sign-on/start")
    assert other.get(back).headers["location"] == "/#sign_on=stale_sign_on"
    assert other.get(way_back(other, provider, {"action": "deny"})).headers["location"].startswith("/#sign_on=")
    own_state = parse_qs(urlsplit(other.get("/v1/sign-on/start").headers["location"]).query)["state"][0]
    stolen = {"code": parse_qs(urlsplit(back).query)["code"][0], "state": own_state}
    assert other.get("/v1/sign-on/callback", params=stolen).headers["location"] == "/#sign_on=invalid_token"
    problem(other.get("/v1/session"), 401, "unauthenticated")
    for page in ("//example.com", "https://example.com", "/\\example.com", "/\t/example.com"):
        assert signed_on(site, provider, person(), page).landed == "/"


def test_a_bearer_token_stands_for_its_user_until_they_are_disabled(site, provider, person):
    subject = person(groups=["hr"])
    caller, browser = Caller(site.url, token_for(provider, subject)), signed_on(site, provider, subject)
    assert "four per cent" in caller.found("pay")
    assert caller.post("/v1/keys", json={"name": "script", "scopes": ["read"]}).json()["expires_at"]
    site.admin.patch(f"/v1/users/{subject}@example.com", json={"disabled": True}).raise_for_status()
    problem(caller.get("/v1/documents"), 403, "user_disabled")
    problem(browser.get("/v1/documents"), 401, "user_disabled")
    assert signed_on(site, provider, subject).landed == "/#sign_on=user_disabled"


def test_a_token_that_is_forged_expired_or_for_another_program_is_refused(site, provider, person, monkeypatch):
    subject = person()
    token = token_for(provider, subject)
    head, body, signature = token.split(".")
    claims = json.loads(base64.urlsafe_b64decode(f"{body}==")) | {"groups": ["it-admins"]}

    def encoded(value):
        return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    public = json.dumps(provider.get("/jwks").json()["keys"][0])
    for forged in (
        f"{head}.{encoded(claims)}.{signature}",
        f"{encoded({'alg': 'none'})}.{encoded(claims)}.",
        jwt.encode({"alg": "RS256", "kid": "unknown"}, claims, RSAKey.generate_key(2048)),
        jwt.encode({"alg": "HS256"}, claims, OctKey.import_key(public)),
        token_for(provider, subject, "another-program"),
        "eyJ.not.json",
    ):
        problem(Caller(site.url, forged).get("/v1/session"), 401, "invalid_token")
    assert Caller(site.url, token).get("/v1/session").is_success
    later = time.time() + 7_200
    monkeypatch.setattr(time, "time", lambda: later)
    problem(Caller(site.url, token).get("/v1/session"), 401, "expired_token")


def test_claims_may_be_nested_name_a_tenant_and_never_go_back_in_time(site):
    changes = {"oidc_groups_claim": "realm.roles", "oidc_tenant_claim": "https://example.com/org"}
    sign_on = SignOn(
        site.services.stores.catalog, site.services.access.accounts, site.services.settings.model_copy(update=changes)
    )
    tenant = site.new_tenant().tenant
    claims = {"iss": "here", "sub": "7", "email": "cy@example.com", "https://example.com/org": tenant.upper()}
    older, newer = (
        claims | {"iat": 1, "realm": {"roles": ["hr", "board"]}},
        claims | {"iat": 2, "realm": {"roles": ["hr"]}},
    )
    found = [sign_on.principal(each) for each in (older, newer, older)]
    assert [(each.tenant, each.groups) for each in found] == [(tenant, ("board", "hr")), *[(tenant, ("hr",))] * 2]
    for wrong, cause in (({"https://example.com/org": "new"}, "no tenant"), ({"sub": "8", "email": None}, "no claim")):
        with pytest.raises(Forbidden, match=cause):
            sign_on.principal(claims | wrong)


def test_a_required_claim_keeps_others_out_and_a_token_without_groups_keeps_them_for_a_sessions_length(site):
    changes = {"oidc_required_claim": "hd = Example.com", "oidc_subject_claim": "oid"}
    sign_on = SignOn(
        site.services.stores.catalog, site.services.access.accounts, site.services.settings.model_copy(update=changes)
    )
    claims = {
        "iss": "here",
        "oid": "9",
        "email": "di@example.com",
        "email_verified": True,
        "hd": "example.com",
        "iat": 1,
    }
    with pytest.raises(Forbidden, match="`hd`"):
        sign_on.principal(claims | {"hd": None})
    di = sign_on.principal(claims | {"groups": ["hr"]})
    assert sign_on.principal(claims | {"iat": 3_600}, is_bearer=True) == di and di.groups == ("hr",)
    assert sign_on.principal(claims | {"iat": 13 * 3_600}, is_bearer=True).groups == ()
    assert sign_on.principal(claims | {"iss": "its new address"}).user_id == di.user_id


def test_a_provider_that_is_misconfigured_is_named_and_keys_still_work(tmp_path, provider, person):
    with pytest.raises(InvalidInput, match="not https"):
        Citewell(tmp_path, oidc_issuer="http://login.example.com", oidc_client_id="citewell")
    with served(tmp_path, oidc_issuer=f"{provider.base_url}/typo", oidc_client_id="citewell", **KEYWORDS_ONLY) as site:
        assert site.admin.get("/v1/sign-on/start").headers["location"] == "/#sign_on=provider_unavailable"
        problem(Caller(site.url, token_for(provider, person())).get("/v1/session"), 503, "provider_unavailable")
        [fault] = [each for each in site.admin.post("/v1/doctor").json()["findings"] if each["level"] == "fault"]
        assert "404" in fault["message"] and "OIDC_ISSUER" in fault["fix"]


def test_sign_on_supplies_profile_fields_that_the_user_cannot_change(site, provider, person):
    subject = person(name="Ana Silva")
    browser = signed_on(site, provider, subject)
    browser.headers["Citewell-CSRF"] = browser.get("/v1/session").json()["csrf_token"]
    problem(browser.put("/v1/profile", json={"fields": {"Name": "The boss"}}), 409, "from_sign_on")
    browser.put("/v1/profile", json={"fields": {"name": "Ana Silva", "desk": "4"}}).raise_for_status()
    person(subject, name="Ana Costa")
    signed_on(site, provider, subject)
    expected = {"fields": {"name": "Ana Costa", "desk": "4"}, "from_sign_on": ["name"]}
    assert browser.get("/v1/profile").json() == expected
    # This token has no `name`.
    assert Caller(site.url, token_for(provider, subject)).get("/v1/profile").json() == expected


def test_profile_claims_can_be_renamed_nested_and_listed(site):
    services = site.kb._services
    wanted = {"oidc_profile_claims": "country = address.country, start date=hired,teams, address, absent,"}
    sign_on = SignOn(services.stores.catalog, services.access.accounts, services.settings.model_copy(update=wanted))
    claims = {"iss": "i", "sub": "s", "email": "li@example.com", "hired": "2021-06-07", "teams": ["a", "b"]}
    principal = sign_on.principal(claims | {"address": {"country": "Peru"}})
    assert services.access.profiles.get(principal).fields == {
        "country": "Peru",
        "start date": "2021-06-07",
        "teams": "a, b",
    }
