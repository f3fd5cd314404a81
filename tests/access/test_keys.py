import threading
from datetime import UTC, datetime, timedelta

import pytest

from citewell import Citewell, CitewellError
from citewell.core.principal import ADMIN
from tests.serving import KEYWORDS_ONLY, served
from tests.support import Caller, citewell, long_text, problem, until


def key_of(caller, *scopes, **fields):
    made = caller.post("/v1/keys", json={"name": "portal", "scopes": scopes, **fields}).raise_for_status().json()
    holder = Caller(caller.base_url, made["api_key"])
    holder.id = made["id"]
    return holder


def test_a_portal_follows_cancels_and_retries_its_own_uploads_and_no_others(company):
    portal, other = key_of(company, "upload"), key_of(company, "upload", name="another")
    upload = portal.send_file("pumps.md", long_text(300)).json()
    run, retry = f"/v1/runs/{upload['run_id']}", f"/v1/documents/{upload['document_id']}/versions/1/retry"
    for method, url in (("GET", run), ("GET", f"{run}/events"), ("POST", f"{run}/cancel"), ("POST", retry)):
        problem(other.request(method, url), 404, "not_found")
    assert portal.post(f"{run}/cancel").json()["status"] == "cancelled"
    again = portal.post(retry).json()["run_id"]
    assert again != upload["run_id"] and portal.post(f"/v1/runs/{again}/cancel").is_success
    menu = portal.add("menu.md", "Lunch is soup.")
    assert other.add("menu.md", "Lunch is soup.") == menu
    problem(other.post(f"/v1/runs/{menu['run_id']}/cancel"), 404, "not_found")
    assert key_of(company, "upload").add("menu.md", "Lunch is stew.", readers="everyone"), "its name's successor"
    assert "`read`" in problem(portal.post("/v1/search", json={"query": "lunch"}), 403, "out_of_scope")["hint"]


def test_an_admins_narrow_key_neither_opens_a_document_nor_reaches_others_runs(company):
    ana, portal, asking = company.new_user("ana"), key_of(company, "upload"), key_of(company, "ask", "read")
    company.add("pay.md", "Pay rises by four per cent.", readers="group:board")
    for fields in ({"readers": "everyone"}, {"authority": 9}):
        problem(portal.send_file("pay.md", "Junk.", **fields), 403, "out_of_scope")
    assert ana.get("/v1/documents").json()["documents"] == []
    assert portal.add("pay.md", "Pay rises by five per cent.", readers="group:Board")["version"] == 2
    assert company.get("/v1/audit").json()["entries"][0]["why"].endswith(f"(with {portal.id})")
    theirs = ana.add("notes.md", "Lunch is at noon.")["run_id"]
    for method, url in (("GET", "runs?everyone=true"), ("GET", "traces"), ("POST", f"runs/{theirs}/cancel")):
        problem(asking.request(method, f"/v1/{url}"), 403, "out_of_scope")


def test_a_key_does_no_more_than_its_user_and_cannot_become_more(server, company):
    ana = company.new_user("ana")
    company.add("pay.md", "Pay rises by four per cent.")
    reading = key_of(ana, "read", "ask", "write")
    assert reading.found("pay") == "" and key_of(company, "read").found("pay")
    problem(ana.post("/v1/keys", json={"name": "x", "scopes": ["admin"]}), 403, "forbidden")
    problem(ana.post("/v1/keys", json={"name": "x", "scopes": ["read"], "user": "boss"}), 403, "forbidden")
    problem(reading.post("/v1/keys", json={"name": "x", "scopes": ["read"]}), 403, "out_of_scope")
    problem(company.post("/v1/session", json={"key": reading.key}), 403, "out_of_scope")
    problem(key_of(company, "admin").post("/v1/keys", json={"name": "x", "scopes": ["read"]}), 403, "out_of_scope")
    operators = key_of(server.admin, "read", "metrics", expires_at="9999-12-31T23:59:59-05:00")
    assert "citewell_request_seconds" in operators.get("/metrics").text
    tenant = company.get("/v1/session").json()["tenant"]
    problem(operators.get("/v1/documents", headers={"Citewell-Tenant": tenant}), 403, "out_of_scope")


def test_a_key_ends_when_it_expires_is_revoked_or_is_replaced(company):
    ana = company.new_user("ana")
    soon = key_of(ana, "read", expires_at=(datetime.now(UTC) + timedelta(seconds=1)).isoformat())
    revoked, last = key_of(company, "read", user="ana"), key_of(ana, "read")
    assert [key["scopes"] for key in ana.get("/v1/keys").json()["keys"]] == [None, ["read"], ["read"], ["read"]]
    assert "cw_" not in ana.get("/v1/keys").text and ana.delete(f"/v1/keys/{revoked.id}").is_success
    problem(revoked.get("/v1/documents"), 401, "invalid_key")
    until(lambda: soon.get("/v1/documents").is_error)
    problem(soon.get("/v1/documents"), 401, "expired_key")
    assert last.get("/v1/documents").is_success and company.post("/v1/users/ana/key").is_success
    problem(last.get("/v1/documents"), 401, "invalid_key")
    said = [entry["decision"] for entry in company.get("/v1/audit", params={"action": "key"}).json()["entries"]]
    assert said == ["replaced", "revoked", "added", "added", "added"]


@pytest.mark.parametrize(
    "wrong", [{"scopes": []}, {"scopes": ["everything"]}, {"name": " "}, {"expires_at": "0001-01-01T00:00:00+05:00"}]
)
def test_a_key_that_would_be_useless_is_refused(company, wrong):
    assert company.post("/v1/keys", json={"name": "portal", "scopes": ["read"]} | wrong).status_code == 422


def test_revoking_a_key_ends_its_open_stream(tmp_path, monkeypatch):
    monkeypatch.setattr("citewell.api.auth._TRUSTED_SECONDS", 0)
    with served(tmp_path / "home", **KEYWORDS_ONLY) as site:
        site.services.runs.close()
        asking = key_of(site.admin, "ask")
        run_id = asking.post("/v1/runs", json={"question": "Why?"}).json()["id"]
        with asking.stream("GET", f"/v1/runs/{run_id}/events") as stream:
            lines = stream.iter_lines()
            assert next(lines) == "id: 1"
            threading.Timer(0.1, site.admin.delete, [f"/v1/keys/{asking.id}"]).start()
            assert "event: end" not in list(lines)
        assert site.admin.get(f"/v1/runs/{run_id}").json()["status"] == "queued"


def test_the_commands_make_and_revoke_a_key(server):
    portal = Caller(
        server.url, citewell(server.home, "keys", "add", "Desk", "--scope", "Read,ask", "--days", "1").stdout.strip()
    )
    assert portal.get("/v1/documents").is_success
    [row] = [line for line in citewell(server.home, "keys", "list").stdout.splitlines() if "Desk" in line]
    assert "ask, read" in row and citewell(server.home, "keys", "revoke", row.split()[0]).returncode == 0
    problem(portal.get("/v1/documents"), 401, "invalid_key")


def test_the_only_admin_key_cannot_be_revoked(tmp_path):
    with Citewell(tmp_path, **KEYWORDS_ONLY) as kb:
        secret, keys = kb._services.access.accounts.first_admin_key(), kb._services.access.keys
        with pytest.raises(CitewellError, match="replaced, not revoked"):
            keys.revoke(ADMIN, keys.listed(ADMIN, None)[0].id)
        assert kb._services.access.accounts.authenticate(secret) == ADMIN
