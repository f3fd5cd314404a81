import httpx2
import pytest

from citewell import CitewellError
from citewell.access.accounts import Accounts
from citewell.access.sessions import Sessions
from citewell.core.principal import ADMIN
from citewell.store.sqlite_catalog import SqliteCatalog
from tests.support import citewell, files_holding, problem


def browser(server, **credentials):
    client = httpx2.Client(base_url=server.url, trust_env=False)
    client.reply = client.post("/v1/session", json=credentials)
    return client


def test_the_cookie_is_hidden_from_scripts_and_other_sites_and_is_stored_nowhere(server, company):
    signed_in = browser(server, key=f" {company.key}\n")
    cookie = signed_in.reply.headers["set-cookie"].lower()
    assert "httponly" in cookie and "samesite=strict" in cookie and "secure" not in cookie.split("; ")
    behind_tls = signed_in.post("/v1/session", json={"key": company.key}, headers={"Origin": "https://kb.example.com"})
    assert "Secure" in behind_tls.headers["set-cookie"].split("; ")
    assert files_holding(server.home, signed_in.cookies["citewell_session"].encode()) == []


def test_a_change_by_cookie_needs_that_sessions_own_token(server, company):
    mine, other = browser(server, key=company.key), browser(server, key=company.key)
    for token in ("", "é".encode(), other.reply.json()["csrf_token"]):
        problem(mine.put("/v1/glossary", json={"text": "a = b"}, headers={"Citewell-CSRF": token}), 403, "csrf")
    mine.headers["Citewell-CSRF"] = mine.get("/v1/session").json()["csrf_token"]
    assert mine.put("/v1/glossary", json={"text": "PTO = leave"}).status_code == 200
    token = mine.cookies["citewell_session"]
    assert mine.delete("/v1/session").status_code == 204
    problem(mine.get("/v1/session", headers={"Cookie": f"citewell_session={token}"}), 401, "session_ended")


def test_a_form_or_a_wrong_credential_signs_nobody_in(server, company):
    for headers in ({}, {"Content-Type": "text/plain"}):
        response = httpx2.post(
            f"{server.url}/v1/session", content=f'{{"key": "{company.key}"}}', headers=headers, trust_env=False
        )
        assert response.status_code == 422 and "set-cookie" not in response.headers
    problem(browser(server, key="nothing").reply, 401, "invalid_key")
    problem(
        browser(server, code=browser(server, key=company.key).cookies["citewell_session"]).reply, 401, "invalid_link"
    )


@pytest.mark.parametrize("ending", ["key", "disabled"])
def test_a_new_key_or_disabling_ends_sessions_and_links_for_good(server, company, ending):
    signed_in = browser(server, key=company.new_user("ana").key)
    code = company.post("/v1/users/ana/link").json()["path"].partition("=")[2]
    if ending == "key":
        company.post("/v1/users/ana/key")
    else:
        (
            company.patch("/v1/users/ana", json={"disabled": True}),
            company.patch("/v1/users/ana", json={"disabled": False}),
        )
    problem(signed_in.get("/v1/documents"), 401, "session_ended")
    problem(browser(server, code=code).reply, 401, "invalid_link")


def test_only_the_admin_key_makes_a_link_for_itself(server, company):
    problem(company.new_user("ana").post("/v1/users/boss/link"), 403, "forbidden")
    deputy = server.admin.new_user("deputy-for-links", role="admin")
    for refused in (
        deputy.post("/v1/users/admin/link"),
        deputy.put("/v1/chat-model?scope=server", json={"url": server.url}),
        deputy.post("/v1/chat-model/test"),
    ):
        problem(refused, 403, "forbidden")
    address, _, code = citewell(server.home, "users", "link", "admin").stdout.strip().partition("/#code=")
    assert address == server.url and browser(server, code=code).reply.json()["operator"]


def test_a_session_ends_with_its_days_and_with_the_admin_key(tmp_path):
    catalog = SqliteCatalog(tmp_path / "catalog.db")
    catalog.migrate()

    def sessions(days, key):
        return Sessions(catalog, Accounts(catalog, key), days, key)

    lasting, fleeting = (sessions(days, "old").open_with_key("old").secret for days in (1, 1e-11))
    assert sessions(1, "old").principal(lasting) == ADMIN
    for key, token in (("new", lasting), ("old", fleeting)):
        with pytest.raises(CitewellError, match="session has ended"):
            sessions(1, key).principal(token)


def test_pages_need_no_key_and_allow_no_script_but_their_own(server):
    with httpx2.Client(base_url=server.url, trust_env=False) as stranger:
        policy = stranger.get("/chat/con_1").headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert stranger.get("/static/vendor/preact.mjs").headers["content-encoding"] == "gzip"
        assert stranger.get("/static/..%2fguard.py").status_code == 404
        problem(stranger.get("/v1/session"), 401, "unauthenticated")
