"""Nobody shuts themselves out by accident, and whoever is shut out is told why."""

import httpx2
import pytest

from tests.serving import KEYWORDS_ONLY, served
from tests.support import problem


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with served(tmp_path_factory.mktemp("lockouts"), **KEYWORDS_ONLY) as running:
        yield running


def test_a_user_cannot_revoke_their_only_way_in_but_an_admin_can(site):
    boss = site.new_tenant()
    ana = boss.new_user("ana")
    [own] = ana.get("/v1/keys").json()["keys"]
    script = ana.post("/v1/keys", json={"name": "script", "scopes": ["read"]}).json()
    problem(ana.delete(f"/v1/keys/{own['id']}"), 409, "only_way_in")
    assert ana.delete(f"/v1/keys/{script['id']}").is_success
    assert boss.delete(f"/v1/keys/{own['id']}").is_success
    problem(ana.get("/v1/session"), 401, "invalid_key")


@pytest.mark.parametrize("change", [{"disabled": True}, {"role": "member"}])
def test_the_last_admin_cannot_step_down_until_there_is_another(site, change):
    boss = site.new_tenant()
    boss.new_user("ana", role="admin")
    boss.patch("/v1/users/ana", json={"disabled": True}).raise_for_status()
    problem(boss.patch("/v1/users/boss", json=change), 409, "last_admin")
    boss.patch("/v1/users/ana", json={"disabled": False}).raise_for_status()
    assert boss.patch("/v1/users/boss", json=change).is_success
    assert site.admin.patch("/v1/users/ana", json=change, headers={"Citewell-Tenant": boss.tenant}).is_success


def test_a_disabled_user_is_told_so_by_key_session_and_link_and_only_the_key_comes_back(site):
    boss = site.new_tenant()
    ana, browser = boss.new_user("ana"), httpx2.Client(base_url=site.url, trust_env=False)
    browser.post("/v1/session", json={"key": ana.key}).raise_for_status()
    code = boss.post("/v1/users/ana/link").json()["path"].removeprefix("/#code=")

    def replies():
        return [ana.get("/v1/session"), browser.get("/v1/session"), browser.post("/v1/session", json={"code": code})]

    boss.patch("/v1/users/ana", json={"disabled": True}).raise_for_status()
    for reply in replies():
        assert problem(reply, 401, "user_disabled")["detail"] == "Your account is disabled."
    boss.patch("/v1/users/ana", json={"disabled": False}).raise_for_status()
    assert [reply.json().get("code") for reply in replies()] == [None, "session_ended", "invalid_link"]


@pytest.mark.parametrize("name", ["..", ".", " ... ", "\u200b", ".\u200b."])
def test_a_name_that_no_address_or_eye_can_pick_out_is_refused(site, name):
    for fields in ({"name": name}, {"name": "bo", "groups": [name]}, {"name": "bo", "tenant": name}):
        problem(site.admin.post("/v1/users", json=fields), 422, "bad_name")
    problem(site.admin.send_file("a.md", "Lunch is at noon.", collection=name), 422, "bad_name")
